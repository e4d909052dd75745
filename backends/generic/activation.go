package generic

import (
	"math"

	"github.com/kiln/kiln/api"
)

func init() {
	families = append(families, func(k *api.Kernels) {
		addActivations[float32](k, func(factor, x float64) float64 { return factor * math.Exp(x) })
		addActivations[float64](k, func(factor, x float64) float64 { return scaledExp(factor, twofold{x, 0}) })
	})
}

// timesExp is factor·exp(x), as precisely as a dtype needs. The activations are its methods.
type timesExp func(factor, x float64) float64

func addActivations[T float](k *api.Kernels, e timesExp) {
	d := api.DTypeOf[T]()
	k.Map[api.LeakyRelu][d] = binary(func(x, slope T) T {
		if x > 0 {
			return x
		}
		return x * slope
	})
	k.Map[api.Prelu][d] = k.Map[api.LeakyRelu][d]
	k.Map[api.Elu][d] = binary(func(x, alpha T) T {
		if x > 0 {
			return x
		}
		return alpha * T(math.Expm1(float64(x)))
	})
	// The product is rounded by itself, which makes the default gate shut exactly at -3.
	k.Map[api.HardSigmoid][d] = ternary(func(x, alpha, beta T) T { return min(max(T(x*alpha)+beta, 0), 1) }) //nolint:unconvert // It prevents fusing.
	k.Map[api.HardSwish][d] = inFloat64[T](func(x float64) float64 { return max(x, -3) * (min(max(x+3, 0), 6) / 6) })
	k.Map[api.Gelu][d] = inFloat64[T](gelu)
	k.GeluTanh[d] = inFloat64[T](e.geluTanh)
	k.Map[api.Sigmoid][d] = inFloat64[T](func(x float64) float64 { return e.timesSigmoid(1, x) })
	k.Map[api.Silu][d] = inFloat64[T](func(x float64) float64 { return e.timesSigmoid(max(x, -beyondExp), x) })
	k.Map[api.LogSigmoid][d] = inFloat64[T](func(x float64) float64 { return min(x, 0) - e.softplusExcess(x) })
	k.Map[api.Softplus][d] = inFloat64[T](e.softplus)
	k.Map[api.Mish][d] = inFloat64[T](e.mish)
}

// timesSigmoid is x·sigmoid(gate).
func (e timesExp) timesSigmoid(x, gate float64) float64 {
	if gate < 0 {
		return e(x, gate) / (1 + e(1, gate))
	}
	return x / (1 + e(1, -gate))
}

// softplusExcess is what softplus adds to relu.
func (e timesExp) softplusExcess(x float64) float64 { return math.Log1p(e(1, -math.Abs(x))) }

func (e timesExp) softplus(x float64) float64 {
	if x > api.SoftplusThreshold {
		return x
	}
	return max(x, 0) + e.softplusExcess(x)
}

// mish uses tanh(log(1 + p)) = p·(p + 2) / (p·(p + 2) + 2).
func (e timesExp) mish(x float64) float64 {
	if x > oneSided {
		return x
	}
	p := e(1, x)
	return e(max(x, -beyondExp), x) * ((p + 2) / (p*(p+2) + 2))
}

// geluTanh uses (1 + tanh u) / 2 = sigmoid(2u), which does not cancel.
func (e timesExp) geluTanh(x float64) float64 {
	return e.timesSigmoid(max(x, -beyondExp), x*(gateLinear+gateCubic*x*x))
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
