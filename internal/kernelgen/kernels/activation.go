package kernels

import (
	"math"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

func init() {
	Families["activation"] = func(s *Family) {
		s.unary("Gelu", api.DTypesOf(api.F32), gelu32)
		s.unary("Silu", wideFloats, func(x vec.Vec) vec.Vec { return timesSigmoid(x, x) })
		for t := range wideFloats.All() {
			s.add("geluTanh", t, mapSignature, unaryBody(t, t, geluTanh), entry("GeluTanh[%s]", t))
		}
	}
}

// timesSigmoid is x / (1 + exp(-gate)).
func timesSigmoid(x, gate vec.Vec) vec.Vec { return x.Div(exp(gate.Neg()).Add(1)) }

// geluTanh uses (1 + tanh u) / 2 = sigmoid(2u), which does not cancel.
func geluTanh(x vec.Vec) vec.Vec {
	const slope = 2 * math.Sqrt2 / math.SqrtPi
	return timesSigmoid(x, x.Mul(x.Mul(x).Polynomial(slope, slope*0.044715)))
}

// gelu32 is max(x, 0) - |x|·Q(|x|), where Q is the normal distribution's upper
// tail. log2 Q is smooth, so one polynomial covers it with no branch or division.
// The minimax fit leaves an absolute error of 1.1e-7 in max(|x|, 1)·Q.
func gelu32(x vec.Vec) vec.Vec {
	const vanishes = 14 // Q is 0 in f32 from here on.
	size := x.Min(vanishes).Abs()
	log2Tail := size.Min(vanishes).Polynomial(-1,
		-1.15111535, -0.459103067, -0.0528432008, 0.00757764816, -0.000524533065,
		-3.32824165e-5, 9.74985495e-6, -7.02500033e-7, 1.72432661e-8).Max(-127)
	shifted := log2Tail.Add(roundingShift(api.F32))
	// A minimax fit of 2^r for |r| <= 1/2, within 9.2e-8.
	tail := log2Tail.Sub(shifted.Sub(roundingShift(api.F32))).
		Polynomial(1, 0.693146979, 0.240222424, 0.055507323, 0.00967149956, 0.00132651166).Mul(powerOfTwo(shifted))
	return size.NegMulAdd(tail, x.Max(0))
}
