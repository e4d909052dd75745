package kernels

import (
	"math"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

func init() {
	Families["slopes"] = func(s *Family) {
		s.longChains()
		chain := func(op string, slope func(x vec.Vec) vec.Vec) {
			s.binary(op, wideFloats, func(grad, x vec.Vec) vec.Vec { return slope(x).Mul(grad) })
		}
		s.binary("ReluBackward", wideFloats, func(grad, x vec.Vec) vec.Vec { return x.Le(0).Select(x.Like(0), grad) })
		chain("GeluBackward", geluSlope)
		chain("SigmoidBackward", func(x vec.Vec) vec.Vec {
			decay := liftedDecay(x).Mul(lifts[x.Type].lower)
			return decay.Div(decay.Add(2).MulAdd(decay, 1))
		})
		chain("LogSigmoidBackward", func(x vec.Vec) vec.Vec { return sigmoid(x.Neg()) })
		for t := range wideFloats.All() {
			body := mapBody(t, []api.DType{t, t}, func(_ vec.Step, x []vec.Vec) vec.Vec { return geluTanhSlope(x[1]).Mul(x[0]) })
			s.add("geluTanhBackward", t, mapSignature, body, entry("GeluTanhBackward[%s]", t))
		}
	}
}

// mirrored turns a gelu's slope at -|x| into that at x. The slopes at x and -x add up to 1.
func mirrored(x, slope vec.Vec) vec.Vec { return x.Lt(0).Select(slope, x.Like(1).Sub(slope)) }

// geluSlope is Φ(x) + x·φ(x).
func geluSlope(x vec.Vec) vec.Vec {
	size, power, bell, ratio := normalTail(x)
	return mirrored(x, size.NegMulAdd(1/(math.Sqrt2*math.SqrtPi), ratio).Mul(power.Mul(bell)).Mul(lifts[x.Type].lower))
}

// geluTanhSlope is the derivative of x·sigmoid(2u).
func geluTanhSlope(x vec.Vec) vec.Vec {
	const flat = 40
	size := x.Abs().Min(flat)
	square := size.Mul(size)
	decay := liftedExp(size.Mul(square.Polynomial(-gateLinear, -gateCubic))).Mul(lifts[x.Type].lower)
	share := x.Like(1).Div(decay.Add(1))
	return mirrored(x, size.Mul(square.Polynomial(gateLinear, 3*gateCubic)).NegMulAdd(share, 1).Mul(share).Mul(decay))
}
