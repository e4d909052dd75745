package kernels

import (
	"math"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

func init() {
	Families["activation"] = func(s *Family) {
		s.longChains()
		for t := range wideFloats.All() {
			leaky := mapBody(t, []api.DType{t, t}, func(_ vec.Step, x []vec.Vec) vec.Vec {
				return x[0].Gt(0).Select(x[0], x[0].Mul(x[1]))
			})
			s.add("leakyRelu", t, mapSignature, leaky, entry("Map[api.LeakyRelu][%s]", t), entry("Map[api.Prelu][%s]", t))
			s.add("geluTanh", t, mapSignature, unaryBody(t, t, geluTanh), entry("GeluTanh[%s]", t))
		}
		s.binary("Elu", wideFloats, func(x, alpha vec.Vec) vec.Vec { return x.Gt(0).Select(x, expm1(x).Mul(alpha)) })
		s.mapOp("HardSigmoid", wideFloats, 3, func(x []vec.Vec) vec.Vec { return x[0].Mul(x[1]).Add(x[2]).Max(0).Min(1) })
		s.unary("HardSwish", wideFloats, func(x vec.Vec) vec.Vec {
			x = x.Max(-3)
			return x.Add(3).Min(6).Mul(1.0 / 6).Mul(x)
		})
		s.unary("Gelu", wideFloats, gelu)
		s.unary("Sigmoid", wideFloats, sigmoid)
		s.unary("Silu", wideFloats, func(x vec.Vec) vec.Vec { return timesSigmoid(x, x) })
		s.unary("LogSigmoid", wideFloats, func(x vec.Vec) vec.Vec { return x.Min(0).Sub(softplusExcess(x)) })
		s.unary("Softplus", wideFloats, func(x vec.Vec) vec.Vec {
			return x.Gt(api.SoftplusThreshold).Select(x, x.Max(0).Add(softplusExcess(x)))
		})
		s.unary("Mish", wideFloats, mish)
	}
}

// The tail of an activation is an exponential times a factor that can be large. So
// the exponential is lifted clear of the subnormal numbers, and the product is lowered.
var lifts = map[api.DType]struct {
	// Below floor even x·exp(x) rounds to 0.
	floor    float64
	exponent int
	lower    float64
}{api.F32: {-112, 48, 0x1p-48}, api.F64: {-760, 96, 0x1p-96}}

func liftedExp(x vec.Vec) vec.Vec {
	return expTimesPower(x.Max(lifts[x.Type].floor), lifts[x.Type].exponent)
}

// liftedDecay is exp(-|x|), lifted.
func liftedDecay(x vec.Vec) vec.Vec { return liftedExp(x.Or(vec.SignBit(x.Type))) }

// sigmoid is 1 / (1 + exp(-x)), with both sides lowered so that the exponential cannot overflow.
func sigmoid(x vec.Vec) vec.Vec {
	const saturated = 40
	lift := lifts[x.Type]
	minus := x.Max(lift.floor).Min(saturated).Neg()
	n, power := nearestPower(minus, math.Log2E, -lift.exponent)
	return x.Like(lift.lower).Div(expOfRemainder(minus, n).MulAdd(power, lift.lower))
}

// timesSigmoid is x·sigmoid(gate), for a gate of x's sign and at least its size.
func timesSigmoid(x, gate vec.Vec) vec.Vec {
	lift, decay := lifts[x.Type], liftedDecay(gate)
	return x.Lt(0).Select(x.Max(lift.floor).Mul(decay).Mul(lift.lower), x).Div(decay.MulAdd(lift.lower, 1))
}

// wideAtanhTail is [atanhTail] for |s| <= 1/3, within 4.6e-9 and 1.3e-18.
var wideAtanhTail = fitted{
	api.F32: {0.6666641, 0.40021735, 0.2799863, 0.280267},
	api.F64: {
		0.6666666666666631, 0.40000000000156144, 0.28571428547969757, 0.22222223963464677, 0.1818174412207932,
		0.15386556105706942, 0.1330101973030982, 0.12105746852760522, 0.08341491207671177, 0.17016146211303762,
	},
}

// softplusExcess is log(1 + exp(-|x|)), by which softplus exceeds relu.
func softplusExcess(x vec.Vec) vec.Vec {
	decay := liftedDecay(x).Mul(lifts[x.Type].lower)
	s, rest := logShortfall(decay, wideAtanhTail)
	return s.NegMulAdd(rest, decay)
}

// mish uses tanh(log(1 + e)) = t / (t + 2), where t = e·(e + 2).
func mish(x vec.Vec) vec.Vec {
	const saturated = 20
	lift := lifts[x.Type]
	e := liftedExp(x.Min(saturated))
	t := e.Mul(e.MulAdd(lift.lower, 2))
	return x.Gt(saturated).Select(x, t.Div(t.MulAdd(lift.lower, 2)).Mul(x.Max(lift.floor)).Mul(lift.lower))
}

// geluTanh uses (1 + tanh u) / 2 = sigmoid(2u), which does not cancel.
func geluTanh(x vec.Vec) vec.Vec {
	return timesSigmoid(x, x.Mul(x.Mul(x).Polynomial(gateLinear, gateCubic)))
}

// The coefficients of 2u.
const (
	gateLinear = 2 * math.Sqrt2 / math.SqrtPi
	gateCubic  = gateLinear * 0.044715
)

// The quotient of these is Q(x)·exp(x²/2), where Q is the normal distribution's upper
// tail, for as long as that is not 0. Its relative error is 1.5e-8 for f32 and 7.2e-17 for f64.
var (
	normalTailAbove = fitted{
		api.F32: {0.5, 0.43853974, 0.18337956, 0.040671088, 0.0041186768},
		api.F64: {
			0.5, 0.774569312745707, 0.5935977743686404, 0.28900759229361545, 0.09755127652582143, 0.023576459303947705,
			0.004079375512472671, 0.0004889504764568546, 3.7117610376355474e-5, 1.3794198928037818e-6,
		},
	}
	normalTailBelow = fitted{
		api.F32: {1, 1.6749643, 1.2031834, 0.46984205, 0.101953514, 0.010323878},
		api.F64: {
			1, 2.3470231862942725, 2.5598491129280867, 1.7129291968944818, 0.7811156112919543, 0.254564174011907,
			0.06031612164124348, 0.010318518042712528, 0.0012290747822892676, 9.304005165394008e-5, 3.4576929059009114e-6,
		},
	}
)

// gelu is max(x, 0) - |x|·Q(|x|).
func gelu(x vec.Vec) vec.Vec {
	size, power, bell, ratio := normalTail(x)
	return size.Mul(power).Mul(bell).Mul(ratio).NegMulAdd(lifts[x.Type].lower, x.Max(0))
}

// normalTail returns |x|, clamped, and three factors of Q(|x|). The first two make exp(-x²/2), lifted.
func normalTail(x vec.Vec) (size, power, bell, ratio vec.Vec) {
	lift, log := lifts[x.Type], ln2[x.Type]
	size = x.Abs().Min(math.Sqrt(-2 * lift.floor))
	half := size.Mul(-0.5)
	n, power := nearestPower(half.Mul(size), math.Log2E, lift.exponent)
	// The square is not rounded until most of it has cancelled.
	bell = expNearZero(n.NegMulAdd(log.low, half.MulAdd(size, n.Mul(-log.high))))
	return size, power, bell, normalTailAbove.at(size).Div(normalTailBelow.at(size))
}
