package api

import "unsafe"

// ScanKernels is the part of [Kernels] for running sums, products and extremes.
// Its entries are those of ReduceRows: by Sum, Prod, Amax and Amin.
type ScanKernels struct {
	// ScanRows is, for each c in turn,
	//
	//	carry[r] = op(carry[r], src[r*srcStride+c])
	//	dst[r*dstStride+c] = carry[r]
	ScanRows [NumOps][NumDTypes]ScanKernel
	// ScanColumns is the same for each r in turn, with carry[c].
	ScanColumns [NumOps][NumDTypes]ScanKernel
}

// ScanKernel is a [BlockKernel] that goes on from the call before. dst may be exactly src.
//
// A sum of floats keeps in lost, which is laid out like carry, what rounding has
// taken from carry, so that its error does not grow with the line. A product of
// floats multiplies strictly in order, since a product of later factors alone
// may overflow.
type ScanKernel func(dst, src unsafe.Pointer, rows, cols, dstStride, srcStride int, carry, lost unsafe.Pointer)
