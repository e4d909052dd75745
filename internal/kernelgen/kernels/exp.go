package kernels

import (
	"math"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

func init() {
	Families["exp"] = func(s *Family) { s.unary("Exp", wideFloats, exp) }
}

// expFormats holds what exp needs to know of each float type.
var expFormats = map[api.DType]struct {
	// Below low the result rounds to 0, and above high it overflows.
	low, high float64
	// ln2High has trailing zeros, so that its multiples are exact.
	ln2High, ln2Low float64
	// series is 1, 1 and a minimax fit of (exp(r) - 1 - r) / r² for |r| <= ln 2 / 2.
	// Its relative error is 3.1e-9 for f32 and 3.7e-18 for f64.
	series []float64
}{
	api.F32: {-104, 89, 0x1.62e4p-1, math.Ln2 - 0x1.62e4p-1, []float64{
		1, 1, 0.499999934, 0.166665202, 0.0416683897, 0.00836877322, 0.0013814674,
	}},
	api.F64: {-746, 710, 0x1.62e42feep-1, math.Ln2 - 0x1.62e42feep-1, []float64{
		1, 1, 0.500000000000001065, 0.166666666666664113, 0.0416666666665296728, 0.00833333333349511831,
		0.00138888889438103501, 0.000198412695055555728, 0.0000248014928680378079, 2.75575868374494077e-6,
		2.76303441021052585e-7, 2.5000075574861738e-8,
	}},
}

// exp is within 1 ULP, subnormal results included. It writes x as n·ln 2 + r,
// and the result as 2^n · exp(r).
func exp(x vec.Vec) vec.Vec {
	format := expFormats[x.Type]
	x = x.Max(format.low).Min(format.high)
	n := x.Mul(math.Log2E).Round()
	return expOfRemainder(x, n).Scale(n)
}

func expOfRemainder(x, n vec.Vec) vec.Vec {
	format := expFormats[x.Type]
	return n.NegMulAdd(format.ln2Low, n.NegMulAdd(format.ln2High, x)).Polynomial(format.series...)
}

// expNonPositive is a cheaper exp for x <= 0. It gives 0 from just below the smallest normal number down.
func expNonPositive(x vec.Vec) vec.Vec {
	_, bias := vec.FloatFormat(x.Type)
	x = x.Max(-float64(bias) * math.Ln2)
	shifted := x.MulAdd(math.Log2E, roundingShift(x.Type))
	return expOfRemainder(x, shifted.Sub(roundingShift(x.Type))).Mul(powerOfTwo(shifted))
}

// roundingShift, added to a small number, rounds it to a whole one n and leaves
// the biased exponent of 2^n in the low bits.
func roundingShift(t api.DType) float64 {
	fraction, bias := vec.FloatFormat(t)
	return float64(3<<(int64(fraction)-1) + int64(bias))
}

// powerOfTwo is 2^n for n + roundingShift, and 0 for the n just below the normal range.
func powerOfTwo(shifted vec.Vec) vec.Vec {
	fraction, _ := vec.FloatFormat(shifted.Type)
	return shifted.As(vec.Unsigned(shifted.Type)).ShiftLeft(fraction).As(shifted.Type)
}
