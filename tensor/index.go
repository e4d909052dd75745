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

// IndexSelect picks the slices along dim that the vector index names.
func (t *Tensor) IndexSelect(dim int, index *Tensor) *Tensor {
	return begin(api.IndexSelect, t, index).withInt(api.AttrDim, dim).result()
}
