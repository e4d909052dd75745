package kernels

import (
	"math"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

func init() {
	Families["tan"] = func(s *Family) {
		s.longChains()
		s.withRareLanes("Tan", wideFloats, 1, tan)
	}
}

// tanSeries is a minimax fit of (tan r - r) / r³ in r², for |r| up to a little over π/4.
// Its relative error in the tangent is 3.7e-9 for f32 and 1.2e-17 for f64.
var tanSeries = map[api.DType][]float64{
	api.F32: {
		0.33333376, 0.13331781, 0.054157093, 0.020795101, 0.01205987, -0.0014134349, 0.0050938595,
	},
	api.F64: {
		0.33333333333332776, 0.1333333333341476, 0.05396825392661048, 0.02186948961029239, 0.008863219147031545,
		0.0035922892262048732, 0.001454757114109445, 0.0005950681748580615, 0.00022237014557977672, 0.00013654448421619313,
		-2.6411513862015153e-5, 8.947445115810852e-5, -4.48879074080054e-5, 2.0865858762787926e-5,
	},
}

// tan is within 2 ULP. It writes |x| as n·π/2 + r, and the result as tan r or, for an
// odd n, -1/tan r. Both magnify errors, so r and tan r each keep what their rounding lost.
func tan(x []vec.Vec) (y vec.Vec, huge vec.Mask) {
	size := x[0].Abs()
	t := size.Type
	n, odd := splitShifted(size.MulAdd(2/math.Pi, wholeShift(t)))
	r, lost := subtractQuarterTurns(size, n)
	square := r.Mul(r)
	excess := square.MulAdd(r.MulAdd(square.Polynomial(tanSeries[t]...), lost), lost)
	tangent := r.Add(excess)
	lost = r.Sub(tangent).Add(excess)

	inverse := tangent.Like(-1).Div(tangent)
	inverse = inverse.MulAdd(inverse.MulAdd(lost, inverse.MulAdd(tangent, 1)), inverse)
	return hasSignBit(odd).Select(inverse, tangent).Xor(signBits(x[0])), size.Gt(angleFormats[t].huge)
}

// subtractQuarterTurns returns x - n·π/2 as r + lost.
func subtractQuarterTurns(x, n vec.Vec) (r, lost vec.Vec) {
	pi := angleFormats[x.Type].pi
	first, second := n.NegMulAdd(pi[0]/2, x), n.Mul(pi[1]/2)
	r = first.Sub(second)
	lost = first.Sub(r).Sub(second).Add(n.NegMulAdd(pi[1]/2, second))
	return r, n.NegMulAdd(pi[2]/2, lost)
}
