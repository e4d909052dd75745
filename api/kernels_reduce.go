package api

// ReduceKernels is the part of [Kernels] for reductions.
type ReduceKernels struct {
	// ReduceRows, for Sum and Amax, is dst[r*dstStride] = op(src[r*srcStride+c] for each c).
	ReduceRows [NumOps][NumDTypes]BlockKernel
	// ReduceColumns, for Sum and Amax, is dst[c] = op(src[r*srcStride+c] for each r).
	ReduceColumns [NumOps][NumDTypes]BlockKernel
}
