package conformance

import (
	"fmt"
	"math"

	"github.com/kiln/kiln/api"
)

// maxULPs is the largest error of exp, log, sin and their kin, in units in the last place.
const maxULPs = 2

func init() {
	for _, op := range []api.Op{
		api.Exp, api.Expm1, api.Log, api.Log1p, api.Log2, api.Log10, api.Rsqrt, api.Sin, api.Cos, api.Tan,
		api.Sinh, api.Cosh, api.Tanh, api.Asin, api.Acos, api.Atan, api.Asinh, api.Acosh, api.Atanh, api.Erf,
		api.Pow, api.Atan2, api.Hypot,
	} {
		bounds[op] = withinULPs(maxULPs)
	}
	for _, op := range []api.Op{api.Elu, api.Sigmoid, api.LogSigmoid, api.Silu, api.HardSwish, api.Softplus} {
		bounds[op] = withinULPs(4)
	}
	bounds[api.LeakyRelu] = withinULPs(2) // The slope is rounded too.
	bounds[api.Mish] = withinULPs(6)
	bounds[api.HardSigmoid] = bound{"2 ULP of `1 + abs(beta)`", hardSigmoidBound}
	bounds[api.Gelu] = bound{
		"8 ULP, or the smallest normal number if that is more. With `tanh`, a negative `x` adds `abs(x)^3` ULP", geluBound,
	}
}

func withinULPs(count float64) bound {
	return bound{fmt.Sprint(count, " ULP"), func(_ *api.Call, _ *api.View, precision floatFormat) (allowance, error) {
		return func(_ int, want float64) float64 { return count * precision.ulp(want) }, nil
	}}
}

// hardSigmoidBound is absolute, since the sum cancels where the gate shuts.
func hardSigmoidBound(call *api.Call, _ *api.View, precision floatFormat) (allowance, error) {
	allowed := 2 * precision.ulp(1+math.Abs(call.Attrs.Float(api.AttrBeta)))
	return func(int, float64) float64 { return allowed }, nil
}

// geluBound allows for the approximation's cubic, whose rounding the exponential magnifies in the tail.
func geluBound(call *api.Call, _ *api.View, precision floatFormat) (allowance, error) {
	const vanishes = 40
	x, cubic := floatsOf(&call.In[0]), call.Attrs.Text(api.AttrApproximate) == api.ApproximateTanh
	smallestNormal := precision.ulp(0) / precision.epsilon()
	return func(i int, want float64) float64 {
		count := 8.0
		if cubic && x[i] < 0 {
			count += math.Pow(min(-x[i], vanishes), 3)
		}
		return max(count*precision.ulp(want), smallestNormal)
	}, nil
}
