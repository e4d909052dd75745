package kernels

import (
	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

func init() {
	Families["asin"] = func(s *Family) {
		s.unary("Asin", wideFloats, asin)
		s.unary("Acos", wideFloats, acos)
	}
}

// asinSeries is a minimax fit of (asin s - s) / s³ in s², for |s| <= 1/2.
// Its relative error in the arcsine is 4.9e-9 for f32 and 1.5e-17 for f64.
var asinSeries = map[api.DType][]float64{
	api.F32: {
		0.16666752, 0.07495309, 0.045469273, 0.024184128, 0.042159416,
	},
	api.F64: {
		0.16666666666665408, 0.07500000000337144, 0.044642856828221944, 0.03038195914131594, 0.022371757948425483,
		0.017359706249856593, 0.013885221397774993, 0.012169299694056987, 0.006527613119834716, 0.01952920692700065,
		-0.016225656950602935, 0.03191318467942271,
	},
}

// asinParts serves sizes above 1/2 by acos(size) = 2·asin(chord/2), where chord is
// √(2 - 2·size). So asin s is s·(1 + excess), for the smaller s of size and chord/2.
func asinParts(size vec.Vec) (chord, excess vec.Vec) {
	chordSquared := size.NegMulAdd(2, 2)
	square := size.Mul(size).Min(chordSquared.Mul(0.25))
	return chordSquared.Sqrt(), square.Mul(square.Polynomial(asinSeries[size.Type]...))
}

// asin is within 1.5 ULP.
func asin(x vec.Vec) vec.Vec {
	size, pi := x.Abs(), angleFormats[x.Type].pi
	chord, excess := asinParts(size)
	// The 1/2 joins last: π/2 - chord would be rounded above 1 for results just below it.
	steep := x.Like(pi[0]/2 - 0.5).Sub(chord).Add(chord.NegMulAdd(excess, pi[1]/2)).Add(0.5)
	return size.Le(0.5).Select(size.MulAdd(excess, size), steep).Or(signBits(x))
}

// acos is within 1.5 ULP.
func acos(x vec.Vec) vec.Vec {
	size, pi := x.Abs(), angleFormats[x.Type].pi
	chord, excess := asinParts(size)
	shallow := size.Le(0.5)
	start := shallow.Select(x.Like(pi[0]/2), x.Lt(0).Select(x.Like(pi[0]), 0))
	step := shallow.Select(size.Neg(), chord).Xor(signBits(x))
	return start.Add(step.MulAdd(excess, step))
}
