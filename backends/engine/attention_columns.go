package engine

import (
	"unsafe"

	"github.com/kiln/kiln/api"
)

// With many queries, each is a column in memory too. So keys and values are the
// left operands of their products, which are read in place, and the softmax runs
// down columns, with no step across a vector.

// The rows of the block that holds the scores.
const (
	// discardRow takes what is written only to avoid a second kernel.
	discardRow = iota
	factorRow
	// oldPeakRow lies just above the scores, so that one reduction covers both.
	oldPeakRow
	firstScoreRow
)

// absorbColumns takes in count keys from key on. The next call will take the following ones.
func (t *attentionTile[T]) absorbColumns(key, count, following int, visible visibility) {
	kernels, cols := &t.engine.kernels, t.paddedCols
	values := t.v.of(t.batch, t.keyHead, key)
	if t.cacheIsFar() {
		t.nextCache = t.engine.expect(values, count, t.valueDim)
	}
	if t.bias.data != nil {
		t.nextBias = t.engine.expect(t.columnsOf(&t.bias, 0).from(key, 0), count, t.evenCols())
	}
	work := t.w.scores.matrix(t.dtype, firstScoreRow+count, cols)
	scores := work.from(firstScoreRow, 0)
	t.scoreColumns(scores, key, count)
	t.adjust(scores, key, count, visible)
	if t.careful {
		values = t.setAside(values, scores, count)
	}

	peak, oldPeak := t.state.from(t.valueDim+1, 0), work.from(oldPeakRow, 0)
	copy(t.elements(oldPeak, cols), t.elements(peak, cols))
	kernels.ReduceColumns[api.Amax][t.dtype](peak.data, oldPeak.data, count+1, cols, 1, cols)
	if t.started {
		factor, discard := work.from(factorRow, 0), work.from(discardRow, 0)
		kernels.ExpColumns[t.dtype](factor.data, oldPeak.data, 1, cols, cols, cols, peak.data, discard.data)
		kernels.ScaleColumns[t.dtype](t.state.data, t.state.data, t.valueDim+1, cols, cols, cols, factor.data, nil)
	}
	kernels.ExpColumns[t.dtype](scores.data, scores.data, count, cols, cols, cols, peak.data, t.state.from(t.valueDim, 0).data)
	if following > 0 && t.cacheIsFar() {
		t.nextCache = t.engine.expect(t.k.of(t.batch, t.keyHead, key+count), following, t.keyDim)
	}
	t.multiply(t.state, t.widened(values, count, t.valueDim).transposed(), scores, t.valueDim, count, t.started)
}

// cacheIsFar reports that no earlier tile is likely to have left these keys and values nearby.
func (t *attentionTile[T]) cacheIsFar() bool {
	return t.index%(t.queryTiles*t.headTiles.parts) == 0 || t.spans.largest() > blockBytes()/t.dtype.Size()/max(t.keyDim+t.valueDim, 1)
}

func (t *attentionTile[T]) scoreColumns(scores block, key, count int) {
	if t.keyDim == 0 {
		clear(t.elements(scores, count*t.paddedCols))
	}
	for k := 0; k < t.keyDim; k += maxDepth {
		depth := min(maxDepth, t.keyDim-k)
		keys := t.widened(t.k.of(t.batch, t.keyHead, key).from(0, k), count, depth)
		t.multiply(scores, keys, t.scaled.from(k, 0), count, depth, k > 0)
	}
}

// widened returns keys or values in place, unless they are 16-bit.
func (t *attentionTile[T]) widened(b block, rows, cols int) block {
	if b.dtype == t.dtype {
		return b
	}
	return t.engine.plain(&t.w.left, b, t.dtype, rows, cols)
}

// multiply sets c to a·b, or adds that to it. b and c are matrices of the tile.
func (t *attentionTile[T]) multiply(c, a, b block, rows, depth int, add bool) {
	kernels, s := &t.engine.kernels.Product[t.dtype], &t.w.strip
	*s = api.Strip{ARow: a.row, AStep: a.col, CRow: c.row, AddRow: c.row}
	panelBlock{b.data, kernels.Panel, b.row}.describe(s, depth, t.paddedCols)
	size := t.dtype.Size()
	strips := partsOfAtMost(rows, len(kernels.Strips))
	t.nextCache.spreadOver(strips.parts)
	t.nextBias.spreadOver(strips.parts)
	for i := range strips.parts {
		t.engine.fetch(&t.nextCache)
		t.engine.fetch(&t.nextBias)
		row, height := strips.part(i)
		s.A, s.C = unsafe.Add(a.data, row*a.row*size), unsafe.Add(c.data, row*c.row*size)
		if add {
			s.Add = s.C
		}
		kernels.Strips[height-1](s)
	}
}

// finishColumns divides by the sum of the weights and writes the result.
func (t *attentionTile[T]) finishColumns() {
	totals := t.state.from(t.valueDim, 0)
	factors := t.elements(totals, t.paddedCols)
	for col, total := range factors {
		factors[col] = shareOf(total)
	}
	t.engine.kernels.ScaleColumns[t.dtype](t.state.data, t.state.data, t.valueDim, t.paddedCols, t.paddedCols, t.paddedCols, totals.data, nil)
	t.writeOut()
}

// shareOf is 1/total, or 0 for a query that saw no key.
func shareOf[T float32 | float64](total T) T {
	if total == 0 {
		return 0
	}
	return 1 / total
}
