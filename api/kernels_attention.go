package api

import "unsafe"

// AttentionKernels is the part of [Kernels] for attention with few queries, each
// of which is a row of the left operand and of dst.
//
// Scores and Mix go by the dtype of the keys or values, which may be 16-bit. The
// other operands are of the dtype that it computes in. Entry r-1 takes r rows.
type AttentionKernels struct {
	// Scores is dst[r*dstStride+i] = sum over c of left[r*dim+c] * cache[i*cacheStride+c].
	Scores [NumDTypes][]CacheKernel
	// Mix is dst[r*dstStride+c] += sum over i of left[r*count+i] * cache[i*cacheStride+c].
	Mix [NumDTypes][]CacheKernel
	// Weigh is one step of an online softmax. A row of src holds scores. That of
	// dst has dstStride elements: sums, of which the last is the total weight, and
	// then the peak, which is finite.
	//
	//	next := max(peak, scores...)
	//	scores[i] = exp(scores[i] - next)
	//	sums[c] *= exp(peak - next)
	//	total, peak = total + sum(scores), next
	//
	// With a NaN among the scores, total is NaN and the other results are unspecified.
	Weigh [NumDTypes]BlockKernel
}

// CacheKernel reads count keys or values of dim elements each.
type CacheKernel func(dst, left, cache unsafe.Pointer, count, dim, dstStride, cacheStride int)
