package tensor

import "github.com/kiln/kiln/api"

// Sum adds up the given axes, or all of them. Integers and booleans give I64, or U64 for U64.
func (t *Tensor) Sum(dims ...int) *Tensor { return t.reduce(api.Sum, dims, false) }

// SumKeepDim is [Tensor.Sum] that leaves the axes in place, with size 1.
func (t *Tensor) SumKeepDim(dims ...int) *Tensor { return t.reduce(api.Sum, dims, true) }

// Mean averages over the given axes, or all of them. Integers truncate.
func (t *Tensor) Mean(dims ...int) *Tensor { return t.reduce(api.Mean, dims, false) }

// MeanKeepDim is [Tensor.Mean] that leaves the axes in place, with size 1.
func (t *Tensor) MeanKeepDim(dims ...int) *Tensor { return t.reduce(api.Mean, dims, true) }

// Amax returns the largest element along the given axes, or all of them.
func (t *Tensor) Amax(dims ...int) *Tensor { return t.reduce(api.Amax, dims, false) }

// AmaxKeepDim is [Tensor.Amax] that leaves the axes in place, with size 1.
func (t *Tensor) AmaxKeepDim(dims ...int) *Tensor { return t.reduce(api.Amax, dims, true) }

// ArgMax returns the index, as I64, of the first largest element along dim.
func (t *Tensor) ArgMax(dim int) *Tensor { return t.reduceAlong(api.ArgMax, dim, false) }

// ArgMaxKeepDim is [Tensor.ArgMax] that leaves the axis in place, with size 1.
func (t *Tensor) ArgMaxKeepDim(dim int) *Tensor { return t.reduceAlong(api.ArgMax, dim, true) }

// ArgMaxAll returns the row-major position of the first largest element.
func (t *Tensor) ArgMaxAll() *Tensor { return begin(api.ArgMax, t).result() }

func (t *Tensor) reduce(op api.Op, dims []int, keepDim bool) *Tensor {
	return begin(op, t).withInts(api.AttrDims, dims).withBool(api.AttrKeepDim, keepDim).result()
}

func (t *Tensor) reduceAlong(op api.Op, dim int, keepDim bool) *Tensor {
	return begin(op, t).withInt(api.AttrDim, dim).withBool(api.AttrKeepDim, keepDim).result()
}
