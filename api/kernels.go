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
// Arithmetic has no entries for f16 and bf16: the engine widens them to f32.
type Kernels struct {
	// Map holds the elementwise operations, by the dtype of the call.
	Map [NumOps][NumDTypes]MapKernel
	// GeluTanh is gelu with the tanh approximation.
	GeluTanh [NumDTypes]MapKernel
	// Tanh caps attention's scores.
	Tanh [NumDTypes]MapKernel
	// Cast converts from the first dtype to the second. Between equal dtypes it
	// copies, or with RepeatA fills.
	Cast [NumDTypes][NumDTypes]MapKernel

	// CopyRows is dst[r*dstStride+c] = src[r*srcStride+c].
	CopyRows [NumDTypes]BlockKernel
	// Transpose is dst[c*dstStride+r] = src[r*srcStride+c].
	Transpose [NumDTypes]BlockedKernel

	// ReduceRows, for Sum and Amax, is dst[r*dstStride] = op(src[r*srcStride+c] for each c).
	ReduceRows [NumOps][NumDTypes]BlockKernel
	// ReduceColumns, for Sum and Amax, is dst[c] = op(src[r*srcStride+c] for each r).
	ReduceColumns [NumOps][NumDTypes]BlockKernel

	// SoftmaxRows writes the softmax of each row of src to that row of dst,
	// which may be the same memory.
	SoftmaxRows [NumDTypes]BlockKernel
	// ExpColumns is dst[r][c] = exp(src[r][c] - a[c]); b[c] += dst[r][c], where
	// no src[r][c] is greater than a[c].
	ExpColumns [NumDTypes]ColumnKernel
	// ScaleColumns is dst[r][c] = src[r][c] * a[c].
	ScaleColumns [NumDTypes]ColumnKernel
	// LayerNorm normalises each row.
	LayerNorm [NumDTypes]NormKernel

	// Product holds the inner loops of matrix products.
	Product [NumDTypes]ProductKernels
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

// BlockedKernel is a [BlockKernel] that takes only multiples of Rows and Cols.
// The engine does the edges.
type BlockedKernel struct {
	Rows, Cols int
	Run        BlockKernel
}

// ColumnKernel is a [BlockKernel] with up to two vectors that hold one element
// per column. dst may be exactly src.
type ColumnKernel func(dst, src unsafe.Pointer, rows, cols, dstStride, srcStride int, a, b unsafe.Pointer)

// NormKernel is a [BlockKernel] that computes, for each row x,
//
//	dst[c] = (x[c] - mean(x)) / sqrt(variance(x) + eps) * weight[c] + bias[c]
//
// dst may be exactly src. eps points to one element.
type NormKernel func(dst, src unsafe.Pointer, rows, cols, dstStride, srcStride int, weight, bias, eps unsafe.Pointer)

// ProductKernels multiplies a strip of a few rows by a matrix that is stored
// as panels of columns.
type ProductKernels struct {
	// Panel is the number of columns in a panel.
	Panel int
	// Strips[r-1] computes r rows. The last is the most efficient.
	Strips []func(s *Strip)
}

// Strip is the arguments of a product kernel, which computes
//
//	for r := range rows {
//		for j := range N {
//			sum := 0
//			for k := range K {
//				sum += A[r*ARow+k*AStep] * B[j/Panel*BPanel+k*BStep+j%Panel]
//			}
//			C[r*CRow+j] = sum + Bias[j] + Add[r*AddRow+j]
//		}
//	}
//
// A packed B has BStep = Panel. A row-major B is read in place with BPanel = Panel.
type Strip struct {
	A, B, C unsafe.Pointer
	// Bias and Add may be nil. Add may be C itself.
	Bias, Add unsafe.Pointer

	N, K          int
	ARow, AStep   int
	BPanel, BStep int
	CRow, AddRow  int
}
