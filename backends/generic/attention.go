package generic

import (
	"math"
	"unsafe"

	"github.com/kiln/kiln/api"
)

func init() { families = append(families, addAttentionKernels) }

func addAttentionKernels(k *api.Kernels) {
	addCacheKernels(k, api.F32, unchanged[float32])
	addCacheKernels(k, api.F64, unchanged[float64])
	addCacheKernels(k, api.F16, api.Float16.Float32)
	addCacheKernels(k, api.BF16, api.BFloat16.Float32)
	k.Weigh[api.F32], k.Weigh[api.F64] = weigh[float32], weigh[float64]
}

// addCacheKernels adds the kernels that read an S and compute in T.
func addCacheKernels[S any, T float32 | float64](k *api.Kernels, d api.DType, widen func(S) T) {
	k.Scores[d] = []api.CacheKernel{func(dst, left, cache unsafe.Pointer, count, dim, _, cacheStride int) {
		scores, query := span[T](dst, count), span[T](left, dim)
		for i := range scores {
			var sum T
			for c, x := range span[S](at[S](cache, i*cacheStride), dim) {
				sum += query[c] * widen(x)
			}
			scores[i] = sum
		}
	}}
	k.Mix[d] = []api.CacheKernel{func(dst, left, cache unsafe.Pointer, count, dim, _, cacheStride int) {
		sums, weights := span[T](dst, dim), span[T](left, count)
		for c := range sums {
			var sum T
			for i, weight := range weights {
				sum += weight * widen(*(*S)(at[S](cache, i*cacheStride+c)))
			}
			sums[c] += sum
		}
	}}
}

func weigh[T float32 | float64](dst, src unsafe.Pointer, rows, cols, dstStride, srcStride int) {
	for r := range rows {
		state, scores := span[T](at[T](dst, r*dstStride), dstStride), span[T](at[T](src, r*srcStride), cols)
		sums, peak := state[:dstStride-1], state[dstStride-1]
		next := peak
		for _, x := range scores {
			next = max(next, x)
		}
		var total float64
		for i, x := range scores {
			scores[i] = T(math.Exp(float64(x) - float64(next)))
			total += float64(scores[i])
		}
		factor := T(math.Exp(float64(peak) - float64(next)))
		for c := range sums {
			sums[c] *= factor
		}
		sums[len(sums)-1] += T(total)
		state[dstStride-1] = next
	}
}
