package generic

import (
	"unsafe"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/bufpool"
)

func init() { families = append(families, addAttentionKernels) }

// cacheHeight is the most queries that share the widening of a 16-bit cache.
const cacheHeight = 12

func addAttentionKernels(k *api.Kernels) {
	addCacheKernels[float64](k, api.F64)
	for d := range (api.Floats &^ api.DTypesOf(api.F64)).All() {
		addCacheKernels[float32](k, d)
	}
	k.Weigh[api.F32], k.Weigh[api.F64] = weigh[float32], weigh[float64]
}

// addCacheKernels adds the products that read a cache of the dtype d and compute in T.
func addCacheKernels[T float](k *api.Kernels, d api.DType) {
	for rows := 1; rows <= cacheHeight; rows++ {
		k.Scores[d] = append(k.Scores[d], widening(k, d, func(dst, left, cache unsafe.Pointer, count, dim, dstStride, cacheStride int) {
			dots[T](&api.Strip{A: left, B: cache, C: dst, N: count, K: dim, ARow: dim, BPanel: cacheStride, CRow: dstStride}, rows)
		}))
		k.Mix[d] = append(k.Mix[d], widening(k, d, func(dst, left, cache unsafe.Pointer, count, dim, dstStride, cacheStride int) {
			strip[T](&api.Strip{
				A: left, B: cache, C: dst, Add: dst, N: dim, K: count,
				ARow: count, AStep: 1, BPanel: panelColumns, BStep: cacheStride, CRow: dstStride, AddRow: dstStride,
			}, rows)
		}))
	}
}

// widening gives kernel an f32 copy of a 16-bit cache.
func widening(k *api.Kernels, d api.DType, kernel api.CacheKernel) api.CacheKernel {
	if !api.Halves.Has(d) {
		return kernel
	}
	return func(dst, left, cache unsafe.Pointer, count, dim, dstStride, cacheStride int) {
		buffer := bufpool.Get(count * dim * api.F32.Size())
		defer buffer.Release()
		wide := unsafe.Pointer(unsafe.SliceData(buffer.Bytes))
		for i := range count {
			k.Cast[d][api.F32](at[float32](wide, i*dim), at[uint16](cache, i*cacheStride), nil, nil, dim, 0)
		}
		kernel(dst, left, wide, count, dim, dstStride, dim)
	}
}

func weigh[T float](dst, src unsafe.Pointer, rows, cols, dstStride, srcStride int) {
	for r := range rows {
		state, scores := rowOf[T](dst, r, dstStride, dstStride), rowOf[T](src, r, cols, srcStride)
		sums, peak := state[:dstStride-1], state[dstStride-1]
		next := max(peak, greatest(scores))
		total, factor := expRow(scores, scores, next), expIn(peak-next)
		for c := range sums {
			sums[c] *= factor
		}
		sums[len(sums)-1] += total
		state[dstStride-1] = next
	}
}
