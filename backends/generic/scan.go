package generic

import (
	"unsafe"

	"github.com/kiln/kiln/api"
)

func init() {
	families = append(families, func(k *api.Kernels) {
		addCompensatedScans[float64](k, api.F64)
		addCompensatedScans[float32](k, api.F32)
	})
}

//go:noinline
func scanRows[T any](running func(dst, row []T, carry T) T) api.ScanKernel {
	return func(dst, src unsafe.Pointer, rows, cols, dstStride, srcStride int, carry, _ unsafe.Pointer) {
		carried := span[T](carry, rows)
		for r := range carried {
			carried[r] = running(span[T](at[T](dst, r*dstStride), cols), span[T](at[T](src, r*srcStride), cols), carried[r])
		}
	}
}

//go:noinline
func scanColumns[T any](combine func(dst, row []T)) api.ScanKernel {
	return func(dst, src unsafe.Pointer, rows, cols, dstStride, srcStride int, carry, _ unsafe.Pointer) {
		carried := span[T](carry, cols)
		for r := range rows {
			combine(carried, span[T](at[T](src, r*srcStride), cols))
			copy(span[T](at[T](dst, r*dstStride), cols), carried)
		}
	}
}

func runningSum[T number](dst, row []T, carry T) T {
	for c, x := range row {
		carry += x
		dst[c] = carry
	}
	return carry
}

func runningProduct[T number](dst, row []T, carry T) T {
	for c, x := range row {
		carry *= x
		dst[c] = carry
	}
	return carry
}

func runningMax[T number](dst, row []T, carry T) T {
	for c, x := range row {
		carry = max(carry, x)
		dst[c] = carry
	}
	return carry
}

func runningMin[T number](dst, row []T, carry T) T {
	for c, x := range row {
		carry = min(carry, x)
		dst[c] = carry
	}
	return carry
}

func addCompensatedScans[T float](k *api.Kernels, d api.DType) {
	// A few terms gather in lost before they join the carry.
	const group = 8
	k.ScanRows[api.Sum][d] = func(dst, src unsafe.Pointer, rows, cols, dstStride, srcStride int, carry, lost unsafe.Pointer) {
		sums, rests := span[T](carry, rows), span[T](lost, rows)
		for r, sum := range sums {
			out, rest := span[T](at[T](dst, r*dstStride), cols), rests[r]
			for c, x := range span[T](at[T](src, r*srcStride), cols) {
				rest += x
				if out[c] = sum + rest; c%group == group-1 {
					sum, rest = settle(sum, rest)
				}
			}
			sums[r], rests[r] = settle(sum, rest)
		}
	}
	k.ScanColumns[api.Sum][d] = func(dst, src unsafe.Pointer, rows, cols, dstStride, srcStride int, carry, lost unsafe.Pointer) {
		sums, rests := span[T](carry, cols), span[T](lost, cols)
		for r := range rows {
			out := span[T](at[T](dst, r*dstStride), cols)
			for c, x := range span[T](at[T](src, r*srcStride), cols) {
				sums[c], rests[c] = settle(sums[c], rests[c]+x)
				out[c] = sums[c]
			}
		}
	}
}

// settle moves as much of rest into sum as it can hold. A sum that is not finite loses nothing.
func settle[T float](sum, rest T) (total, lost T) {
	if total = sum + rest; total-total != 0 {
		return total, 0
	}
	return total, rest - (total - sum)
}
