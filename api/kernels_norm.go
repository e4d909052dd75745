package api

import "unsafe"

// NormKernels is the part of [Kernels] for normalisation.
type NormKernels struct {
	// LayerNorm is (x[c] - mean(x)) / sqrt(variance(x) + eps) * weight[c] + bias[c].
	LayerNorm [NumDTypes]NormKernel
	// RMSNorm is x[c] / sqrt(mean(x²) + eps) * weight[c]. It gets no bias.
	RMSNorm [NumDTypes]NormKernel
	// AffineRows is dst[r][c] = (src[r][c] - centre[r]) * scale[r] + shift[r].
	AffineRows [NumDTypes]AffineKernel
	// AffineColumns is dst[r][c] = (src[r][c] - centre[c]) * scale[c] + shift[c].
	AffineColumns [NumDTypes]AffineKernel
	// LayerNormBackward gives the gradients of LayerNorm.
	LayerNormBackward [NumDTypes]NormBackwardKernel
}

// NormKernel is a [BlockKernel] that normalises each row x. dst may be exactly
// src. weight and bias may be nil, and eps points to one element.
type NormKernel func(dst, src unsafe.Pointer, rows, cols, dstStride, srcStride int, weight, bias, eps unsafe.Pointer)

// AffineKernel is a [BlockKernel] with three vectors. dst may be exactly src.
type AffineKernel func(dst, src unsafe.Pointer, rows, cols, dstStride, srcStride int, centre, scale, shift unsafe.Pointer)

// NormBackwardKernel is a [BlockKernel] that computes, for each row x of src and
// that row of grad, which is laid out like src,
//
//	scale = 1 / sqrt(variance(x) + eps)
//	n[c] = (x[c] - mean(x)) * scale
//	g[c] = grad[c] * weight[c]
//	dst[c] = (g[c] - mean(g) - n[c]*mean(g*n)) * scale
//	dWeight[c] += grad[c] * n[c]
//	dBias[c] += grad[c]
//
// dst may be exactly src.
type NormBackwardKernel func(dst, src unsafe.Pointer, rows, cols, dstStride, srcStride int, grad, weight, eps, dWeight, dBias unsafe.Pointer)
