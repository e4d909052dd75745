package api

// CopyKernels is the part of [Kernels] for moving elements between layouts.
type CopyKernels struct {
	// CopyRows is dst[r*dstStride+c] = src[r*srcStride+c].
	CopyRows [NumDTypes]BlockKernel
	// Transpose is dst[c*dstStride+r] = src[r*srcStride+c].
	Transpose [NumDTypes]BlockedKernel
}

// BlockedKernel is a [BlockKernel] that takes only multiples of Rows and Cols.
// The engine does the edges.
type BlockedKernel struct {
	Rows, Cols int
	Run        BlockKernel
}
