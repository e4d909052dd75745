package tensor

import (
	"math"

	"github.com/kiln/kiln/api"
)

// Norm returns the p-norm over the given axes, or all of them: the p-th root of
// the sum of |x|^p. A p of 0 counts the elements that are not zero; +Inf and -Inf
// give the largest and the smallest magnitude.
func (t *Tensor) Norm(p float64, dims ...int) *Tensor {
	return t.composed("norm", func(x *Tensor) *Tensor { return x.widened().norm(p, dims, false).Cast(t.dtype) })
}

// NormKeepDim is [Tensor.Norm] that leaves the axes in place, with size 1.
func (t *Tensor) NormKeepDim(p float64, dims ...int) *Tensor {
	return t.composed("norm", func(x *Tensor) *Tensor { return x.widened().norm(p, dims, true).Cast(t.dtype) })
}

func (t *Tensor) norm(p float64, dims []int, keepDim bool) *Tensor {
	reduce := func(op api.Op, terms *Tensor) *Tensor {
		return begin(op, terms).withInts(api.AttrDims, dims).withBool(api.AttrKeepDim, keepDim).result()
	}
	switch p {
	case 0:
		return reduce(api.Sum, t.Cast(Bool)).Cast(t.DType())
	case 1:
		return reduce(api.Sum, t.Abs())
	case 2:
		return reduce(api.Sum, t.Mul(t)).Sqrt()
	case math.Inf(1):
		return reduce(api.Amax, t.Abs())
	case math.Inf(-1):
		return reduce(api.Amin, t.Abs())
	}
	return reduce(api.Sum, t.Abs().PowScalar(p)).PowScalar(1 / p)
}

// Normalize divides each line along dim by its p-norm, or by 1e-12 if that is
// larger, so a zero vector stays zero.
func (t *Tensor) Normalize(p float64, dim int) *Tensor {
	return t.composed("normalize", func(x *Tensor) *Tensor { return x.widened().unit(p, dim, 1e-12).Cast(t.dtype) })
}

func (t *Tensor) unit(p float64, dim int, least float64) *Tensor {
	return t.Div(t.norm(p, []int{dim}, true).MaximumScalar(least))
}

// CosineSimilarity returns the cosine of the angle between the lines of t and
// other along dim. They broadcast. It is 0 beside a zero vector.
func (t *Tensor) CosineSimilarity(other *Tensor, dim int) *Tensor {
	const leastNorm = 1e-8
	return compose("cosine_similarity", func(_ *Scope, in []*Tensor) *Tensor {
		if err := sameDType(t, other); err != nil {
			return Failed(err)
		}
		a, b := in[0].widened(), in[1].widened()
		products := a.Mul(b)
		// A line of one element is broadcast before its length is taken.
		length := func(x *Tensor) *Tensor {
			for !x.invalid() && x.Rank() < products.Rank() {
				x = x.Unsqueeze(0)
			}
			repeats := float64(max(products.Dim(dim), 1)) / float64(max(x.Dim(dim), 1))
			return x.norm(2, []int{dim}, false).MulScalar(math.Sqrt(repeats)).MaximumScalar(leastNorm)
		}
		return products.Sum(dim).Div(length(a)).Div(length(b)).Cast(t.dtype)
	}, t, other)
}

// Cross returns the cross product of the lines along dim, which have three
// elements. t and other have one rank, and broadcast.
func (t *Tensor) Cross(other *Tensor, dim int) *Tensor {
	return compose("cross", func(_ *Scope, in []*Tensor) *Tensor {
		if _, err := t.axis(dim); err != nil {
			return Failed(err)
		}
		if t.Rank() != other.Rank() || t.Dim(dim) != 3 || other.Dim(dim) != 3 {
			return Failed(api.Errorf(ErrShape, "the operands must have one rank, and size 3 along axis %d", dim))
		}
		if err := sameDType(t, other); err != nil {
			return Failed(err)
		}
		a, b := in[0].Cast(t.dtype.Compute()).Chunk(3, dim), in[1].Cast(t.dtype.Compute()).Chunk(3, dim)
		minor := func(i, j int) *Tensor { return a[i].Mul(b[j]).Sub(a[j].Mul(b[i])) }
		return Cat(dim, minor(1, 2), minor(2, 0), minor(0, 1)).Cast(t.dtype)
	}, t, other)
}

// AllClose reports whether |t - other| <= atol + rtol*|other| everywhere. They
// broadcast. An infinity is close only to itself, and NaN to nothing. PyTorch's
// tolerances are 1e-5 and 1e-8.
func (t *Tensor) AllClose(other *Tensor, rtol, atol float64) (bool, error) {
	all := compose("all_close", func(_ *Scope, in []*Tensor) *Tensor {
		if !(rtol >= 0 && atol >= 0) {
			return Failed(api.Errorf(ErrArgument, "the tolerances %v and %v must not be negative or NaN", rtol, atol))
		}
		a, b := in[0], in[1]
		var gap *Tensor
		if t.dtype.Kind() == KindInt {
			// The difference of the larger and the smaller is exact without a sign.
			gap, b = a.Maximum(b).Cast(U64).Sub(a.Minimum(b).Cast(U64)).Cast(F64), b.Cast(F64)
		} else {
			b = b.Cast(F64)
			gap = a.Cast(F64).Sub(b).Abs()
		}
		allowed := b.Abs().MulScalar(rtol).AddScalar(atol).MinimumScalar(math.MaxFloat64)
		return begin(api.All, in[0].Eq(in[1]).BitwiseOr(gap.Le(allowed))).result()
	}, t, other)
	defer all.Release()
	return Item[bool](all)
}
