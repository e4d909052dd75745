package api

import "unsafe"

// ReduceKernels is the part of [Kernels] for reductions. Sums and products have
// entries only for the dtypes that [SumDType] gives.
type ReduceKernels struct {
	// ReduceRows, for Sum, Prod, Amax and Amin, is dst[r*dstStride] = op(src[r*srcStride+c] for each c).
	ReduceRows [NumOps][NumDTypes]BlockKernel
	// ReduceColumns, for the same, is dst[c] = op(src[r*srcStride+c] for each r).
	ReduceColumns [NumOps][NumDTypes]BlockKernel
	// PairRows and PairColumns are like those two, but give two results for each line.
	//
	// For ArgMax and ArgMin, dst is the extreme, or NaN if there is one. second is
	// where it first occurs, as an unsigned integer of the element's size. No line
	// is too long for that.
	//
	// For Var, dst arrives holding a centre for each line. It becomes the sum of
	// the deviations from that, and second the sum of their squares.
	PairRows, PairColumns [NumOps][NumDTypes]PairKernel
	// Spread is max(b - a*(a/c), 0): the squared deviations of c terms from their
	// mean, given their sum a and the sum of their squares b.
	Spread [NumDTypes]MapKernel
}

// PairKernel is a [BlockKernel] with a second result, laid out like dst.
type PairKernel func(dst, src unsafe.Pointer, rows, cols, dstStride, srcStride int, second unsafe.Pointer)
