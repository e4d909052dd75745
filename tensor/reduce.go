package tensor

import "github.com/kiln/kiln/api"

// Sum adds up the given axes, or all of them. Integers and booleans give I64, or U64 for U64.
func (t *Tensor) Sum(dims ...int) *Tensor { return t.reduce(api.Sum, dims, false) }

// SumKeepDim is [Tensor.Sum] that leaves the axes in place, with size 1.
func (t *Tensor) SumKeepDim(dims ...int) *Tensor { return t.reduce(api.Sum, dims, true) }

// Prod multiplies along the given axes, or all of them. Its dtype is that of [Tensor.Sum].
func (t *Tensor) Prod(dims ...int) *Tensor { return t.reduce(api.Prod, dims, false) }

// ProdKeepDim is [Tensor.Prod] that leaves the axes in place, with size 1.
func (t *Tensor) ProdKeepDim(dims ...int) *Tensor { return t.reduce(api.Prod, dims, true) }

// Mean averages over the given axes, or all of them. Integers truncate.
func (t *Tensor) Mean(dims ...int) *Tensor { return t.reduce(api.Mean, dims, false) }

// MeanKeepDim is [Tensor.Mean] that leaves the axes in place, with size 1.
func (t *Tensor) MeanKeepDim(dims ...int) *Tensor { return t.reduce(api.Mean, dims, true) }

// Var returns the sample variance over the given axes, or all of them. It divides by one less than the count.
func (t *Tensor) Var(dims ...int) *Tensor { return t.VarWith(VarOptions{Correction: 1}, dims...) }

// VarOptions is the settings of [Tensor.VarWith] and [Tensor.StdWith].
type VarOptions struct {
	// Correction is taken from the count before dividing by it: 0 for a population, 1 for a sample.
	Correction float64
	// KeepDim leaves the axes in place, with size 1.
	KeepDim bool
}

// VarWith is [Tensor.Var] with options.
func (t *Tensor) VarWith(o VarOptions, dims ...int) *Tensor {
	c := begin(api.Var, t).withInts(api.AttrDims, dims).withBool(api.AttrKeepDim, o.KeepDim)
	return c.withFloat(api.AttrCorrection, o.Correction).result()
}

// Std returns the square root of [Tensor.Var].
func (t *Tensor) Std(dims ...int) *Tensor { return t.StdWith(VarOptions{Correction: 1}, dims...) }

// StdWith is [Tensor.Std] with options.
func (t *Tensor) StdWith(o VarOptions, dims ...int) *Tensor {
	return t.composed("std", func(x *Tensor) *Tensor {
		if api.Halves.Has(x.DType()) {
			// The variance may overflow 16 bits where its root does not.
			return x.Cast(F32).VarWith(o, dims...).Sqrt().Cast(x.DType())
		}
		return x.VarWith(o, dims...).Sqrt()
	})
}

// Any reports, as Bool, whether some element along the given axes, or all of them, is not zero.
func (t *Tensor) Any(dims ...int) *Tensor { return t.reduce(api.Any, dims, false) }

// AnyKeepDim is [Tensor.Any] that leaves the axes in place, with size 1.
func (t *Tensor) AnyKeepDim(dims ...int) *Tensor { return t.reduce(api.Any, dims, true) }

// All reports, as Bool, whether no element along the given axes, or all of them, is zero.
func (t *Tensor) All(dims ...int) *Tensor { return t.reduce(api.All, dims, false) }

// AllKeepDim is [Tensor.All] that leaves the axes in place, with size 1.
func (t *Tensor) AllKeepDim(dims ...int) *Tensor { return t.reduce(api.All, dims, true) }

// Amax returns the largest element along the given axes, or all of them.
func (t *Tensor) Amax(dims ...int) *Tensor { return t.reduce(api.Amax, dims, false) }

// AmaxKeepDim is [Tensor.Amax] that leaves the axes in place, with size 1.
func (t *Tensor) AmaxKeepDim(dims ...int) *Tensor { return t.reduce(api.Amax, dims, true) }

// Amin returns the smallest element along the given axes, or all of them.
func (t *Tensor) Amin(dims ...int) *Tensor { return t.reduce(api.Amin, dims, false) }

// AminKeepDim is [Tensor.Amin] that leaves the axes in place, with size 1.
func (t *Tensor) AminKeepDim(dims ...int) *Tensor { return t.reduce(api.Amin, dims, true) }

// ArgMax returns the index, as I64, of the first largest element along dim.
func (t *Tensor) ArgMax(dim int) *Tensor { return t.reduceAlong(api.ArgMax, dim, false) }

// ArgMaxKeepDim is [Tensor.ArgMax] that leaves the axis in place, with size 1.
func (t *Tensor) ArgMaxKeepDim(dim int) *Tensor { return t.reduceAlong(api.ArgMax, dim, true) }

// ArgMaxAll returns the row-major position of the first largest element.
func (t *Tensor) ArgMaxAll() *Tensor { return begin(api.ArgMax, t).result() }

// ArgMin returns the index, as I64, of the first smallest element along dim.
func (t *Tensor) ArgMin(dim int) *Tensor { return t.reduceAlong(api.ArgMin, dim, false) }

// ArgMinKeepDim is [Tensor.ArgMin] that leaves the axis in place, with size 1.
func (t *Tensor) ArgMinKeepDim(dim int) *Tensor { return t.reduceAlong(api.ArgMin, dim, true) }

// ArgMinAll returns the row-major position of the first smallest element.
func (t *Tensor) ArgMinAll() *Tensor { return begin(api.ArgMin, t).result() }

func (t *Tensor) reduce(op api.Op, dims []int, keepDim bool) *Tensor {
	return begin(op, t).withInts(api.AttrDims, dims).withBool(api.AttrKeepDim, keepDim).result()
}

func (t *Tensor) reduceAlong(op api.Op, dim int, keepDim bool) *Tensor {
	return begin(op, t).withInt(api.AttrDim, dim).withBool(api.AttrKeepDim, keepDim).result()
}
