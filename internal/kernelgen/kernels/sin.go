package kernels

import (
	"math"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

func init() {
	Families["sin"] = func(s *Family) {
		s.withRareLanes("Sin", wideFloats, 1, sin)
		s.withRareLanes("Cos", wideFloats, 1, cos)
	}
}

// angleFormats holds what it takes to subtract multiples of π.
var angleFormats = map[api.DType]struct {
	// pi is π as the sum of three numbers, each the rounding of what those before it leave.
	pi [3]float64
	// Above huge, the rounding of the quotient and of the last product begin to show.
	huge float64
}{
	api.F32: {[3]float64{0x1.921fb6p1, -0x1.777a5cp-24, math.Pi - 0x1.921fb6p1 + 0x1.777a5cp-24}, 0x1p18},
	api.F64: {[3]float64{0x1.921fb54442d18p1, 0x1.1a62633145c07p-53, math.Pi - 0x1.921fb54442d18p1 - 0x1.1a62633145c07p-53}, 0x1p30},
}

// sinSeries is a minimax fit of (sin r - r) / r³ in r², for |r| up to a little over π/2.
// Its relative error in the sine is 7.6e-9 for f32 and 3e-19 for f64.
var sinSeries = map[api.DType][]float64{
	api.F32: {
		-0.16666658, 0.008333031, -0.00019806955, 2.5997876e-6,
	},
	api.F64: {
		-0.16666666666666666, 0.008333333333333207, -0.00019841269841212476, 2.755731921156846e-6, -2.5052106904272035e-8,
		1.60589409914522e-10, -7.643018993406951e-13, 2.721414450069407e-15,
	},
}

// sin is within 2 ULP. It writes |x| as n·π + r, and the result as ±sin r.
func sin(x []vec.Vec) (y vec.Vec, huge vec.Mask) {
	size := x[0].Abs()
	n, odd := splitShifted(size.MulAdd(1/math.Pi, wholeShift(size.Type)))
	return sinOfRemainder(size, n).Xor(odd.Xor(signBits(x[0]))), size.Gt(angleFormats[size.Type].huge)
}

// cos is within 2 ULP. It is sin with n half-way between whole numbers.
func cos(x []vec.Vec) (y vec.Vec, huge vec.Mask) {
	size := x[0].Abs()
	n, odd := splitShifted(size.MulAdd(1/math.Pi, 0.5).Add(wholeShift(size.Type)))
	return sinOfRemainder(size, n.Sub(0.5)).Xor(odd), size.Gt(angleFormats[size.Type].huge)
}

// sinOfRemainder is sin(x - n·π). The clamp keeps a rounding error from passing ±1.
func sinOfRemainder(x, n vec.Vec) vec.Vec {
	for _, part := range angleFormats[x.Type].pi {
		x = n.NegMulAdd(part, x)
	}
	square := x.Mul(x)
	return square.Mul(x).MulAdd(square.Polynomial(sinSeries[x.Type]...), x).Min(1).Max(-1)
}

// wholeShift, added to a small number, rounds it to a whole one and leaves that in the low bits.
func wholeShift(t api.DType) float64 {
	fraction, _ := vec.FloatFormat(t)
	return math.Ldexp(1.5, fraction)
}

// splitShifted takes n + wholeShift, and returns n and a sign bit that is set where n is odd.
func splitShifted(shifted vec.Vec) (n, odd vec.Vec) {
	t := shifted.Type
	return shifted.Sub(wholeShift(t)), shifted.As(vec.Unsigned(t)).ShiftLeft(8*t.Size() - 1).As(t)
}
