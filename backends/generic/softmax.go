package generic

import (
	"math"
	"slices"
	"unsafe"

	"github.com/kiln/kiln/api"
)

func init() { families = append(families, addSoftmaxKernels) }

func addSoftmaxKernels(k *api.Kernels) {
	k.SoftmaxRows[api.F32], k.SoftmaxRows[api.F64] = softmaxRows[float32], softmaxRows[float64]
	k.LogSoftmaxRows[api.F32], k.LogSoftmaxRows[api.F64] = logSoftmaxRows[float32], logSoftmaxRows[float64]
	k.LowerColumns[api.F32], k.LowerColumns[api.F64] = lowerColumns[float32], lowerColumns[float64]
	k.ExpColumns[api.F32], k.ExpColumns[api.F64] = expColumns[float32], expColumns[float64]
	k.ScaleColumns[api.F32], k.ScaleColumns[api.F64] = scaleColumns[float32], scaleColumns[float64]
}

func softmaxRows[T float32 | float64](dst, src unsafe.Pointer, rows, cols, dstStride, srcStride int) {
	for r := range rows {
		out, in := span[T](at[T](dst, r*dstStride), cols), span[T](at[T](src, r*srcStride), cols)
		peak := slices.Max(in)
		var sum float64
		for c, x := range in {
			power := math.Exp(float64(x) - float64(peak))
			out[c] = T(power)
			sum += power
		}
		scale := T(1 / sum)
		for c := range out {
			out[c] *= scale
		}
	}
}

func logSoftmaxRows[T float32 | float64](dst, src unsafe.Pointer, rows, cols, dstStride, srcStride int) {
	for r := range rows {
		out, in := span[T](at[T](dst, r*dstStride), cols), span[T](at[T](src, r*srcStride), cols)
		peak, sum := slices.Max(in), 0.0
		for _, x := range in {
			sum += math.Exp(float64(x) - float64(peak))
		}
		logSum := T(math.Log(sum))
		for c, x := range in {
			out[c] = x - peak - logSum
		}
	}
}

func expColumns[T float32 | float64](dst, src unsafe.Pointer, rows, cols, dstStride, srcStride int, a, b unsafe.Pointer) {
	peaks, sums := span[T](a, cols), span[T](b, cols)
	for r := range rows {
		out := span[T](at[T](dst, r*dstStride), cols)
		for c, x := range span[T](at[T](src, r*srcStride), cols) {
			out[c] = T(math.Exp(float64(x) - float64(peaks[c])))
			sums[c] += out[c]
		}
	}
}

func scaleColumns[T float32 | float64](dst, src unsafe.Pointer, rows, cols, dstStride, srcStride int, a, _ unsafe.Pointer) {
	scales := span[T](a, cols)
	for r := range rows {
		out := span[T](at[T](dst, r*dstStride), cols)
		for c, x := range span[T](at[T](src, r*srcStride), cols) {
			out[c] = x * scales[c]
		}
	}
}

func lowerColumns[T float32 | float64](dst, src unsafe.Pointer, rows, cols, dstStride, srcStride int, a, b unsafe.Pointer) {
	first, second := span[T](a, cols), span[T](b, cols)
	for r := range rows {
		out := span[T](at[T](dst, r*dstStride), cols)
		for c, x := range span[T](at[T](src, r*srcStride), cols) {
			out[c] = x - first[c] - second[c]
		}
	}
}
