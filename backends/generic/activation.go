package generic

import (
	"math"

	"github.com/kiln/kiln/api"
)

func init() {
	families = append(families, addActivations[float32], addActivations[float64], func(k *api.Kernels) {
		k.GeluTanh[api.F32], k.GeluTanh[api.F64] = inFloat64[float32](shortGeluTanh), inFloat64[float64](geluTanh)
	})
	addFunction(api.Gelu, func(x float64) float64 { return floored(x) * shortNormal(x) }, gelu)
	addFunction(api.Sigmoid, func(x float64) float64 { return 1 / (1 + shortExp(-x)) }, func(x float64) float64 { return timesSigmoid(1, x) })
	addFunction(api.Silu, func(x float64) float64 { return floored(x) / (1 + shortExp(-x)) }, func(x float64) float64 { return timesSigmoid(floored(x), x) })
	addFunction(api.LogSigmoid, func(x float64) float64 { return min(x, 0) - shortExcess(x) }, func(x float64) float64 { return min(x, 0) - softplusExcess(x) })
	addFunction(api.Softplus, func(x float64) float64 { return softplus(x, shortExcess(x)) }, func(x float64) float64 { return softplus(x, softplusExcess(x)) })
	addFunction(api.Mish, shortMish, mish)
}

func addActivations[T float](k *api.Kernels) {
	d := api.DTypeOf[T]()
	k.Map[api.LeakyRelu][d] = binary(func(out, a, b []T) { each2(out, a, b, func(x, slope T) T { return pick(x > 0, x, x*slope) }) })
	k.Map[api.Prelu][d] = k.Map[api.LeakyRelu][d]
	expm1 := choose(d == api.F32, shortExpm1, math.Expm1)
	k.Map[api.Elu][d] = binary(func(out, a, b []T) {
		each2(out, a, b, func(x, alpha T) T { return pick(x > 0, x, alpha*T(expm1(float64(min(x, 0))))) })
	})
	// The product is rounded by itself, which makes the default gate shut exactly at -3.
	k.Map[api.HardSigmoid][d] = ternary(func(out, a, b, c []T) {
		each3(out, a, b, c, func(x, alpha, beta T) T { return min(max(T(x*alpha)+beta, 0), 1) }) //nolint:unconvert // It prevents fusing.
	})
	k.Map[api.HardSwish][d] = unary(func(out, a []T) {
		each(out, a, func(x T) T { return max(x, -3) * (min(max(x+3, 0), 6) / 6) })
	})
}

// floored keeps a factor finite where its gate has shut.
func floored(x float64) float64 {
	if x < -beyondExp {
		return -beyondExp
	}
	return x
}

// timesSigmoid is x·sigmoid(gate).
func timesSigmoid(x, gate float64) float64 {
	if gate < -plainExp {
		return scaledExp(x, twofold{gate, 0})
	}
	return x / (1 + exponential(-gate))
}

// softplusExcess is what softplus adds to relu.
func softplusExcess(x float64) float64 { return math.Log1p(exponential(-math.Abs(x))) }

func shortExcess(x float64) float64 { return shortLog1p(shortExp(-math.Abs(x))) }

func softplus(x, excess float64) float64 {
	if x > api.SoftplusThreshold {
		return x
	}
	return max(x, 0) + excess
}

// mish uses tanh(log(1 + p)) = p·(p + 2) / (p·(p + 2) + 2).
func mish(x float64) float64 {
	if x > oneSided {
		return x
	}
	p := exponential(x)
	return scaledExp(floored(x), twofold{x, 0}) * ((p + 2) / (p*(p+2) + 2))
}

func shortMish(x float64) float64 {
	if x > oneSided {
		return x
	}
	p := shortExp(x)
	return floored(x) * (p * (p + 2) / (p*(p+2) + 2))
}

// geluTanh uses (1 + tanh u) / 2 = sigmoid(2u), which does not cancel.
func geluTanh(x float64) float64 { return timesSigmoid(floored(x), x*(gateLinear+gateCubic*x*x)) }

func shortGeluTanh(x float64) float64 {
	return floored(x) / (1 + shortExp(-x*(gateLinear+gateCubic*x*x)))
}

// The coefficients of 2u.
const (
	gateLinear = 2 * math.Sqrt2 / math.SqrtPi
	gateCubic  = gateLinear * 0.044715
)

// gelu is x·erfc(-x/√2) / 2, which does not cancel.
func gelu(x float64) float64 {
	const rootHalf, vanishes = 0x1.6a09e667f3bcdp-1, -40
	if !(x < -1) {
		return 0.5 * x * math.Erfc(-x*rootHalf)
	}
	// In the tail erfc falls as exp(-z²), which magnifies the rounding of z.
	x = max(x, vanishes)
	z := twofold{-x, 0}.times(twofold{rootHalf, 1/math.Sqrt2 - rootHalf})
	tail := 0.5 * x * math.Erfc(z.high)
	return tail - tail*(2*z.high*z.low)
}
