package generic

import (
	"math"

	"github.com/kiln/kiln/api"
)

func init() {
	families = append(families, func(k *api.Kernels) {
		addActivationGradients[float32](k, shortExp, shortNormal)
		addActivationGradients[float64](k, exponential, func(x float64) float64 { return math.Erfc(-x/math.Sqrt2) / 2 })
	})
}

func addActivationGradients[T float](k *api.Kernels, exp, normal func(float64) float64) {
	d := api.DTypeOf[T]()
	k.Map[api.ReluBackward][d] = binary(func(out, a, b []T) { each2(out, a, b, func(grad, x T) T { return pick(x <= 0, 0, grad) }) })
	k.Map[api.GeluBackward][d] = chain[T](func(x float64) float64 {
		if math.Abs(x) > geluFlat {
			x = math.Copysign(geluFlat, x)
		}
		return normal(x) + x*normalPeak*exp(-x*x/2)
	})
	// This works on the negative side, where nothing overflows. The slopes at x and -x add up to 1.
	k.GeluTanhBackward[d] = chain[T](func(x float64) float64 {
		size := min(math.Abs(x), geluFlat)
		decay := exp(-size * (gateLinear + gateCubic*size*size))
		share := 1 / (1 + decay)
		slope := decay * share * (1 - size*(gateLinear+3*gateCubic*size*size)*share)
		return pick(x < 0, slope, 1-slope)
	})
	k.Map[api.SigmoidBackward][d] = chain[T](func(x float64) float64 {
		decay := exp(-math.Abs(x))
		return decay / (1 + decay*(2+decay))
	})
	k.Map[api.LogSigmoidBackward][d] = chain[T](func(x float64) float64 {
		decay := exp(-math.Abs(x))
		return pick(x > 0, decay, 1) / (1 + decay)
	})
}

// geluFlat is a size beyond which gelu's slope rounds to 0 or 1.
const geluFlat = 40

// chain makes the kernel that multiplies a gradient by a slope.
//
//go:noinline
func chain[T float](slope func(x float64) float64) api.MapKernel {
	return binary(func(out, grads, x []T) {
		// On amd64, a conversion in the same loop would make each call wait for the one before.
		var wide [stretch]float64
		each(wide[:], x, func(x T) float64 { return float64(x) })
		for i, grad := range grads {
			out[i] = grad * T(slope(wide[i]))
		}
	})
}
