package generic

import (
	"math"

	"github.com/kiln/kiln/api"
)

func init() {
	addFunction(api.Round, math.RoundToEven)
	addFunction(api.Floor, math.Floor)
	addFunction(api.Ceil, math.Ceil)
	addFunction(api.Trunc, math.Trunc)
	addFunction(api.Erf, math.Erf)
	addFunction(api.Reciprocal, func(x float64) float64 { return 1 / x })
	addFunction(api.Rsqrt, func(x float64) float64 { return 1 / math.Sqrt(x) })
	addFunctionOfTwo(api.Hypot, hypotenuse)
}

// addFunction makes f the operation's kernel for both float types.
func addFunction(op api.Op, f func(float64) float64) {
	families = append(families, func(k *api.Kernels) {
		k.Map[op][api.F64], k.Map[op][api.F32] = unary(f), inFloat64[float32](f)
	})
}

// addFunctionOfTwo is addFunction for two inputs.
func addFunctionOfTwo(op api.Op, f func(x, y float64) float64) {
	families = append(families, func(k *api.Kernels) {
		k.Map[op][api.F64] = binary(f)
		k.Map[op][api.F32] = binary(func(x, y float32) float32 { return float32(f(float64(x), float64(y))) })
	})
}

// hypotenuse scales by a power of two, which is exact. math.Hypot divides, and rounds too often.
func hypotenuse(x, y float64) float64 {
	unit := 1.0
	switch larger := max(math.Abs(x), math.Abs(y)); {
	case math.IsInf(x, 0) || math.IsInf(y, 0):
		return math.Inf(1)
	case larger > 0x1p400:
		unit, x, y = 0x1p600, x*0x1p-600, y*0x1p-600
	case larger < 0x1p-400:
		unit, x, y = 0x1p-600, x*0x1p600, y*0x1p600
	}
	return math.Sqrt(x*x+y*y) * unit
}
