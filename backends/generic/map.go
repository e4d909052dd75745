package generic

import (
	"math"
	"unsafe"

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
		api.Maximum, api.Minimum, api.Where, api.BitwiseAnd, api.BitwiseOr, api.BitwiseXor,
		api.Eq, api.Ne, api.Lt, api.Le, api.Gt, api.Ge,
	} {
		k.Map[op][api.Bool] = k.Map[op][api.U8]
	}
	k.Map[api.BitwiseNot][api.Bool] = unary(func(x bool) bool { return !x })
}

func addNumberMaps[T number](k *api.Kernels) {
	d := api.DTypeOf[T]()
	k.Map[api.Neg][d] = unary(func(x T) T { return -x })
	k.Map[api.Relu][d] = unary(func(x T) T { return max(x, 0) })
	k.Map[api.Add][d] = binary(func(x, y T) T { return x + y })
	k.Map[api.Sub][d] = binary(func(x, y T) T { return x - y })
	k.Map[api.Mul][d] = binary(func(x, y T) T { return x * y })
	k.Map[api.Maximum][d] = binary(func(x, y T) T { return max(x, y) })
	k.Map[api.Minimum][d] = binary(func(x, y T) T { return min(x, y) })
	k.Map[api.Sign][d] = unary(sign[T])
	k.Map[api.Clamp][d] = ternary(func(x, low, high T) T { return min(max(x, low), high) })
	k.Map[api.Where][d] = ternary(choose[T])
	k.Map[api.Eq][d] = binary(func(x, y T) bool { return x == y })
	k.Map[api.Ne][d] = binary(func(x, y T) bool { return x != y })
	k.Map[api.Lt][d] = binary(func(x, y T) bool { return x < y })
	k.Map[api.Le][d] = binary(func(x, y T) bool { return x <= y })
	k.Map[api.Gt][d] = binary(func(x, y T) bool { return x > y })
	k.Map[api.Ge][d] = binary(func(x, y T) bool { return x >= y })
}

func sign[T number](x T) T {
	one := T(1)
	switch {
	case x > 0:
		return one
	case x < 0:
		return -one
	case x == 0:
		return 0
	}
	return x
}

func choose[T any](cond bool, yes, no T) T {
	if cond {
		return yes
	}
	return no
}

// addFloatMaps computes functions in float64, so that a float32 is rounded once.
func addFloatMaps[T float](k *api.Kernels) {
	addNumberMaps[T](k)
	d := api.DTypeOf[T]()
	k.Map[api.Div][d] = binary(func(x, y T) T { return x / y })
	k.Map[api.Abs][d] = unary(func(x T) T { return T(math.Abs(float64(x))) })
	k.Map[api.IsNaN][d] = unary(func(x T) bool { return math.IsNaN(float64(x)) })
	k.Map[api.IsInf][d] = unary(func(x T) bool { return math.IsInf(float64(x), 0) })
	k.Map[api.Sqrt][d] = unary(func(x T) T { return T(math.Sqrt(float64(x))) })
}

func inFloat64[T float](f func(float64) float64) api.MapKernel {
	return unary(func(x T) T { return T(f(float64(x))) })
}

// unary makes a kernel of a function of one element.
func unary[From, To any](f func(From) To) api.MapKernel {
	return func(dst, a, _, _ unsafe.Pointer, n int, repeat api.Repeat) bool {
		out := span[To](dst, n)
		if repeat&api.RepeatA != 0 {
			y := f(*(*From)(a))
			for i := range out {
				out[i] = y
			}
			return true
		}
		for i, x := range span[From](a, n) {
			out[i] = f(x)
		}
		return true
	}
}

// binary makes a kernel of a function of two elements.
func binary[From, To any](f func(x, y From) To) api.MapKernel {
	return func(dst, a, b, _ unsafe.Pointer, n int, repeat api.Repeat) bool {
		out := span[To](dst, n)
		maskA, maskB := indexMask(repeat&api.RepeatA), indexMask(repeat&api.RepeatB)
		for i := range out {
			out[i] = f(*(*From)(at[From](a, i&maskA)), *(*From)(at[From](b, i&maskB)))
		}
		return true
	}
}

// ternary makes a kernel of a function of three elements.
func ternary[First, T any](f func(x First, y, z T) T) api.MapKernel {
	return func(dst, a, b, c unsafe.Pointer, n int, repeat api.Repeat) bool {
		out := span[T](dst, n)
		maskA, maskB, maskC := indexMask(repeat&api.RepeatA), indexMask(repeat&api.RepeatB), indexMask(repeat&api.RepeatC)
		for i := range out {
			out[i] = f(*(*First)(at[First](a, i&maskA)), *(*T)(at[T](b, i&maskB)), *(*T)(at[T](c, i&maskC)))
		}
		return true
	}
}

// indexMask keeps an index, or makes it 0 for an input that repeats.
func indexMask(repeats api.Repeat) int {
	if repeats != 0 {
		return 0
	}
	return -1
}
