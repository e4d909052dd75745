package generic

import (
	"unsafe"

	"github.com/kiln/kiln/api"
)

func init() { families = append(families, addCopyKernels) }

// addCopyKernels fills the entries that only move bits, and so go by a dtype's size.
func addCopyKernels(k *api.Kernels) {
	addCopies[uint8](k)
	addCopies[uint16](k)
	addCopies[uint32](k)
	addCopies[uint64](k)
}

func addCopies[T integer](k *api.Kernels) {
	where := ternary(func(out []T, a []bool, b, c []T) {
		each3(out, a, b, c, func(cond bool, yes, no T) T { return choose(cond, yes, no) })
	})
	for d := range api.AllDTypes.All() {
		if d.Size() == api.DTypeOf[T]().Size() {
			k.Cast[d][d] = copyOrFill[T]
			if !api.Halves.Has(d) { // The engine moves those as integers.
				k.Map[api.Where][d] = where
			}
			k.CopyRows[d] = copyRows[T]
			k.FillRows[d] = fillRows[T]
			k.Transpose[d] = api.BlockedKernel{Rows: 4, Cols: 1, Run: transpose[T]}
		}
	}
}

func copyOrFill[T any](dst, a, _, _ unsafe.Pointer, n int, repeat api.Repeat) bool {
	out := span[T](dst, n)
	if repeat&api.RepeatA == 0 {
		copy(out, span[T](a, n))
		return true
	}
	// Past a short start, doubling what is there runs at the speed of memmove.
	x, start := *(*T)(a), min(n, 32)
	for i := range start {
		out[i] = x
	}
	for done := start; done < n; done *= 2 {
		copy(out[done:], out[:done])
	}
	return true
}

func copyRows[T any](dst, src unsafe.Pointer, rows, cols, dstStride, srcStride int) {
	for r := range rows {
		copy(span[T](at[T](dst, r*dstStride), cols), span[T](at[T](src, r*srcStride), cols))
	}
}

func fillRows[T any](dst, src unsafe.Pointer, rows, cols, dstStride, srcStride int) {
	for r := range rows {
		copyOrFill[T](at[T](dst, r*dstStride), at[T](src, r*srcStride), nil, nil, cols, api.RepeatA)
	}
}

// transpose takes four rows at a time, so that its stores are neighbours. The
// last four overlap those before.
func transpose[T any](dst, src unsafe.Pointer, rows, cols, dstStride, srcStride int) {
	row := func(r int) []T { return span[T](at[T](src, r*srcStride), cols) }
	for r := 0; r < rows; r += 4 {
		r = min(r, rows-4)
		w, x, y, z := row(r), row(r+1), row(r+2), row(r+3)
		for c := range w {
			out := (*[4]T)(at[T](dst, c*dstStride+r))
			out[0], out[1], out[2], out[3] = w[c], x[c], y[c], z[c]
		}
	}
}
