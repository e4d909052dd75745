package conformance

import (
	"fmt"
	"math"

	"github.com/kiln/kiln/api"
)

// MaxULPs is the largest error of exp, log, sin and their kin, in units in the last place.
const MaxULPs = 2

func init() {
	for _, op := range []api.Op{
		api.Exp, api.Expm1, api.Log, api.Log1p, api.Log2, api.Log10, api.Rsqrt, api.Sin, api.Cos, api.Tan,
		api.Sinh, api.Cosh, api.Tanh, api.Asin, api.Acos, api.Atan, api.Asinh, api.Acosh, api.Atanh, api.Erf,
		api.Pow, api.Atan2, api.Hypot,
	} {
		bounds[op] = withinULPs(MaxULPs)
	}
	for _, op := range []api.Op{api.Gelu, api.Silu} {
		bounds[op] = bound{"4 ULP of the larger of the result and `min(abs(x), 1)`", gateBound}
	}
}

func withinULPs(count float64) bound {
	return bound{fmt.Sprint(count, " ULP"), func(_ *api.Call, _ *api.View, precision floatFormat) (allowance, error) {
		return func(_ int, want float64) float64 { return count * precision.ulp(want) }, nil
	}}
}

// gateBound is for x times a gate in [0, 1], whose error is absolute where the gate is nearly shut.
func gateBound(call *api.Call, _ *api.View, precision floatFormat) (allowance, error) {
	x := floatsOf(&call.In[0])
	return func(i int, want float64) float64 {
		return 4 * precision.ulp(max(math.Abs(want), min(math.Abs(x[i]), 1)))
	}, nil
}
