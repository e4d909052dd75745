package generic

import (
	"math"

	"github.com/kiln/kiln/api"
)

func init() { families = append(families, addMapKernels) }

func addMapKernels(k *api.Kernels) {
	addFloatMaps[float64](k)
	addFloatMaps[float32](k)
	addIntegerMaps[int64](k)
	addIntegerMaps[int32](k)
	addIntegerMaps[int16](k)
	addIntegerMaps[int8](k)
	addIntegerMaps[uint64](k)
	addIntegerMaps[uint32](k)
	addIntegerMaps[uint16](k)
	addIntegerMaps[uint8](k)
	for _, op := range []api.Op{
		api.Maximum, api.Minimum, api.BitwiseAnd, api.BitwiseOr, api.BitwiseXor,
		api.Eq, api.Ne, api.Lt, api.Le, api.Gt, api.Ge,
	} {
		k.Map[op][api.Bool] = k.Map[op][api.U8]
	}
	k.Map[api.BitwiseNot][api.Bool] = unary(func(out, a []bool) { each(out, a, func(x bool) bool { return !x }) })
}

// pick is choose without a branch, which Go keeps where it chooses between floats.
func pick[T any](cond bool, yes, no T) T { return [2]T{no, yes}[oneIf(cond)] }

func addNumberMaps[T number](k *api.Kernels) {
	d := api.DTypeOf[T]()
	k.Map[api.Neg][d] = unary(func(out, a []T) { each(out, a, func(x T) T { return -x }) })
	k.Map[api.Relu][d] = unary(func(out, a []T) { each(out, a, func(x T) T { return max(x, 0) }) })
	k.Map[api.Add][d] = binary(func(out, a, b []T) { each2(out, a, b, func(x, y T) T { return x + y }) })
	k.Map[api.Sub][d] = binary(func(out, a, b []T) { each2(out, a, b, func(x, y T) T { return x - y }) })
	k.Map[api.Mul][d] = binary(func(out, a, b []T) { each2(out, a, b, func(x, y T) T { return x * y }) })
	k.Map[api.Maximum][d] = binary(func(out, a, b []T) { each2(out, a, b, func(x, y T) T { return max(x, y) }) })
	k.Map[api.Minimum][d] = binary(func(out, a, b []T) { each2(out, a, b, func(x, y T) T { return min(x, y) }) })
	k.Map[api.Sign][d] = unary(func(out, a []T) { each(out, a, func(x T) T { return sign(x) }) })
	k.Map[api.Clamp][d] = ternary(func(out, a, b, c []T) { each3(out, a, b, c, func(x, low, high T) T { return min(max(x, low), high) }) })
	k.Map[api.Eq][d] = binary(func(out []bool, a, b []T) { each2(out, a, b, func(x, y T) bool { return x == y }) })
	k.Map[api.Ne][d] = binary(func(out []bool, a, b []T) { each2(out, a, b, func(x, y T) bool { return x != y }) })
	k.Map[api.Lt][d] = binary(func(out []bool, a, b []T) { each2(out, a, b, func(x, y T) bool { return x < y }) })
	k.Map[api.Le][d] = binary(func(out []bool, a, b []T) { each2(out, a, b, func(x, y T) bool { return x <= y }) })
	k.Map[api.Gt][d] = binary(func(out []bool, a, b []T) { each2(out, a, b, func(x, y T) bool { return x > y }) })
	k.Map[api.Ge][d] = binary(func(out []bool, a, b []T) { each2(out, a, b, func(x, y T) bool { return x >= y }) })
}

// sign has no branch on the sign, which is hard to predict.
func sign[T number](x T) T {
	if x != x {
		return x
	}
	return T(oneIf(x > 0) - oneIf(x < 0))
}

func oneIf(cond bool) int {
	if cond {
		return 1
	}
	return 0
}

func choose[T any](cond bool, yes, no T) T {
	if cond {
		return yes
	}
	return no
}

func addFloatMaps[T float](k *api.Kernels) {
	addNumberMaps[T](k)
	d := api.DTypeOf[T]()
	k.Map[api.Div][d] = binary(func(out, a, b []T) { each2(out, a, b, func(x, y T) T { return x / y }) })
	k.Map[api.Abs][d] = unary(func(out, a []T) { each(out, a, func(x T) T { return T(math.Abs(float64(x))) }) })
	k.Map[api.IsNaN][d] = unary(func(out []bool, a []T) { each(out, a, func(x T) bool { return x != x }) })
	k.Map[api.IsInf][d] = unary(func(out []bool, a []T) {
		each(out, a, func(x T) bool { return math.Abs(float64(x)) > math.MaxFloat64 })
	})
	k.Map[api.Sqrt][d] = unary(func(out, a []T) { each(out, a, func(x T) T { return T(math.Sqrt(float64(x))) }) })
}
