package api

import "unsafe"

// PoolKernels is the inner loops of pooling, which goes one axis at a time.
type PoolKernels struct {
	Max, Mean WindowKernels
	// Search is Max.Across that also says where each maximum is.
	Search SearchKernel
	// RouteSquares is optional. It is the gradient of a maximum over 2x2 windows that tile src. grad is a dense matrix of
	// rows by cols, and src and dst are twice that each way. Of equal elements the first wins, and of NaNs the last.
	RouteSquares func(dst, src, grad unsafe.Pointer, rows, cols int)
}

// WindowKernels fold windows by one rule. A maximum is NaN if any element is, and
// ignores its scale. A mean is a sum times its scale; it adds up [SumRun] terms
// at a time and then those totals, so that a long window does not drift.
type WindowKernels struct {
	Across AcrossKernel
	// Along has a kernel for each stride from 1 on.
	Along [MaxWays + 1]AlongKernel
}

const (
	// SumRun is how many terms of a window are added up in order. The first run may be shorter.
	SumRun = 16
	// AlongSlack is how many elements an [AlongKernel] may read after the last that it needs.
	AlongSlack = 16 * MaxWays
)

// Span is the rows that one window takes.
type Span struct {
	// Count may be 0, which gives -Inf or 0, except in a search.
	First, Count int
	// The scale, in each dtype.
	Scale64 float64
	Scale32 float32
}

// AcrossKernel folds whole rows, of which the first is number origin:
//
//	for r, s := range spans[:rows] {
//		dst[r*dstStride+c] = fold(src[(s.First+k*dilation-origin)*srcStride+c] for each k below s.Count)
//	}
type AcrossKernel func(dst, src unsafe.Pointer, rows, cols, dstStride, srcStride int, spans unsafe.Pointer, origin, dilation int)

// SearchKernel is an [AcrossKernel] whose elements come with indices: signed
// integers of their size, laid out as they are. An element's index is that in
// srcIndex, or 0 if that is nil, plus indexStep times the number of its row. Of equal
// elements the one with the lowest index wins, and of NaNs that with the highest.
type SearchKernel func(dst, src unsafe.Pointer, rows, cols, dstStride, srcStride int, spans unsafe.Pointer, origin, dilation int,
	dstIndex, srcIndex unsafe.Pointer, indexStep int)

// AlongKernel slides a window along each row, with a scale for each column:
//
//	dst[r*dstStride+c] = fold(src[r*srcStride+c*stride+k*dilation] for each k below taps)
type AlongKernel func(dst, src unsafe.Pointer, rows, cols, dstStride, srcStride int, scales unsafe.Pointer, taps, dilation int)
