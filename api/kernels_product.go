package api

import "unsafe"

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
