package generic

import (
	"math"

	"github.com/kiln/kiln/api"
)

func init() {
	families = append(families, addCheapFunctions[float32], addCheapFunctions[float64])
	addFunction(api.Erf, shortErf, math.Erf)
	addFunctionOfTwo(api.Hypot, hypotenuse, hypotenuse)
}

func addCheapFunctions[T float](k *api.Kernels) {
	d := api.DTypeOf[T]()
	k.Map[api.Round][d] = unary(func(out, a []T) { each(out, a, func(x T) T { return T(math.RoundToEven(float64(x))) }) })
	k.Map[api.Floor][d] = unary(func(out, a []T) { each(out, a, func(x T) T { return T(math.Floor(float64(x))) }) })
	k.Map[api.Ceil][d] = unary(func(out, a []T) { each(out, a, func(x T) T { return T(math.Ceil(float64(x))) }) })
	k.Map[api.Trunc][d] = unary(func(out, a []T) { each(out, a, func(x T) T { return T(math.Trunc(float64(x))) }) })
	k.Map[api.Reciprocal][d] = unary(func(out, a []T) { each(out, a, func(x T) T { return 1 / x }) })
	k.Map[api.Rsqrt][d] = unary(func(out, a []T) { each(out, a, func(x T) T { return T(1 / math.Sqrt(float64(x))) }) })
}

// addFunction gives the operation its kernels for f32 and f64.
func addFunction(op api.Op, short, long func(float64) float64) {
	families = append(families, func(k *api.Kernels) {
		k.Map[op][api.F32], k.Map[op][api.F64] = inFloat64[float32](short), inFloat64[float64](long)
	})
}

// addFunctionOfTwo is addFunction for two inputs.
func addFunctionOfTwo(op api.Op, short, long func(x, y float64) float64) {
	families = append(families, func(k *api.Kernels) {
		k.Map[op][api.F32], k.Map[op][api.F64] = twoInFloat64[float32](short), twoInFloat64[float64](long)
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
