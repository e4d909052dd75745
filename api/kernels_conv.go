package api

import (
	"math"
	"slices"
	"unsafe"
)

// ConvKernels is the part of [Kernels] for the convolutions that are not plain products.
type ConvKernels struct {
	// DepthwisePixels has a pixel in each row, and a channel in each column.
	DepthwisePixels [NumDTypes]func(s *Stencil)
	// DepthwisePlane works on one channel: it reads W and Bias as if j were 0.
	DepthwisePlane [NumDTypes]func(s *Stencil)
	// Winograd has the f32 transforms for each of [WinogradForms], by stage.
	Winograd [len(WinogradForms)][WinogradStages]func(t *Transform) (finite bool)
	// CornerDots is Values[i] = the sum over j of Image[Index[i]*Pixel+j] * Rows[i/4*N+j].
	CornerDots [NumDTypes]func(s *Corners)
	// SpreadCorners is Image[Index[i]*Pixel+j] += Values[i] * Rows[i/4*N+j], in the order of i.
	SpreadCorners [NumDTypes]func(s *Corners)
}

// WindowStrip is the arguments of a product kernel whose rows of A lie anywhere, each
// in a few runs. N is a panel at most. It computes
//
//	for r := range rows {
//		for j := range N {
//			sum := 0
//			for i := range RunCount {
//				for k := range K {
//					sum += A[Starts[r]+Runs[i]+k] * B[(i*K+k)*BBytes/size+j]
//				}
//			}
//			C[r*CRow+j] = sum + Bias[j] + Add[r*AddRow+j]
//		}
//	}
type WindowStrip struct {
	A, B, C unsafe.Pointer
	// Bias and Add may be nil. Add may be C itself.
	Bias, Add    unsafe.Pointer
	Starts, Runs *int

	N, K, RunCount       int
	BBytes, CRow, AddRow int
	// Rectify, unless it is 0, applies relu to the results.
	Rectify int
	// A kernel may prefetch from the address Ahead on, by AheadStep bytes for each
	// row of B, and 8*K elements from the address Next on.
	Ahead, Next uintptr
	AheadStep   int
}

// Corners is the arguments of the kernels for the gradients of bilinear sampling.
// Each of the Points has a row of N channels, and four entries in Index, of int64, and in Values.
type Corners struct {
	Image, Rows, Index, Values unsafe.Pointer

	Points, N, Pixel int
}

// Stencil is the arguments of a depthwise kernel, which computes
//
//	for r := range Rows {
//		for j := range N {
//			sum := 0
//			for t := range Taps {
//				sum += X[r*XRow+Offsets[t]+j] * W[t*WStep+j]
//			}
//			Out[r*OutRow+j] = sum + Bias[j] + Add[r*AddRow+j]
//		}
//	}
type Stencil struct {
	X, W, Out unsafe.Pointer
	// Bias and Add may be nil. Add may be Out itself.
	Bias, Add unsafe.Pointer
	Offsets   *int

	Rows, N, Taps               int
	XRow, WStep, OutRow, AddRow int
	// A plane kernel may prefetch AheadBytes from Ahead on.
	Ahead      unsafe.Pointer
	AheadBytes int
}

// Transform is the arguments of a kernel that computes Dst = L Src Lᵀ for a fixed
// matrix L, in each of N contiguous channels.
//
// Only a last stage uses Bias, Add, Rows and Cols. It stores just the first
// Rows by Cols results, and adds Bias and Add, which may be nil, to them. It reports
// false if a result is Inf or NaN before that. The other stages report true.
type Transform struct {
	Src, Dst, Bias, Add unsafe.Pointer

	N, Rows, Cols  int
	SrcRow, SrcCol int
	DstRow, DstCol int
	AddRow, AddCol int
}

// The stages of Winograd's method. A tile of outputs is the transform of the
// elementwise product of a transformed filter and a transformed tile of inputs.
const (
	WinogradFilter = iota
	WinogradInput
	WinogradOutput
	// The gradient of a filter has the roles of filter and outputs exchanged, and so their matrices transposed.
	WinogradOutputGradient
	WinogradFilterGradient
	WinogradStages
)

// IsLastWinogradStage reports whether a stage makes results.
func IsLastWinogradStage(stage int) bool {
	return stage == WinogradOutput || stage == WinogradFilterGradient
}

// WinogradForm is the matrix of each stage, for a 3x3 filter and one size of tile.
type WinogradForm [WinogradStages][][]float64

// WinogradForms make tiles of 2x2 and 4x4 outputs. The latter's points round less than ±1 and ±2 do.
var WinogradForms = [...]WinogradForm{winogradAt(0, 1, -1), winogradAt(0, 0.625, -0.625, 1.5, -1.5)}

// winogradAt is the Toom-Cook method that evaluates at the given points and at infinity.
func winogradAt(points ...float64) (form WinogradForm) {
	n := len(points)
	for i, p := range points {
		others, scale := slices.Delete(slices.Clone(points), i, i+1), 1.0
		for _, q := range others {
			scale *= p - q
		}
		form[WinogradFilter] = append(form[WinogradFilter], []float64{1 / scale, p / scale, p * p / scale})
		form[WinogradInput] = append(form[WinogradInput], append(polynomialWithRoots(others), 0))
	}
	form[WinogradFilter] = append(form[WinogradFilter], []float64{0, 0, 1})
	form[WinogradInput] = append(form[WinogradInput], polynomialWithRoots(points))
	for power := range n - 1 {
		row := make([]float64, n+1)
		for i, p := range points {
			row[i] = math.Pow(p, float64(power))
		}
		form[WinogradOutput] = append(form[WinogradOutput], row)
	}
	form[WinogradOutput][n-2][n] = 1
	form[WinogradOutputGradient], form[WinogradFilterGradient] = transposed(form[WinogradOutput]), transposed(form[WinogradFilter])
	return form
}

func transposed(matrix [][]float64) [][]float64 {
	columns := make([][]float64, len(matrix[0]))
	for _, row := range matrix {
		for j, entry := range row {
			columns[j] = append(columns[j], entry)
		}
	}
	return columns
}

// polynomialWithRoots returns coefficients, the lowest power first.
func polynomialWithRoots(roots []float64) []float64 {
	product := []float64{1}
	for _, root := range roots {
		product = slices.Insert(product, 0, 0)
		for i, higher := range product[1:] {
			product[i] -= root * higher
		}
	}
	return product
}
