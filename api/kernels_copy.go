package api

import "unsafe"

// MaxWays is the most rows that have kernels of their own for taking turns in
// one, as an image's channels do.
const MaxWays = 4

// CopyKernels is the part of [Kernels] for moving elements between layouts.
// Source and destination never overlap.
type CopyKernels struct {
	// CopyRows is dst[r*dstStride+c] = src[r*srcStride+c].
	CopyRows [NumDTypes]BlockKernel
	// FillRows is dst[r*dstStride+c] = src[r*srcStride].
	FillRows [NumDTypes]BlockKernel
	// Transpose is dst[c*dstStride+r] = src[r*srcStride+c].
	Transpose [NumDTypes]BlockedKernel

	// The rest are optional. Without them the engine moves an element at a time.

	// TransposeSmall is Transpose for blocks that are too small for it.
	TransposeSmall [NumDTypes]BlockedKernel
	// Interleave is Transpose where rows and dstStride both equal the second index.
	Interleave [NumDTypes][MaxWays + 1]BlockedKernel
	// Deinterleave is Transpose where cols and srcStride both equal the second index.
	Deinterleave [NumDTypes][MaxWays + 1]BlockedKernel
	// Step is dst[r*dstStride+c] = src[r*srcStride+c*step], with step the second
	// index. It may read between the elements of a row.
	Step [NumDTypes][MaxWays + 1]BlockedKernel
	// Reverse is dst[r*dstStride+c] = src[r*srcStride-c].
	Reverse [NumDTypes]BlockedKernel
	// Stream copies lines of 64 bytes to a dst that is aligned to them, passing by the caches.
	Stream func(dst, src unsafe.Pointer, lines int)
	// Fence comes with Stream. Other threads may read what was streamed only after it.
	Fence func()
	// Prefetch asks the caches for rows of the given bytes, which lie pitch bytes apart. It does not wait.
	Prefetch func(src unsafe.Pointer, rows, bytes, pitch int)
}

// BlockedKernel is a [BlockKernel] that needs at least Rows and Cols.
type BlockedKernel struct {
	Rows, Cols int
	Run        BlockKernel
}

// Takes reports whether the kernel exists, and a block is large enough for it.
func (k *BlockedKernel) Takes(rows, cols int) bool {
	return k.Run != nil && rows >= k.Rows && cols >= k.Cols
}
