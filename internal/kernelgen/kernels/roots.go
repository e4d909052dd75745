package kernels

import (
	"math"

	"github.com/kiln/kiln/internal/kernelgen/vec"
)

func init() {
	Families["roots"] = func(s *Family) {
		s.unary("Reciprocal", wideFloats, reciprocal)
		// Its two roundings come to 1.5 ULP.
		s.unary("Rsqrt", wideFloats, func(x vec.Vec) vec.Vec { return reciprocal(x.Sqrt()) })
		s.binary("Hypot", wideFloats, hypot)
	}
}

func reciprocal(x vec.Vec) vec.Vec { return x.Like(1).Div(x) }

// hypot is within 1.25 ULP. It works in units of the larger side's power of two,
// so that no square overflows or vanishes.
func hypot(a, b vec.Vec) vec.Vec {
	t, inf := a.Type, math.Inf(1)
	fraction, bias := vec.FloatFormat(t)
	// The bits of Inf select the exponent. The limits keep both the unit and its inverse normal.
	unit := a.And(inf).Max(b.And(inf)).Max(math.Ldexp(1, 1-bias)).Min(math.Ldexp(1, bias-1))
	inverse := a.Func().Const(vec.Unsigned(t), vec.Bits(2*bias)<<fraction).Sub(unit.As(vec.Unsigned(t))).As(t)
	infinite := a.Abs().Eq(inf).Or(b.Abs().Eq(inf))
	a, b = a.Mul(inverse), b.Mul(inverse)
	return infinite.Select(a.Like(inf), a.MulAdd(a, b.Mul(b)).Sqrt().Mul(unit))
}
