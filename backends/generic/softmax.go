package generic

import (
	"math"
	"unsafe"

	"github.com/kiln/kiln/api"
)

func init() {
	families = append(families, addSoftmaxKernels[float32], addSoftmaxKernels[float64])
}

func addSoftmaxKernels[T float](k *api.Kernels) {
	d := api.DTypeOf[T]()
	// The reductions are in place, as their file's name sorts before this one's.
	k.PeakRows[d], k.PeakColumns[d] = k.ReduceRows[api.Amax][d], k.ReduceColumns[api.Amax][d]
	k.ExpColumns[d], k.ExpRows[d] = expLines[T](perColumn), expLines[T](perRow)
	k.ScaleColumns[d], k.ScaleRows[d] = scaleLines[T](perColumn), scaleLines[T](perRow)
	k.LowerColumns[d], k.LowerRows[d] = lowerLines[T](perColumn), lowerLines[T](perRow)
	k.DotColumns[d], k.DotRows[d] = dotLines[T](perColumn), dotLines[T](perRow)
	k.WeighColumns[d], k.WeighRows[d] = weighLines[T](perColumn), weighLines[T](perRow)
}

// lineIndex says whether a kernel's vectors hold an element for each row or for each column.
type lineIndex struct{ row, col int }

var perRow, perColumn = lineIndex{row: 1}, lineIndex{col: 1}

// of is the index in such a vector that goes with row r and column c.
func (l lineIndex) of(r, c int) int { return r*l.row + c*l.col }

// count is the length of such a vector.
func (l lineIndex) count(rows, cols int) int { return l.of(rows, cols) }

func rowOf[T any](block unsafe.Pointer, r, cols, stride int) []T {
	return span[T](at[T](block, r*stride), cols)
}

func expLines[T float](line lineIndex) api.ColumnKernel {
	return func(dst, src unsafe.Pointer, rows, cols, dstStride, srcStride int, a, b unsafe.Pointer) {
		peaks, sums := span[T](a, line.count(rows, cols)), span[T](b, line.count(rows, cols))
		for r := range rows {
			out := rowOf[T](dst, r, cols, dstStride)
			for c, x := range rowOf[T](src, r, cols, srcStride) {
				out[c] = T(math.Exp(float64(x) - float64(peaks[line.of(r, c)])))
			}
			addToLines(line, sums, r, cols, func(c int) T { return out[c] })
		}
	}
}

// addToLines adds each term of row r to the sum of its line. A row's own sum can be long, so it runs in f64.
func addToLines[T float](line lineIndex, sums []T, r, cols int, term func(c int) T) {
	if line == perColumn {
		for c := range cols {
			sums[c] += term(c)
		}
		return
	}
	var sum float64
	for c := range cols {
		sum += float64(term(c))
	}
	sums[r] += T(sum)
}

func scaleLines[T float](line lineIndex) api.ColumnKernel {
	return func(dst, src unsafe.Pointer, rows, cols, dstStride, srcStride int, a, _ unsafe.Pointer) {
		scales := span[T](a, line.count(rows, cols))
		for r := range rows {
			out := rowOf[T](dst, r, cols, dstStride)
			for c, x := range rowOf[T](src, r, cols, srcStride) {
				out[c] = x * scales[line.of(r, c)]
			}
		}
	}
}

func lowerLines[T float](line lineIndex) api.ColumnKernel {
	return func(dst, src unsafe.Pointer, rows, cols, dstStride, srcStride int, a, b unsafe.Pointer) {
		first, second := span[T](a, line.count(rows, cols)), span[T](b, line.count(rows, cols))
		for r := range rows {
			out := rowOf[T](dst, r, cols, dstStride)
			for c, x := range rowOf[T](src, r, cols, srcStride) {
				out[c] = x - first[line.of(r, c)] - second[line.of(r, c)]
			}
		}
	}
}

func dotLines[T float](line lineIndex) api.ColumnKernel {
	return func(dst, src unsafe.Pointer, rows, cols, dstStride, srcStride int, _, b unsafe.Pointer) {
		sums := span[T](b, line.count(rows, cols))
		clear(sums)
		for r := range rows {
			x, y := rowOf[T](dst, r, cols, dstStride), rowOf[T](src, r, cols, srcStride)
			addToLines(line, sums, r, cols, func(c int) T { return x[c] * y[c] })
		}
	}
}

func weighLines[T float](line lineIndex) api.ColumnKernel {
	return func(dst, src unsafe.Pointer, rows, cols, dstStride, srcStride int, a, _ unsafe.Pointer) {
		centres := span[T](a, line.count(rows, cols))
		for r := range rows {
			out := rowOf[T](dst, r, cols, dstStride)
			for c, x := range rowOf[T](src, r, cols, srcStride) {
				out[c] *= x - centres[line.of(r, c)]
			}
		}
	}
}
