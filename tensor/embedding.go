package tensor

import (
	"slices"

	"github.com/kiln/kiln/api"
)

// Embedding looks up rows of the matrix t. The result has the shape of ids, and
// then the length of a row.
func (t *Tensor) Embedding(ids *Tensor) *Tensor {
	return compose("embedding", func(_ *Scope, in []*Tensor) *Tensor {
		if t.Rank() != 2 {
			return Failed(api.Errorf(ErrShape, "the table has %d axes but must be a matrix", t.Rank()))
		}
		return begin(api.IndexSelect, in[0], in[1].Reshape(ids.Len())).withInt(api.AttrDim, 0).result().View(append(ids.Shape(), t.Dim(1))...)
	}, t, ids)
}

// EmbeddingBackward returns the gradient of a table with the given number of
// rows, from that of its [Tensor.Embedding] of ids.
func EmbeddingBackward(grad, ids *Tensor, rows int) *Tensor {
	return compose("embedding_backward", func(s *Scope, in []*Tensor) *Tensor {
		width := grad.Dim(-1)
		if !slices.Equal(grad.shape(), append(ids.Shape(), width)) {
			return Failed(api.Errorf(ErrShape, "the gradient must have the shape of the ids and one more axis"))
		}
		return begin(api.IndexAssign, s.Zeros(grad.dtype).Expand(rows, width), in[1].Reshape(ids.Len()), in[0].Reshape(ids.Len(), width)).
			withInt(api.AttrDim, 0).withText(api.AttrReduce, api.ReduceAdd).result()
	}, grad, ids)
}

// OneHot adds a last axis of the given number of classes, which is 1 at each index of t and 0 elsewhere.
func (t *Tensor) OneHot(dtype DType, classes int) *Tensor {
	return compose("one_hot", func(s *Scope, in []*Tensor) *Tensor {
		index := in[0].Unsqueeze(-1)
		return begin(api.Scatter, s.Zeros(dtype).Expand(append(t.Shape(), classes)...), index, s.Ones(dtype).Expand(index.Shape()...)).
			withInt(api.AttrDim, -1).result()
	}, t)
}
