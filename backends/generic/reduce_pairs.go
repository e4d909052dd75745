package generic

import (
	"unsafe"

	"github.com/kiln/kiln/api"
)

func addSearches[T number, Position integer](k *api.Kernels, d api.DType) {
	for op, greatest := range map[api.Op]bool{api.ArgMax: true, api.ArgMin: false} {
		k.PairRows[op][d], k.PairColumns[op][d] = searchRows[T, Position](greatest), searchColumns[T, Position](greatest)
	}
}

// beats reports whether x is more extreme than best. The first NaN beats everything.
func beats[T number](x, best T, greatest bool) bool {
	return (greatest && x > best || !greatest && x < best || x != x) && best == best
}

func searchRows[T number, Position integer](greatest bool) api.PairKernel {
	return func(dst, src unsafe.Pointer, rows, cols, dstStride, srcStride int, second unsafe.Pointer) {
		for r := range rows {
			row := span[T](at[T](src, r*srcStride), cols)
			best, position := row[0], 0
			for c, x := range row {
				if beats(x, best, greatest) {
					best, position = x, c
				}
			}
			*(*T)(at[T](dst, r*dstStride)), *(*Position)(at[T](second, r*dstStride)) = best, Position(position)
		}
	}
}

func searchColumns[T number, Position integer](greatest bool) api.PairKernel {
	return func(dst, src unsafe.Pointer, rows, cols, _, srcStride int, second unsafe.Pointer) {
		best, positions := span[T](dst, cols), span[Position](second, cols)
		copy(best, span[T](src, cols))
		clear(positions)
		for r := 1; r < rows; r++ {
			for c, x := range span[T](at[T](src, r*srcStride), cols) {
				if beats(x, best[c], greatest) {
					best[c], positions[c] = x, Position(r)
				}
			}
		}
	}
}

func addVariance[T float](k *api.Kernels, d api.DType) {
	k.PairRows[api.Var][d] = func(dst, src unsafe.Pointer, rows, cols, dstStride, srcStride int, second unsafe.Pointer) {
		for r := range rows {
			sum, squares := (*T)(at[T](dst, r*dstStride)), (*T)(at[T](second, r*dstStride))
			*sum, *squares = deviations(at[T](src, r*srcStride), cols, 1, *sum)
		}
	}
	k.PairColumns[api.Var][d] = func(dst, src unsafe.Pointer, rows, cols, _, srcStride int, second unsafe.Pointer) {
		sums, squares := span[T](dst, cols), span[T](second, cols)
		for c, centre := range sums {
			sums[c], squares[c] = deviations(at[T](src, c), rows, srcStride, centre)
		}
	}
	k.Spread[d] = func(dst, a, b, c unsafe.Pointer, n int, repeat api.Repeat) bool {
		input := func(p unsafe.Pointer, which api.Repeat, i int) T {
			if repeat&which != 0 {
				i = 0
			}
			return *(*T)(at[T](p, i))
		}
		out := span[T](dst, n)
		for i := range out {
			sum := input(a, api.RepeatA, i)
			out[i] = max(input(b, api.RepeatB, i)-sum*(sum/input(c, api.RepeatC, i)), 0)
		}
		return true
	}
}

// deviations adds up, pairwise, the distances of n elements from centre, and their squares.
func deviations[T float](first unsafe.Pointer, n, stride int, centre T) (sum, squares T) {
	if n > 64 {
		sum, squares = deviations(first, n/2, stride, centre)
		restSum, restSquares := deviations(at[T](first, n/2*stride), n-n/2, stride, centre)
		return sum + restSum, squares + restSquares
	}
	for i := range n {
		deviation := *(*T)(at[T](first, i*stride)) - centre
		sum, squares = sum+deviation, squares+deviation*deviation
	}
	return sum, squares
}
