package engine

import (
	"unsafe"

	"github.com/kiln/kiln/api"
)

// attentionTile is the online softmax of one tile of queries, which takes in a
// tile of keys at a time. Each of its matrices has a column per query.
type attentionTile[T float32 | float64] struct {
	*attentionCall[T]
	w *workspace

	batch, keyHead int
	// The columns are width queries from query on, of each of heads heads from head on.
	head, heads, query, width, cols int

	// scaled is the queries times the scale.
	scaled block
	// state is the rows below, and then the scores.
	state block
	// sums is the weighted values, and then a row with the sum of the weights.
	sums block
	// started says that sums holds something.
	started bool
}

// The rows of attentionTile.state.
const (
	// discardRow takes what is written only to avoid a branch or a second kernel.
	discardRow = iota
	factorRow
	nextPeakRow
	// peakRow is the largest score so far. It lies just above the scores, so that
	// one reduction covers both.
	peakRow
	firstScoreRow
)

func (t *attentionTile[T]) rows(b block, first, count int) []T {
	return unsafe.Slice((*T)(b.from(first, 0).data), count*t.cols)
}

func (t *attentionTile[T]) stateRow(row int) unsafe.Pointer { return t.state.from(row, 0).data }

func (t *attentionTile[T]) start() {
	t.scaled = t.w.right.matrix(t.dtype, t.keyDim, t.cols)
	t.state = t.w.scores.matrix(t.dtype, firstScoreRow+min(tileKeys, t.keys), t.cols)
	t.sums = t.w.sums.matrix(t.dtype, t.valueDim+1, t.cols)
	if t.keyDim > 0 {
		for h := range t.heads {
			t.engine.copyBlock(t.scaled.from(0, h*t.width), t.q.of(t.batch, t.head+h, t.query).transposed(), t.keyDim, t.width)
		}
		t.multiplyBy(t.scaled.data, t.keyDim, &t.scale)
	}
	clear(t.rows(t.state, discardRow, 1))
	clear(t.rows(t.sums, t.valueDim, 1))
	// A finite peak gives hidden scores the weight 0, where -Inf would give NaN.
	peaks, floor := t.rows(t.state, peakRow, 1), lowest[T]()
	for i := range peaks {
		peaks[i] = floor
	}
}

func (t *attentionTile[T]) multiplyBy(data unsafe.Pointer, rows int, factor *T) {
	t.engine.kernels.Map[api.Mul][t.dtype](data, data, unsafe.Pointer(factor), nil, rows*t.cols, api.RepeatB)
}

// absorb takes in count keys from key on.
func (t *attentionTile[T]) absorb(key, count int) {
	visible := t.visibility(key, count)
	if visible == noneVisible {
		return
	}
	kernels, cols, scores := &t.engine.kernels, t.cols, t.state.from(firstScoreRow, 0)
	t.score(scores, key, count)
	if visible == someVisible {
		t.hideMasked(key, count)
	}
	t.hideFuture(key, count)

	peak, nextPeak, factor := t.stateRow(peakRow), t.stateRow(nextPeakRow), t.stateRow(factorRow)
	kernels.ReduceColumns[api.Amax][t.dtype](nextPeak, peak, count+1, cols, 1, cols)
	if t.started {
		kernels.ExpColumns[t.dtype](factor, peak, 1, cols, cols, cols, nextPeak, t.stateRow(discardRow))
		kernels.ScaleColumns[t.dtype](t.sums.data, t.sums.data, t.valueDim+1, cols, cols, cols, factor, nil)
	}
	copy(t.rows(t.state, peakRow, 1), t.rows(t.state, nextPeakRow, 1))
	kernels.ExpColumns[t.dtype](scores.data, scores.data, count, cols, cols, cols, peak, t.sums.from(t.valueDim, 0).data)

	values := t.widened(t.v.of(t.batch, t.keyHead, key), count, t.valueDim)
	t.multiply(t.sums, values.transposed(), scores, t.valueDim, count, t.started)
	t.started = true
}

// score computes the scores of count keys from key on, up to the masks.
func (t *attentionTile[T]) score(scores block, key, count int) {
	kernels := &t.engine.kernels
	if t.keyDim == 0 {
		clear(t.rows(scores, 0, count))
	}
	for k := 0; k < t.keyDim; k += maxDepth {
		depth := min(maxDepth, t.keyDim-k)
		keys := t.widened(t.k.of(t.batch, t.keyHead, key).from(0, k), count, depth)
		t.multiply(scores, keys, t.scaled.from(k, 0), count, depth, k > 0)
	}
	if t.softcap != 0 {
		kernels.Map[api.Tanh][t.dtype](scores.data, scores.data, nil, nil, count*t.cols, 0)
		t.multiplyBy(scores.data, count, &t.softcap)
	}
	if t.bias.data != nil {
		bias := t.w.spare.matrix(t.dtype, count, t.cols)
		for h := range t.heads {
			t.engine.copyBlock(bias.from(0, h*t.width), t.bias.of(t.batch, t.head+h, t.query).from(0, key).transposed(), count, t.width)
		}
		kernels.Map[api.Add][t.dtype](scores.data, scores.data, bias.data, nil, count*t.cols, 0)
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
	panelBlock{b.data, kernels.Panel, b.row}.describe(s, depth, t.cols)
	size := t.dtype.Size()
	strips := partsOfAtMost(rows, len(kernels.Strips))
	for i := range strips.parts {
		row, height := strips.part(i)
		s.A, s.C = unsafe.Add(a.data, row*a.row*size), unsafe.Add(c.data, row*c.row*size)
		if add {
			s.Add = s.C
		}
		kernels.Strips[height-1](s)
	}
}

// finish divides by the sum of the weights and writes the queries' rows.
func (t *attentionTile[T]) finish() {
	sums, factors := t.rows(t.sums, 0, t.valueDim), t.rows(t.state, factorRow, 1)
	for col, total := range t.rows(t.sums, t.valueDim, 1) {
		if total != 0 {
			factors[col] = 1 / total
			continue
		}
		// The query saw no key.
		factors[col] = 0
		for i := col; i < len(sums); i += t.cols {
			sums[i] = 0
		}
	}
	t.engine.kernels.ScaleColumns[t.dtype](t.sums.data, t.sums.data, t.valueDim, t.cols, t.cols, t.cols, t.stateRow(factorRow), nil)
	for h := range t.heads {
		t.engine.copyBlock(t.out.of(t.batch, t.head+h, t.query), t.sums.from(0, h*t.width).transposed(), t.width, t.valueDim)
	}
}
