package kernels

import (
	"math"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

func init() {
	Families["atan"] = func(s *Family) {
		s.longChains()
		s.unary("Atan", wideFloats, atan)
		s.binary("Atan2", wideFloats, atan2)
	}
}

// atanSeries is a minimax fit of (atan t - t) / t³ in t², for |t| <= 1.
// Its relative error in the arctangent is 1.7e-8 for f32 and 5.9e-18 for f64.
var atanSeries = map[api.DType][]float64{
	api.F32: {
		-0.33333153, 0.19993769, -0.14211024, 0.106658936, -0.07551997, 0.043209493, -0.016366573, 0.0029203752,
	},
	api.F64: {
		-0.33333333333333065, 0.19999999999951032, -0.14285714282553957, 0.11111111006483781, -0.09090906994467989,
		0.07692279749410443, -0.06666403384723901, 0.05880524103322665, -0.052535030823789554, 0.047222726373471934,
		-0.04219055465291404, 0.036639507079413464, -0.029900199700414885, 0.02198052000371329, -0.013896611468627754,
		0.007193790137752467, -0.0028835596050761046, 0.0008308538637695089, -0.00015206181699764035, 1.3215366257540136e-5,
	},
}

// atan is within 1.5 ULP. Above 1 it is π/2 + atan(-1/x).
func atan(x vec.Vec) vec.Vec {
	size := x.Abs()
	steep := size.Gt(1)
	start := steep.Select(x.Like(math.Pi/2), 0)
	return plusAtan(start, steep.Select(x.Like(-1).Div(size), size)).Or(signBits(x))
}

// atan2 is within 2 ULP. It turns from the nearest axis by the arctangent of the
// smaller coordinate over the larger.
func atan2(y, x vec.Vec) vec.Vec {
	rise, run := y.Abs(), x.Abs()
	steep := rise.Gt(run)
	small, large := steep.Select(run, rise), steep.Select(rise, run)
	// 0/0 counts as 0, and Inf/Inf as 1.
	const leastPositive = vec.Bits(1)
	slope := small.Eq(math.Inf(1)).Select(large.Min(1), small.Div(large.Max(leastPositive)))
	start := steep.Select(x.Like(math.Pi/2), hasSignBit(x).Select(x.Like(math.Pi), 0))
	return plusAtan(start, steep.Select(slope.Neg(), slope).Xor(signBits(x))).Or(signBits(y))
}

// plusAtan is start + atan t, where start is 0, π/2 or π and |t| <= 1. It makes up for the rounding of start.
func plusAtan(start, t vec.Vec) vec.Vec {
	pi, square := angleFormats[t.Type].pi, t.Mul(t)
	return start.Add(t).Add(square.Mul(t).MulAdd(square.Polynomial(atanSeries[t.Type]...), start.Mul(pi[1]/pi[0])))
}
