package api

import "unsafe"

// ProductKernels multiplies a strip of a few rows by a matrix that is stored
// as panels of columns.
//
// The entries for f16 and bf16 are optional. In them B has that dtype and widens
// in registers, the other operands are f32, and Panel is that of f32.
type ProductKernels struct {
	// Panel is the number of columns in a panel.
	Panel int
	// Strips[r-1] computes r rows. The last is the most efficient.
	Strips []func(s *Strip)

	// The rest are optional.

	// Dots is Strips for a B whose columns are contiguous: as if Panel, AStep and
	// BStep were 1.
	Dots []func(s *Strip)
	// Windows has the heights of Strips, for the windows of a convolution.
	Windows []func(s *WindowStrip)
	// Pairs, of bf16, is the Strips of f32, but each element of A and B is two
	// bf16 that follow each other in depth. Subnormals may count as zero.
	Pairs []func(s *Strip)
	// PairRows comes with Pairs, and makes its B. rows and dstStride count pairs:
	//
	//	dst[r*dstStride+c] = [2]bf16{src[2*r*srcStride+c], src[(2*r+1)*srcStride+c]}
	PairRows BlockKernel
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
	// A kernel may prefetch from Ahead bytes past the start of each panel, going
	// on by AheadStep bytes for each k. An AheadStep of 0 asks for nothing.
	Ahead, AheadStep int
}
