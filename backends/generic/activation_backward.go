package generic

import (
	"math"

	"github.com/kiln/kiln/api"
)

func init() {
	families = append(families, func(k *api.Kernels) {
		addActivationGradients[float32](k, math.Exp)
		// On arm64, math.Exp gives 0 for some results that are subnormal in f64.
		addActivationGradients[float64](k, exponential)
	})
}

func addActivationGradients[T float](k *api.Kernels, exp func(float64) float64) {
	d := api.DTypeOf[T]()
	chain := func(slope func(x float64) float64) api.MapKernel {
		return binary(func(grad, x T) T { return grad * T(slope(float64(x))) })
	}
	k.Map[api.ReluBackward][d] = binary(func(grad, x T) T { return choose(x <= 0, 0, grad) })
	k.Map[api.GeluBackward][d] = chain(geluSlope)
	k.GeluTanhBackward[d] = chain(geluTanhSlope)
	k.Map[api.SigmoidBackward][d] = chain(func(x float64) float64 {
		decay := exp(-math.Abs(x))
		return decay / (1 + decay*(2+decay))
	})
	k.Map[api.LogSigmoidBackward][d] = chain(func(x float64) float64 {
		decay := exp(-math.Abs(x))
		return choose(x > 0, decay, 1) / (1 + decay)
	})
}

// geluFlat is a size beyond which gelu's slope rounds to 0 or 1.
const geluFlat = 40

// geluSlope is Φ(x) + x·φ(x).
func geluSlope(x float64) float64 {
	x = min(max(x, -geluFlat), geluFlat)
	return math.Erfc(-x/math.Sqrt2)/2 + x*math.Exp(-x*x/2)/(math.Sqrt2*math.SqrtPi)
}

// geluTanhSlope works on the negative side, where nothing overflows. The slopes at x and -x add up to 1.
func geluTanhSlope(x float64) float64 {
	size := min(math.Abs(x), geluFlat)
	decay := math.Exp(-size * (gateLinear + gateCubic*size*size))
	slope := decay / (1 + decay) * (1 - size*(gateLinear+3*gateCubic*size*size)/(1+decay))
	return choose(x < 0, slope, 1-slope)
}
