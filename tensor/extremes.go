package tensor

import "github.com/kiln/kiln/api"

// Max returns the largest element along dim, and the index of the first such.
func (t *Tensor) Max(dim int) (values, indices *Tensor) { return t.extreme("max", api.ArgMax, dim) }

// Min returns the smallest element along dim, and the index of the first such.
func (t *Tensor) Min(dim int) (values, indices *Tensor) { return t.extreme("min", api.ArgMin, dim) }

func (t *Tensor) extreme(op string, find api.Op, dim int) (values, indices *Tensor) {
	indices = t.composed(op, func(x *Tensor) *Tensor {
		if x.dtype == Bool {
			x = x.Cast(U8)
		}
		return begin(find, x).withInt(api.AttrDim, dim).result()
	})
	return t.picked(op, dim, indices), indices
}

// picked returns the element that indices names in each line along dim.
func (t *Tensor) picked(op string, dim int, indices *Tensor) *Tensor {
	return compose(op, func(_ *Scope, in []*Tensor) *Tensor {
		if t.Rank() == 0 {
			return in[0].Clone()
		}
		return in[0].Gather(dim, in[1].Unsqueeze(dim)).Squeeze(dim)
	}, t, indices)
}

// MaxAbs returns the largest magnitude along the given axes, or all of them. As in
// [Tensor.Abs], that of the least signed integer wraps to itself.
func (t *Tensor) MaxAbs(dims ...int) *Tensor {
	return t.composed("max_abs", func(x *Tensor) *Tensor {
		if api.Signed.Has(x.dtype) {
			// Every magnitude has a negative, so none wraps before it is compared.
			return x.Minimum(x.Neg()).Amin(dims...).Neg()
		}
		return x.Abs().Amax(dims...)
	})
}

// Softmin is [Tensor.Softmax] of -t.
func (t *Tensor) Softmin(dim int) *Tensor {
	return t.composed("softmin", func(x *Tensor) *Tensor { return x.Neg().Softmax(dim) })
}
