package engine

import (
	"math"
	"unsafe"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/workers"
)

// attentionTile is the online softmax of one tile of queries, which takes in a
// tile of keys at a time. Its blocks have a column per query, whichever way they
// lie in memory.
type attentionTile[T float32 | float64] struct {
	*attentionCall[T]
	w *workspace

	index, batch, keyHead int
	// The columns are width queries from query on, of each of heads heads from head on.
	head, heads, query, width, cols int
	// paddedCols adds columns of zeros that make the rows in memory whole vectors.
	paddedCols int

	// scaled is the queries times the scale.
	scaled block
	// state is the weighted sums of the values, then the sum of the weights, and
	// then the peak: the largest score so far.
	state block
	// started says that the state has taken in some keys, and hid that it may have hidden one.
	started, hid bool
	// careful keeps values that are not finite out of the products. Their sums
	// gather in aside, where no rescaling turns an infinity into NaN.
	careful bool
	aside   block
	// The next product asks for these.
	nextCache, nextBias upcoming
}

// stateSize is the rows of a tile's state.
func (a *attentionCall[T]) stateSize() int { return a.valueDim + 2 }

func (t *attentionTile[T]) moveTo(index int) {
	t.index = index
	// Later queries see more keys under a causal mask, so they start first.
	t.query = (t.queryTiles - 1 - index%t.queryTiles) * tileQueries
	t.width = min(tileQueries, t.queries-t.query)
	index /= t.queryTiles
	t.head, t.heads = t.headTiles.part(index % t.headTiles.parts)
	index /= t.headTiles.parts
	t.batch, t.keyHead = index/t.keyHeads, index%t.keyHeads
	t.head += t.keyHead * t.group
	t.cols = t.heads * t.width
	t.paddedCols = t.cols
	if !t.inRows {
		lanes := t.lanes()
		t.paddedCols = (t.cols + lanes - 1) / lanes * lanes
	}
}

// matrix returns a dense block in buffer, which lies as the tile's kernels need.
func (t *attentionTile[T]) matrix(buffer *area, dtype api.DType, rows int) block {
	if t.inRows {
		return buffer.matrix(dtype, t.cols, rows).transposed()
	}
	return buffer.matrix(dtype, rows, t.paddedCols)
}

// evenCols is how many columns at a time lie evenly spaced in any operand.
func (t *attentionTile[T]) evenCols() int {
	if t.width == 1 {
		return t.cols
	}
	return t.width
}

// columnsOf returns evenCols of an operand's columns, from col on.
func (t *attentionTile[T]) columnsOf(m *headMatrices, col int) block {
	b := m.of(t.batch, t.head+col/t.width, t.query).transposed()
	if t.width == 1 {
		b.col = m.head
	}
	return b
}

// gather copies some rows of the tile's part of an operand to buffer.
func (t *attentionTile[T]) gather(buffer *area, m *headMatrices, dtype api.DType, first, rows int) block {
	dst := t.matrix(buffer, dtype, rows)
	if t.paddedCols > t.cols {
		clear(unsafe.Slice((*byte)(dst.data), rows*t.paddedCols*dtype.Size()))
	}
	for col := 0; col < t.cols; col += t.evenCols() {
		t.engine.copyBlock(dst.from(0, col), t.columnsOf(m, col).from(first, 0), rows, t.evenCols())
	}
	return dst
}

// writeOut copies the state's sums to the result.
func (t *attentionTile[T]) writeOut() {
	for col := 0; col < t.cols; col += t.evenCols() {
		t.engine.copyBlock(t.columnsOf(&t.out, col), t.state.from(0, col), t.valueDim, t.evenCols())
	}
}

func (t *attentionTile[T]) cell(b block, row, col int) *T {
	return wordAt[T](b.data, row*b.row+col*b.col)
}

// elements returns n elements from the start of b.
func (t *attentionTile[T]) elements(b block, n int) []T { return unsafe.Slice((*T)(b.data), n) }

func (t *attentionTile[T]) multiplyBy(b block, n int, factor *T) {
	t.engine.kernels.Map[api.Mul][t.dtype](b.data, b.data, unsafe.Pointer(factor), nil, n, api.RepeatB)
}

func (t *attentionTile[T]) runSpan(span int) error {
	if t.keyDim > 0 {
		t.scaled = t.gather(&t.w.right, &t.q, t.dtype, 0, t.keyDim)
		t.multiplyBy(t.scaled, t.keyDim*t.paddedCols, &t.scale)
	}
	first, count := t.spans.part(span)
	first, end := t.visibleKeys(first, first+count)
	err := t.absorb(first, end)
	// A hidden value has the weight 0, which makes NaN of one that is not finite.
	// That is rare, so it is looked for afterwards.
	if err == nil && t.hid && math.IsNaN(t.sumOf(t.state, t.stateSize()*t.paddedCols)) {
		err = t.absorbCarefully(first, end)
	}
	switch {
	case t.spans.parts > 1:
		t.engine.copyBlock(t.partialsOf(span), t.state, t.stateSize(), t.cols)
	case t.inRows:
		t.finishRows()
	default:
		t.finishColumns()
	}
	return err
}

func (t *attentionTile[T]) sumOf(b block, n int) float64 {
	sum := t.w.vector.matrix(t.dtype, 1, 1)
	t.engine.kernels.ReduceRows[api.Sum][t.dtype](sum.data, b.data, 1, n, 1, n)
	return float64(*t.cell(sum, 0, 0))
}

// reset makes the state that of no keys.
func (t *attentionTile[T]) reset() {
	clear(t.elements(t.state, t.stateSize()*t.paddedCols))
	// A finite peak gives hidden scores the weight 0, where -Inf would give NaN.
	floor := lowest[T]()
	for col := range t.cols {
		*t.cell(t.state, t.valueDim+1, col) = floor
	}
	t.started, t.hid = false, false
}

// absorb makes the state that of the keys from first up to end.
func (t *attentionTile[T]) absorb(first, end int) error {
	const keysBetweenChecks = 32 * tileKeys
	t.state = t.matrix(&t.w.sums, t.dtype, t.stateSize())
	t.reset()
	var turn workers.Turn
	for key := first; key < end; key += tileKeys {
		if (key-first+tileKeys)%keysBetweenChecks == 0 {
			if turn.Step(); t.call.Err() != nil {
				return t.call.Err()
			}
		}
		count := min(tileKeys, end-key)
		switch visible := t.visibility(key, count); {
		case visible == noneVisible:
			continue
		case t.inRows:
			t.absorbRows(key, count, visible)
		default:
			t.absorbColumns(key, count, min(tileKeys, end-key-count), visible)
		}
		t.started = true
	}
	return nil
}

// adjust applies softcap, bias and the masks to the scores of count keys from key on.
func (t *attentionTile[T]) adjust(scores block, key, count int, visible visibility) {
	kernels, n := &t.engine.kernels, count*t.paddedCols
	if t.softcap != 0 {
		kernels.Map[api.Tanh][t.dtype](scores.data, scores.data, nil, nil, n, 0)
		t.multiplyBy(scores, n, &t.softcap)
	}
	if t.bias.data != nil {
		bias := t.gather(&t.w.spare, &t.bias, t.dtype, key, count)
		kernels.Map[api.Add][t.dtype](scores.data, scores.data, bias.data, nil, n, 0)
		t.hid = true
	}
	if visible == someVisible {
		mask := t.gather(&t.w.spare, &t.mask, api.Bool, key, count)
		kernels.Map[api.Where][t.dtype](scores.data, mask.data, scores.data, unsafe.Pointer(&t.hidden), n, api.RepeatC)
		t.hid = true
	}
	t.hideFuture(scores, key, count)
}
