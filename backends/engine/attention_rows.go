package engine

import "github.com/kiln/kiln/api"

// With few queries, each is a row in memory, and vectors run along the keys and
// values. Those are read once for all queries, in the dtype that they have.

// absorbRows takes in count keys from key on.
func (t *attentionTile[T]) absorbRows(key, count int, visible visibility) {
	kernels, scores := &t.engine.kernels, t.matrix(&t.w.scores, t.dtype, count)
	t.sweepCache(&kernels.Scores, scores, t.scaled, t.k.of(t.batch, t.keyHead, key), count, t.keyDim)
	t.adjust(scores, key, count, visible)
	values := t.v.of(t.batch, t.keyHead, key)
	if t.careful {
		values = t.setAside(values, scores, count)
	}
	kernels.Weigh[t.dtype](t.state.data, scores.data, t.cols, count, t.state.col, scores.col)
	t.sweepCache(&kernels.Mix, t.state, scores, values, count, t.valueDim)
}

// sweepCache runs a table's kernels for all queries over count keys or values.
func (t *attentionTile[T]) sweepCache(table *[api.NumDTypes][]api.CacheKernel, dst, left, cache block, count, dim int) {
	cache = t.engine.plain(&t.w.left, cache, cache.dtype, count, dim)
	kernels := table[cache.dtype]
	strips := partsOfAtMost(t.cols, len(kernels))
	for i := range strips.parts {
		col, queries := strips.part(i)
		kernels[queries-1](dst.from(0, col).data, left.from(0, col).data, cache.data, count, dim, dst.col, cache.row)
	}
}

// finishRows divides by the sum of the weights and writes the result.
func (t *attentionTile[T]) finishRows() {
	for col := range t.cols {
		total := t.cell(t.state, t.valueDim, col)
		*total = shareOf(*total)
		t.multiplyBy(t.state.from(0, col), t.valueDim, total)
	}
	t.writeOut()
}

// partialsOf is where the state of one of the tile's spans is kept. A query's
// states lie together.
func (t *attentionTile[T]) partialsOf(span int) block {
	b := t.partials.from(t.index*t.tileCols*t.spans.parts+span, 0).transposed()
	b.col *= t.spans.parts
	return b
}

// mergeSpans is attention once more, with the spans' peaks for scores and their
// sums for values.
func (t *attentionTile[T]) mergeSpans() {
	kernels, spans, size := &t.engine.kernels, t.spans.parts, t.stateSize()
	t.state, t.paddedCols = t.w.sums.matrix(t.dtype, t.cols, size).transposed(), t.cols
	t.reset()
	partials, weights := t.partialsOf(0), t.w.scores.matrix(t.dtype, t.cols, spans)
	for col := range t.cols {
		for span := range spans {
			*t.cell(weights, col, span) = *t.cell(partials, span*size+size-1, col)
		}
	}
	kernels.Weigh[t.dtype](t.state.data, weights.data, t.cols, spans, size, spans)
	for col := range t.cols {
		*t.cell(t.state, t.valueDim, col) = 0
		kernels.Mix[t.dtype][0](t.state.from(0, col).data, weights.from(col, 0).data, partials.from(0, col).data, spans, size-1, size, size)
	}
	t.finishRows()
}
