package generic

import (
	"unsafe"

	"github.com/kiln/kiln/api"
)

func init() { families = append(families, addReduceKernels) }

func addReduceKernels(k *api.Kernels) {
	addReductions[float64, uint64](k, api.F64)
	addReductions[float32, uint32](k, api.F32)
	addReductions[int64, uint64](k, api.I64)
	addReductions[int32, uint32](k, api.I32)
	addReductions[int16, uint16](k, api.I16)
	addReductions[int8, uint8](k, api.I8)
	addReductions[uint64, uint64](k, api.U64)
	addReductions[uint32, uint32](k, api.U32)
	addReductions[uint16, uint16](k, api.U16)
	addReductions[uint8, uint8](k, api.U8)
	addReductions[uint8, uint8](k, api.Bool)
	addVariance[float64](k, api.F64)
	addVariance[float32](k, api.F32)
}

func addReductions[T number, Position integer](k *api.Kernels, d api.DType) {
	add := func(op api.Op, reduce func([]T) T, combine func(dst, row []T), running func(dst, row []T, carry T) T) {
		k.ReduceRows[op][d], k.ReduceColumns[op][d] = reduceRows(reduce), reduceColumns(combine)
		k.ScanRows[op][d], k.ScanColumns[op][d] = scanRows(running), scanColumns(combine)
	}
	if api.SumDType(d) == d {
		add(api.Sum, pairwiseSum, addInto, runningSum)
		add(api.Prod, productOf, mulInto, runningProduct)
	}
	add(api.Amax, greatest, maxInto, runningMax)
	add(api.Amin, least, minInto, runningMin)
	addSearches[T, Position](k, d)
}

//go:noinline
func reduceRows[T any](reduce func([]T) T) api.BlockKernel {
	return func(dst, src unsafe.Pointer, rows, cols, dstStride, srcStride int) {
		for r := range rows {
			*(*T)(at[T](dst, r*dstStride)) = reduce(span[T](at[T](src, r*srcStride), cols))
		}
	}
}

//go:noinline
func reduceColumns[T any](combine func(dst, row []T)) api.BlockKernel {
	return func(dst, src unsafe.Pointer, rows, cols, _, srcStride int) {
		out := span[T](dst, cols)
		copy(out, span[T](src, cols))
		for r := 1; r < rows; r++ {
			combine(out, span[T](at[T](src, r*srcStride), cols))
		}
	}
}

// pairwiseSum halves long slices, so that its error grows with the logarithm of their length.
func pairwiseSum[T number](x []T) T {
	if len(x) > 128 {
		return pairwiseSum(x[:len(x)/2]) + pairwiseSum(x[len(x)/2:])
	}
	var sum T
	for ; len(x) >= 8; x = x[8:] {
		sum += (x[0] + x[1]) + (x[2] + x[3]) + ((x[4] + x[5]) + (x[6] + x[7]))
	}
	for _, v := range x {
		sum += v
	}
	return sum
}

func productOf[T number](factors []T) T {
	product := T(1)
	for _, x := range factors {
		product *= x
	}
	return product
}

func addInto[T number](dst, row []T) {
	for c, x := range row[:len(dst)] {
		dst[c] += x
	}
}

func mulInto[T number](dst, row []T) {
	for c, x := range row[:len(dst)] {
		dst[c] *= x
	}
}

func maxInto[T number](dst, row []T) {
	for c, x := range row[:len(dst)] {
		dst[c] = max(dst[c], x)
	}
}

func minInto[T number](dst, row []T) {
	for c, x := range row[:len(dst)] {
		dst[c] = min(dst[c], x)
	}
}
