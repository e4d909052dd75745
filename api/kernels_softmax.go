package api

import "unsafe"

// SoftmaxKernels is the part of [Kernels] for softmax and attention.
type SoftmaxKernels struct {
	// PeakRows and PeakColumns are the ReduceRows and ReduceColumns of Amax,
	// except that a line which holds a NaN may give any value.
	PeakRows, PeakColumns [NumDTypes]BlockKernel

	// ExpColumns is dst[r][c] = exp(src[r][c] - a[c]); b[c] += dst[r][c], where
	// no src[r][c] is greater than a[c].
	ExpColumns [NumDTypes]ColumnKernel
	// ScaleColumns is dst[r][c] = src[r][c] * a[c].
	ScaleColumns [NumDTypes]ColumnKernel
	// LowerColumns is dst[r][c] = src[r][c] - a[c] - b[c].
	LowerColumns [NumDTypes]ColumnKernel
	// DotColumns is b[c] = the sum of dst[r][c] * src[r][c]. It only reads dst.
	DotColumns [NumDTypes]ColumnKernel
	// WeighColumns is dst[r][c] *= src[r][c] - a[c].
	WeighColumns [NumDTypes]ColumnKernel

	// These are the same with a[r] and b[r].
	ExpRows, ScaleRows, LowerRows, DotRows, WeighRows [NumDTypes]RowKernel
}

// ColumnKernel is a [BlockKernel] with up to two vectors that hold one element
// per column. dst may be exactly src.
type ColumnKernel func(dst, src unsafe.Pointer, rows, cols, dstStride, srcStride int, a, b unsafe.Pointer)

// RowKernel is a [ColumnKernel] whose vectors hold one element per row.
type RowKernel = ColumnKernel
