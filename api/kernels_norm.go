package api

import "unsafe"

// NormKernels is the part of [Kernels] for normalisation.
type NormKernels struct {
	// LayerNorm normalises each row.
	LayerNorm [NumDTypes]NormKernel
}

// NormKernel is a [BlockKernel] that computes, for each row x,
//
//	dst[c] = (x[c] - mean(x)) / sqrt(variance(x) + eps) * weight[c] + bias[c]
//
// dst may be exactly src. eps points to one element.
type NormKernel func(dst, src unsafe.Pointer, rows, cols, dstStride, srcStride int, weight, bias, eps unsafe.Pointer)
