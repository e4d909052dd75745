package generic

import (
	"unsafe"

	"github.com/kiln/kiln/api"
)

func addSearches[T number, Position integer](k *api.Kernels, d api.DType) {
	k.PairRows[api.ArgMax][d], k.PairRows[api.ArgMin][d] = searchRows[T, Position](firstGreatest), searchRows[T, Position](firstLeast)
	k.PairColumns[api.ArgMax][d] = searchColumns(func(best, row []T, positions []Position, r Position) {
		improve(best, row, positions, r, func(x, y T) bool { return x <= y })
	})
	k.PairColumns[api.ArgMin][d] = searchColumns(func(best, row []T, positions []Position, r Position) {
		improve(best, row, positions, r, func(x, y T) bool { return x >= y })
	})
}

// firstBest finds the first NaN, or else the first element that all others yield to.
func firstBest[T number](row []T, yields func(x, best T) bool) (position int) {
	best := row[0]
	for c, x := range row {
		if !yields(x, best) {
			if best, position = x, c; x != x {
				break
			}
		}
	}
	return position
}

func firstGreatest[T number](row []T) int {
	return firstBest(row, func(x, best T) bool { return x <= best })
}
func firstLeast[T number](row []T) int {
	return firstBest(row, func(x, best T) bool { return x >= best })
}

func greatest[T number](row []T) T { return row[firstGreatest(row)] }
func least[T number](row []T) T    { return row[firstLeast(row)] }

// improve is a step of [firstBest] in each column.
func improve[T number, Position integer](best, row []T, positions []Position, r Position, yields func(x, best T) bool) {
	for c, x := range row {
		if y := best[c]; !yields(x, y) && y == y {
			best[c], positions[c] = x, r
		}
	}
}

//go:noinline
func searchRows[T number, Position integer](search func(row []T) int) api.PairKernel {
	return func(dst, src unsafe.Pointer, rows, cols, dstStride, srcStride int, second unsafe.Pointer) {
		for r := range rows {
			row := rowOf[T](src, r, cols, srcStride)
			position := search(row)
			*(*T)(at[T](dst, r*dstStride)), *(*Position)(at[T](second, r*dstStride)) = row[position], Position(position)
		}
	}
}

//go:noinline
func searchColumns[T number, Position integer](step func(best, row []T, positions []Position, r Position)) api.PairKernel {
	return func(dst, src unsafe.Pointer, rows, cols, _, srcStride int, second unsafe.Pointer) {
		best, positions := span[T](dst, cols), span[Position](second, cols)
		copy(best, span[T](src, cols))
		clear(positions)
		for r := 1; r < rows; r++ {
			step(best, rowOf[T](src, r, cols, srcStride), positions, Position(r))
		}
	}
}

//go:noinline
func addVariance[T float](k *api.Kernels, d api.DType) {
	k.PairRows[api.Var][d] = func(dst, src unsafe.Pointer, rows, cols, dstStride, srcStride int, second unsafe.Pointer) {
		for r := range rows {
			sum, squares := (*T)(at[T](dst, r*dstStride)), (*T)(at[T](second, r*dstStride))
			*sum, *squares = deviations(rowOf[T](src, r, cols, srcStride), *sum)
		}
	}
	k.PairColumns[api.Var][d] = func(dst, src unsafe.Pointer, rows, cols, _, srcStride int, second unsafe.Pointer) {
		sums, squares := span[T](dst, cols), span[T](second, cols)
		const band = 64
		for c := 0; c < cols; c += band {
			var centres [band]T
			width := copy(centres[:], sums[c:])
			sum, square := sums[c:][:width], squares[c:][:width]
			clear(sum)
			clear(square)
			for r := range rows {
				for i, x := range span[T](at[T](src, r*srcStride+c), width) {
					deviation := x - centres[i]
					sum[i], square[i] = sum[i]+deviation, square[i]+deviation*deviation
				}
			}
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

// deviations adds up, pairwise, the distances of a row's elements from centre, and their squares.
func deviations[T float](row []T, centre T) (sum, squares T) {
	if half := len(row) / 2; half > 32 {
		sum, squares = deviations(row[:half], centre)
		restSum, restSquares := deviations(row[half:], centre)
		return sum + restSum, squares + restSquares
	}
	for _, x := range row {
		sum, squares = sum+(x-centre), squares+(x-centre)*(x-centre)
	}
	return sum, squares
}
