package generic

import (
	"unsafe"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/bufpool"
)

// A function that costs less than a call needs a loop of its own. It gets one
// from each, each2 or each3, which Go inlines together with the function.

func each[A, To any](out []To, a []A, f func(A) To) {
	out = out[:len(a)]
	for i, x := range a {
		out[i] = f(x)
	}
}

func each2[A, To any](out []To, a, b []A, f func(x, y A) To) {
	out, b = out[:len(a)], b[:len(a)]
	for i, x := range a {
		out[i] = f(x, b[i])
	}
}

func each3[A, T any](out []T, a []A, b, c []T, f func(x A, y, z T) T) {
	out, b, c = out[:len(a)], b[:len(a)], c[:len(a)]
	for i, x := range a {
		out[i] = f(x, b[i], c[i])
	}
}

// unary makes a kernel of a loop over one input.
//
//go:noinline
func unary[A, To any](loop func(out []To, a []A)) api.MapKernel {
	return func(dst, a, _, _ unsafe.Pointer, n int, repeat api.Repeat) bool {
		if repeat&api.RepeatA != 0 {
			loop(span[To](dst, 1), span[A](a, 1))
			return copyOrFill[To](dst, dst, nil, nil, n, repeat)
		}
		loop(span[To](dst, n), span[A](a, n))
		return true
	}
}

// binary makes a kernel of a loop over two inputs.
//
//go:noinline
func binary[A, To any](loop func(out []To, a, b []A)) api.MapKernel {
	return func(dst, a, b, _ unsafe.Pointer, n int, repeat api.Repeat) bool {
		x, y := newInput[A](a, n, repeat&api.RepeatA), newInput[A](b, n, repeat&api.RepeatB)
		for i := 0; i < n; i += stretch {
			count := min(stretch, n-i)
			loop(span[To](at[To](dst, i), count), x.part(i, count), y.part(i, count))
		}
		x.release()
		y.release()
		return true
	}
}

// ternary makes a kernel of a loop over three inputs.
//
//go:noinline
func ternary[A, T any](loop func(out []T, a []A, b, c []T)) api.MapKernel {
	return func(dst, a, b, c unsafe.Pointer, n int, repeat api.Repeat) bool {
		x, y, z := newInput[A](a, n, repeat&api.RepeatA), newInput[T](b, n, repeat&api.RepeatB), newInput[T](c, n, repeat&api.RepeatC)
		for i := 0; i < n; i += stretch {
			count := min(stretch, n-i)
			loop(span[T](at[T](dst, i), count), x.part(i, count), y.part(i, count), z.part(i, count))
		}
		x.release()
		y.release()
		z.release()
		return true
	}
}

// stretch is the most elements that a loop over several inputs gets at once.
const stretch = 512

// input is an operand of a loop. One that repeats is copied to a stretch of its own.
type input[T any] struct {
	first  unsafe.Pointer
	copies *bufpool.Buffer
}

func newInput[T any](first unsafe.Pointer, n int, repeats api.Repeat) input[T] {
	if repeats == 0 || n == 1 {
		return input[T]{first: first}
	}
	copies := bufpool.Get(stretch * int(unsafe.Sizeof(*new(T))))
	start := unsafe.Pointer(&copies.Bytes[0])
	copyOrFill[T](start, first, nil, nil, min(n, stretch), api.RepeatA)
	return input[T]{start, copies}
}

func (in input[T]) part(start, count int) []T {
	if in.copies != nil {
		start = 0
	}
	return span[T](at[T](in.first, start), count)
}

func (in input[T]) release() {
	if in.copies != nil {
		in.copies.Release()
	}
}

// inFloat64 makes a kernel that calls f for each element, so that a float32 is rounded once.
//
//go:noinline
func inFloat64[T float](f func(float64) float64) api.MapKernel {
	return unary(func(out, a []T) { each(out, a, func(x T) T { return T(f(float64(x))) }) })
}

// twoInFloat64 is inFloat64 for two inputs.
//
//go:noinline
func twoInFloat64[T float](f func(x, y float64) float64) api.MapKernel {
	return binary(func(out, a, b []T) { each2(out, a, b, func(x, y T) T { return T(f(float64(x), float64(y))) }) })
}

// indexMask keeps an index, or makes it 0 for an input that repeats.
func indexMask(repeats api.Repeat) int {
	if repeats != 0 {
		return 0
	}
	return -1
}
