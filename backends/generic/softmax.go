package generic

import (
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
	k.ExpColumns[d], k.ExpRows[d] = expColumns[T], expRows[T]
	k.ScaleColumns[d], k.ScaleRows[d] = scaleLines[T](perColumn), scaleLines[T](perRow)
	k.LowerColumns[d], k.LowerRows[d] = lowerLines[T](perColumn), lowerLines[T](perRow)
	k.DotColumns[d], k.DotRows[d] = dotColumns[T], dotRows[T]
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

// expIn is as precise as T needs.
func expIn[T float](x T) T {
	if unsafe.Sizeof(x) == 4 {
		return T(shortExp(float64(x)))
	}
	return T(exponential(float64(x)))
}

// expRow sets out to exp(in - peak), and returns its sum.
func expRow[T float](out, in []T, peak T) T {
	for c, x := range in {
		out[c] = expIn(x - peak)
	}
	return pairwiseSum(out)
}

func expRows[T float](dst, src unsafe.Pointer, rows, cols, dstStride, srcStride int, a, b unsafe.Pointer) {
	sums := span[T](b, rows)
	for r, peak := range span[T](a, rows) {
		sums[r] += expRow(rowOf[T](dst, r, cols, dstStride), rowOf[T](src, r, cols, srcStride), peak)
	}
}

func expColumns[T float](dst, src unsafe.Pointer, rows, cols, dstStride, srcStride int, a, b unsafe.Pointer) {
	peaks := span[T](a, cols)
	for r := range rows {
		out := rowOf[T](dst, r, cols, dstStride)
		for c, x := range rowOf[T](src, r, cols, srcStride) {
			out[c] = expIn(x - peaks[c])
		}
		addInto(span[T](b, cols), out)
	}
}

//go:noinline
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

//go:noinline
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

// dotRows adds up short dot products in f64, since a row can be long.
func dotRows[T float](dst, src unsafe.Pointer, rows, cols, dstStride, srcStride int, _, b unsafe.Pointer) {
	const piece = 64
	for r := range rows {
		var sum float64
		for c := 0; c < cols; c += piece {
			sum += float64(dot(span[T](at[T](dst, r*dstStride+c), min(piece, cols-c)), at[T](src, r*srcStride+c)))
		}
		*(*T)(at[T](b, r)) = T(sum)
	}
}

func dotColumns[T float](dst, src unsafe.Pointer, rows, cols, dstStride, srcStride int, _, b unsafe.Pointer) {
	sums := span[T](b, cols)
	clear(sums)
	for r := range rows {
		y := rowOf[T](src, r, cols, srcStride)
		for c, x := range rowOf[T](dst, r, cols, dstStride) {
			sums[c] += x * y[c]
		}
	}
}

//go:noinline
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
