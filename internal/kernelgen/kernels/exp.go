package kernels

import (
	"math"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

func init() {
	Families["exp"] = func(s *Family) {
		s.unary("Exp", wideFloats, exp)
		s.unary("Expm1", wideFloats, expm1)
	}
}

// expRange holds an argument below which exp rounds to 0, and one above which it overflows.
var expRange = map[api.DType]struct{ low, high float64 }{api.F32: {-104, 89}, api.F64: {-746, 710}}

// ln2 has trailing zeros in its high part, so that the multiples of that are exact.
var ln2 = splitConstant{
	api.F32: {0x1.62e4p-1, math.Ln2 - 0x1.62e4p-1},
	api.F64: {0x1.62e42feep-1, math.Ln2 - 0x1.62e42feep-1},
}

// expTail is (exp(r) - 1 - r) / r² for |r| <= ln 2 / 2. Its error, relative to
// exp(r) - 1, is 1.4e-8 for f32 and 1.9e-17 for f64.
var expTail = fitted{
	api.F32: {0.49999997, 0.16666543, 0.041667506, 0.008366551, 0.0013864263},
	api.F64: {
		0.5000000000000006, 0.16666666666666605, 0.041666666666573586, 0.008333333333379062, 0.0013888888932414114,
		0.00019841269742842764, 2.4801504375137113e-5, 2.755738539286813e-6, 2.76263652733786e-7, 2.5061027377583955e-8,
	},
}

// exp is within about 1 ULP, subnormal results included. It writes x as
// n·ln 2 + r, and the result as 2^n · exp(r).
func exp(x vec.Vec) vec.Vec {
	x = x.Max(expRange[x.Type].low).Min(expRange[x.Type].high)
	n := x.Mul(math.Log2E).Round()
	return expOfRemainder(x, n).Scale(n)
}

// expOfRemainder is exp(x - n·ln 2).
func expOfRemainder(x, n vec.Vec) vec.Vec {
	return expNearZero(n.NegMulAdd(ln2[x.Type].low, n.NegMulAdd(ln2[x.Type].high, x)))
}

func expNearZero(r vec.Vec) vec.Vec { return expTail.at(r).MulAdd(r, 1).MulAdd(r, 1) }

// expm1NearZero is exp(head + low) - 1 - head, for a small low.
func expm1NearZero(head, low vec.Vec) vec.Vec {
	r := head.Add(low)
	return r.Mul(r).MulAdd(expTail.at(r), low)
}

// expm1 is within 2 ULP. It is 2^n - 1 + 2^n·(exp(r) - 1), with r kept in two parts,
// and is worked out at half its size so that 2^n cannot overflow.
func expm1(x vec.Vec) vec.Vec {
	const saturated = -40
	clamped := x.Max(saturated).Min(expRange[x.Type].high)
	n, half := nearestPower(clamped, math.Log2E, -1)
	head := n.NegMulAdd(ln2[x.Type].high, clamped)
	y := half.MulAdd(expm1NearZero(head, n.Mul(-ln2[x.Type].low)), half.MulAdd(head, half.Sub(0.5)))
	// Halving would cost a subnormal number its last bit, and a zero its sign.
	return x.Abs().Lt(0x1p-60).Select(x, y.Add(y))
}

// roughExp is exp(r) for |r| <= ln 2 / 2. For f32 it is a term shorter than expTail's, and within 9.4e-8.
var roughExp = fitted{
	api.F32: {1, 0.9999997, 0.49999148, 0.16667637, 0.041897994, 0.008290313},
	api.F64: append([]float64{1, 1}, expTail[api.F64]...),
}

// expNonPositive is a cheaper exp for x <= 0. It gives 0 from just below the smallest normal number down.
// It takes ln 2 in one part, which costs less accuracy than rounding x did.
func expNonPositive(x vec.Vec) vec.Vec {
	_, bias := vec.FloatFormat(x.Type)
	x = x.Max(-float64(bias) * math.Ln2)
	n, power := nearestPower(x, math.Log2E, 0)
	return roughExp.at(n.NegMulAdd(math.Ln2, x)).Mul(power)
}

// expTimesPower is exp(x)·2^extra, which must be in the normal range.
func expTimesPower(x vec.Vec, extra int) vec.Vec {
	n, power := nearestPower(x, math.Log2E, extra)
	return expOfRemainder(x, n).Mul(power)
}

// nearestPower returns the whole number n nearest to x·factor, and 2^(n + extra).
// That must be a normal number, or the power just below them, which gives 0.
func nearestPower(x vec.Vec, factor float64, extra int) (n, power vec.Vec) {
	// Adding shift rounds to a whole number, and leaves the power's biased exponent in the low bits.
	fraction, bias := vec.FloatFormat(x.Type)
	shift := float64(3<<(int64(fraction)-1) + int64(bias+extra))
	shifted := x.MulAdd(factor, shift)
	return shifted.Sub(shift), shifted.As(vec.Unsigned(x.Type)).ShiftLeft(fraction).As(x.Type)
}
