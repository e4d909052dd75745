package api

import "unsafe"

// Kernels is a kernel set: the inner loops from which package engine makes a
// backend. Start from generic.Kernels(), which fills every entry, and override
// some.
//
// Every kernel keeps these rules:
//
//   - It sees pointers and counts. Counts are at least 1; strides are in
//     elements and may be negative or zero.
//   - It reads and writes nothing outside its operands, and assumes no
//     alignment beyond an element's.
//   - An element's result does not depend on its position.
//   - The engine sizes each call to about 100 µs at most, since assembly cannot
//     be preempted.
//
// Arithmetic needs no entries for f16 and bf16: the engine widens them to f32.
type Kernels struct {
	// Map holds the elementwise operations, by the dtype of the call. An
	// operation's numeric attributes follow its inputs, as inputs that repeat.
	// Comparisons and tests write bool, and the first input of Where is bool.
	// Clamp always gets both bounds. A set may add entries for f16 and bf16,
	// which compute in f32 and serve calls whose operands all have that dtype.
	Map [NumOps][NumDTypes]MapKernel
	// GeluTanh is gelu with the tanh approximation.
	GeluTanh [NumDTypes]MapKernel
	// GeluTanhBackward is gelu_backward with it.
	GeluTanhBackward [NumDTypes]MapKernel
	// FixedPower is pow of one input, for each of [FixedExponents].
	FixedPower [len(FixedExponents)][NumDTypes]MapKernel
	// Cast converts from the first dtype to the second. Between equal dtypes it
	// copies, or with RepeatA fills.
	Cast [NumDTypes][NumDTypes]MapKernel

	CopyKernels
	ReduceKernels
	ScanKernels
	LossKernels
	OrderKernels
	IndexKernels
	ResampleKernels
	SoftmaxKernels
	NormKernels
	AttentionKernels
	RopeKernels
	ConvKernels
	QuantizedKernels

	// Product holds the inner loops of matrix products.
	Product [NumDTypes]ProductKernels
	// Fourier holds the inner loops of Fourier transforms.
	Fourier [NumDTypes]FourierKernels
	// Pool has entries for f32 and f64.
	Pool [NumDTypes]PoolKernels
}

// MapKernel computes n elements from up to three inputs:
//
//	for i := range n {
//		dst[i] = f(a[i], b[i], c[i])
//	}
//
// An input named in repeat is one element that stands for all n. dst may be
// exactly an input of its dtype, but may not overlap one otherwise. The kernel
// returns false if some element has no result, as in an integer division by zero.
type MapKernel func(dst, a, b, c unsafe.Pointer, n int, repeat Repeat) (ok bool)

// Repeat names the inputs of a [MapKernel] that are a single element.
type Repeat uint

// The inputs that can repeat.
const (
	RepeatA Repeat = 1 << iota
	RepeatB
	RepeatC
)

// BlockKernel works on rows of cols contiguous elements of src, whose starts
// are srcStride elements apart.
type BlockKernel func(dst, src unsafe.Pointer, rows, cols, dstStride, srcStride int)
