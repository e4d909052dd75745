package engine

import (
	"unsafe"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/bufpool"
)

// WithFallback joins a vector kernel that leaves rare elements undone, such as
// the sine of a huge number, with a scalar one that does them. When vector
// returns false it has written NaN for those elements, and scalar redoes exactly
// the elements that are NaN. The result and the inputs are of dtype, F32 or F64.
func WithFallback(dtype api.DType, vector, scalar api.MapKernel) api.MapKernel {
	if dtype == api.F64 {
		return fallback[float64]{vector, scalar}.run
	}
	return fallback[float32]{vector, scalar}.run
}

type fallback[T float32 | float64] struct{ vector, scalar api.MapKernel }

func (f fallback[T]) run(dst, a, b, c unsafe.Pointer, n int, repeat api.Repeat) bool {
	if dst != a && dst != b && dst != c {
		return f.vector(dst, a, b, c, n, repeat) || f.redo(dst, a, b, c, n, repeat)
	}
	// The scalar kernel needs the input that the vector one would overwrite.
	buffer := bufpool.Get(n * api.DTypeOf[T]().Size())
	defer buffer.Release()
	ok := f.run(bufferStart(buffer), a, b, c, n, repeat)
	copy(unsafe.Slice((*T)(dst), n), unsafe.Slice((*T)(bufferStart(buffer)), n))
	return ok
}

func (f fallback[T]) redo(dst, a, b, c unsafe.Pointer, n int, repeat api.Repeat) bool {
	input := func(p unsafe.Pointer, which api.Repeat, i int) unsafe.Pointer {
		if p == nil || repeat&which != 0 {
			return p
		}
		return unsafe.Pointer(wordAt[T](p, i))
	}
	results := unsafe.Slice((*T)(dst), n)
	for i, y := range results {
		if y != y && !f.scalar(unsafe.Pointer(&results[i]),
			input(a, api.RepeatA, i), input(b, api.RepeatB, i), input(c, api.RepeatC, i), 1, 0) {
			return false
		}
	}
	return true
}
