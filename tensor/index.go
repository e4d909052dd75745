package tensor

import "github.com/kiln/kiln/api"

// Cat joins tensors along dim.
func Cat(dim int, tensors ...*Tensor) *Tensor {
	return begin(api.Cat, tensors...).withInt(api.AttrDim, dim).result()
}

// Gather picks one element along dim for each element of index, which has t's
// rank: for dim 1, result[i][j] is t[i][index[i][j]].
func (t *Tensor) Gather(dim int, index *Tensor) *Tensor {
	return begin(api.Gather, t, index).withInt(api.AttrDim, dim).result()
}

// IndexSelect picks the slices along dim that the vector index names. Rows of
// a quantized tensor stay quantized, where its blocks allow that.
func (t *Tensor) IndexSelect(dim int, index *Tensor) *Tensor {
	// Only a read-only tensor can be quantized, and that is cheaper to ask.
	if t != nil && t.readOnly && (dim == 0 || dim == -t.Rank()) {
		if rows := t.selectQuantizedRows(index); rows != nil {
			return rows
		}
	}
	return begin(api.IndexSelect, t, index).withInt(api.AttrDim, dim).result()
}

// GatherND picks the elements, or slices, at the coordinates that the last axis of
// index holds: with two of them, result[i] is t[index[i][0]][index[i][1]].
func (t *Tensor) GatherND(index *Tensor) *Tensor { return begin(api.GatherND, t, index).result() }

// Reduction says how a scatter joins a new element with the one that is there.
// Elements are joined in the order of the index, on any number of threads.
type Reduction string

// The reductions. On Bool, ReduceAdd is "or" and ReduceMul is "and".
const (
	// ReduceAssign lets the last write win.
	ReduceAssign Reduction = api.ReduceAssign
	ReduceAdd    Reduction = api.ReduceAdd
	ReduceMul    Reduction = api.ReduceMul
	ReduceMin    Reduction = api.ReduceMin
	ReduceMax    Reduction = api.ReduceMax
)

// Scatter is the inverse of [Tensor.Gather]. It returns a copy of t in which, for
// dim 1, result[i][index[i][j]] is src[i][j]. The last write wins.
func (t *Tensor) Scatter(dim int, index, src *Tensor) *Tensor {
	return t.ScatterReduce(dim, index, src, ReduceAssign)
}

// ScatterReduce is [Tensor.Scatter] that joins the elements of src with those of t.
func (t *Tensor) ScatterReduce(dim int, index, src *Tensor, reduce Reduction) *Tensor {
	return begin(api.Scatter, t, index, src).withInt(api.AttrDim, dim).withText(api.AttrReduce, string(reduce)).result()
}

// IndexAssign is the inverse of [Tensor.IndexSelect]. It returns a copy of t with the
// slices of src along dim at the places that the vector index names. The last write wins.
func (t *Tensor) IndexAssign(dim int, index, src *Tensor) *Tensor {
	return t.IndexReduce(dim, index, src, ReduceAssign)
}

// IndexReduce is [Tensor.IndexAssign] that joins the slices of src with those of t.
func (t *Tensor) IndexReduce(dim int, index, src *Tensor, reduce Reduction) *Tensor {
	return begin(api.IndexAssign, t, index, src).withInt(api.AttrDim, dim).withText(api.AttrReduce, string(reduce)).result()
}

// ScatterND is the inverse of [Tensor.GatherND]. It returns a copy of t with src at
// the coordinates that the last axis of index holds. The last write wins.
func (t *Tensor) ScatterND(index, src *Tensor) *Tensor {
	return t.ScatterNDReduce(index, src, ReduceAssign)
}

// ScatterNDReduce is [Tensor.ScatterND] that joins the elements of src with those of t.
func (t *Tensor) ScatterNDReduce(index, src *Tensor, reduce Reduction) *Tensor {
	return begin(api.ScatterND, t, index, src).withText(api.AttrReduce, string(reduce)).result()
}
