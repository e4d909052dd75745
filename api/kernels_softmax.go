package api

import "unsafe"

// SoftmaxKernels is the part of [Kernels] for softmax and attention.
type SoftmaxKernels struct {
	// SoftmaxRows writes the softmax of each row of src to that row of dst,
	// which may be the same memory.
	SoftmaxRows [NumDTypes]BlockKernel
	// LogSoftmaxRows is SoftmaxRows for the logarithm of the softmax.
	LogSoftmaxRows [NumDTypes]BlockKernel
	// ExpColumns is dst[r][c] = exp(src[r][c] - a[c]); b[c] += dst[r][c], where
	// no src[r][c] is greater than a[c].
	ExpColumns [NumDTypes]ColumnKernel
	// ScaleColumns is dst[r][c] = src[r][c] * a[c].
	ScaleColumns [NumDTypes]ColumnKernel
	// LowerColumns is dst[r][c] = src[r][c] - a[c] - b[c].
	LowerColumns [NumDTypes]ColumnKernel
}

// ColumnKernel is a [BlockKernel] with up to two vectors that hold one element
// per column. dst may be exactly src.
type ColumnKernel func(dst, src unsafe.Pointer, rows, cols, dstStride, srcStride int, a, b unsafe.Pointer)
