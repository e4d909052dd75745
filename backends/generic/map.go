package generic

import (
	"math"
	"slices"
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
	k.Map[api.Maximum][api.Bool] = k.Map[api.Maximum][api.U8]
}

func addNumberMaps[T number](k *api.Kernels) {
	d := api.DTypeOf[T]()
	k.Map[api.Neg][d] = unary(func(x T) T { return -x })
	k.Map[api.Relu][d] = unary(func(x T) T { return max(x, 0) })
	k.Map[api.Add][d] = binary(func(x, y T) T { return x + y })
	k.Map[api.Sub][d] = binary(func(x, y T) T { return x - y })
	k.Map[api.Mul][d] = binary(func(x, y T) T { return x * y })
	k.Map[api.Maximum][d] = binary(func(x, y T) T { return max(x, y) })
}

func addIntegerMaps[T integer](k *api.Kernels) {
	addNumberMaps[T](k)
	d := api.DTypeOf[T]()
	k.Map[api.Abs][d] = unary(func(x T) T {
		if x < 0 {
			return -x
		}
		return x
	})
	k.Map[api.Div][d] = nonzeroDivisor[T](binary(func(x, y T) T { return x / y }))
}

// addFloatMaps computes functions in float64, so that a float32 is rounded once.
func addFloatMaps[T float](k *api.Kernels) {
	addNumberMaps[T](k)
	d := api.DTypeOf[T]()
	k.Map[api.Div][d] = binary(func(x, y T) T { return x / y })
	k.Map[api.Abs][d] = unary(func(x T) T { return T(math.Abs(float64(x))) })
	k.Map[api.Sqrt][d] = unary(func(x T) T { return T(math.Sqrt(float64(x))) })
	k.Map[api.Exp][d] = inFloat64[T](exponential)
	k.Map[api.Log][d] = inFloat64[T](logarithm)
	k.Map[api.Sin][d] = inFloat64[T](sine)
	k.Map[api.Cos][d] = inFloat64[T](cosine)
	k.Map[api.Gelu][d] = inFloat64[T](gelu)
	k.Map[api.Silu][d] = inFloat64[T](silu)
	k.GeluTanh[d] = inFloat64[T](geluTanh)
	k.Map[api.Tanh][d] = inFloat64[T](math.Tanh)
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

// indexMask keeps an index, or makes it 0 for an input that repeats.
func indexMask(repeats api.Repeat) int {
	if repeats != 0 {
		return 0
	}
	return -1
}

// nonzeroDivisor makes an integer division fail where Go's would panic.
func nonzeroDivisor[T integer](divide api.MapKernel) api.MapKernel {
	return func(dst, a, b, c unsafe.Pointer, n int, repeat api.Repeat) bool {
		divisors := span[T](b, (n-1)&indexMask(repeat&api.RepeatB)+1)
		return !slices.Contains(divisors, 0) && divide(dst, a, b, c, n, repeat)
	}
}
