package generic

import (
	"math"
	"unsafe"

	"github.com/kiln/kiln/api"
)

func init() {
	families = append(families, func(k *api.Kernels) {
		k.Pool[api.F32], k.Pool[api.F64] = poolKernels[float32, int32](), poolKernels[float64, int64]()
	})
}

func poolKernels[T float, I int32 | int64]() api.PoolKernels {
	k := api.PoolKernels{Search: searchAcross[T, I]}
	k.Max.Across, k.Mean.Across = foldAcross[T](false), foldAcross[T](true)
	for stride := 1; stride <= api.MaxWays; stride++ {
		k.Max.Along[stride], k.Mean.Along[stride] = foldAlong[T](false, stride), foldAlong[T](true, stride)
	}
	return k
}

//go:noinline
func foldAcross[T float](mean bool) api.AcrossKernel {
	return func(dst, src unsafe.Pointer, rows, cols, dstStride, srcStride int, spans unsafe.Pointer, origin, dilation int) {
		for r, s := range span[api.Span](spans, rows) {
			out, first := span[T](at[T](dst, r*dstStride), cols), (s.First-origin)*srcStride
			for c := range out {
				if mean {
					out[c] = windowSum[T](src, first+c, s.Count, dilation*srcStride) * T(s.Scale64)
				} else {
					out[c] = windowMax[T](src, first+c, s.Count, dilation*srcStride)
				}
			}
		}
	}
}

//go:noinline
func foldAlong[T float](mean bool, stride int) api.AlongKernel {
	return func(dst, src unsafe.Pointer, rows, cols, dstStride, srcStride int, scales unsafe.Pointer, taps, dilation int) {
		for r := range rows {
			out := span[T](at[T](dst, r*dstStride), cols)
			for c := range out {
				if mean {
					out[c] = windowSum[T](src, r*srcStride+c*stride, taps, dilation) * *(*T)(at[T](scales, c))
				} else {
					out[c] = windowMax[T](src, r*srcStride+c*stride, taps, dilation)
				}
			}
		}
	}
}

func windowMax[T float](src unsafe.Pointer, first, taps, step int) T {
	best := T(math.Inf(-1))
	for k := range taps {
		best = max(best, *(*T)(at[T](src, first+k*step)))
	}
	return best
}

func windowSum[T float](src unsafe.Pointer, first, taps, step int) (total T) {
	var run T
	for k := range taps {
		if run += *(*T)(at[T](src, first+k*step)); (taps-1-k)%api.SumRun == 0 {
			total, run = total+run, 0
		}
	}
	return total
}

func searchAcross[T float, I int32 | int64](dst, src unsafe.Pointer, rows, cols, dstStride, srcStride int, spans unsafe.Pointer, origin, dilation int,
	dstIndex, srcIndex unsafe.Pointer, indexStep int,
) {
	for r, s := range span[api.Span](spans, rows) {
		best, where := span[T](at[T](dst, r*dstStride), cols), span[I](at[I](dstIndex, r*dstStride), cols)
		for k := range s.Count {
			row := s.First + k*dilation
			start := (row - origin) * srcStride
			for c, x := range span[T](at[T](src, start), cols) {
				index := I(row * indexStep)
				if srcIndex != nil {
					index += *(*I)(at[I](srcIndex, start+c))
				}
				if y := best[c]; k == 0 || x > y || x == y && index < where[c] || x != x && (y == y || index > where[c]) {
					best[c], where[c] = x, index
				}
			}
		}
	}
}
