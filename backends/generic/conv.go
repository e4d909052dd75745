package generic

import (
	"unsafe"

	"github.com/kiln/kiln/api"
)

func init() { families = append(families, addConvKernels) }

func addConvKernels(k *api.Kernels) {
	k.DepthwisePixels[api.F32], k.DepthwisePlane[api.F32] = depthwise[float32](1), depthwise[float32](0)
	k.DepthwisePixels[api.F64], k.DepthwisePlane[api.F64] = depthwise[float64](1), depthwise[float64](0)
	k.CornerDots[api.F32], k.SpreadCorners[api.F32] = cornerDots[float32], spreadCorners[float32]
	k.CornerDots[api.F64], k.SpreadCorners[api.F64] = cornerDots[float64], spreadCorners[float64]
	for i, form := range api.WinogradForms {
		for stage, matrix := range form {
			k.Winograd[i][stage] = winogradTransform(matrix, api.IsLastWinogradStage(stage))
		}
	}
}

// depthwise returns the kernel whose weights and bias move on by step with each column.
//
//go:noinline
func depthwise[T float](step int) func(*api.Stencil) {
	return func(s *api.Stencil) {
		for r := range s.Rows {
			out := rowOf[T](s.Out, r, s.N, s.OutRow)
			for j := 0; j < s.N; j += 4 {
				var sums [4]T
				x, w, columns := at[T](s.X, r*s.XRow+j), at[T](s.W, j*step), min(4, s.N-j)
				if columns == 4 {
					sumFourTaps[T](s, x, w, step).store(&sums)
				} else {
					for c := range columns {
						sums[c] = sumTaps[T](s, at[T](x, c), at[T](w, c*step))
					}
				}
				finishTaps(s, out[j:j+columns], &sums, r, j, step)
			}
		}
	}
}

func sumTaps[T float](s *api.Stencil, x, w unsafe.Pointer) (sum T) {
	for t, offset := range unsafe.Slice(s.Offsets, s.Taps) {
		sum += *(*T)(at[T](x, offset)) * *(*T)(at[T](w, t*s.WStep))
	}
	return sum
}

func sumFourTaps[T float](s *api.Stencil, x, w unsafe.Pointer, step int) (sums quad[T]) {
	offsets, wStep := unsafe.Slice(s.Offsets, s.Taps), s.WStep
	if step == 0 {
		for t, offset := range offsets {
			sums = sums.plusScaled(*(*T)(at[T](w, t*wStep)), four[T](x, offset))
		}
		return sums
	}
	for t, offset := range offsets {
		sums = sums.plusProducts(four[T](w, t*wStep), four[T](x, offset))
	}
	return sums
}

func finishTaps[T float](s *api.Stencil, out []T, sums *[4]T, r, j, step int) {
	for c := range out {
		out[c] = sums[c] + elementOrZero[T](s.Bias, (j+c)*step) + elementOrZero[T](s.Add, r*s.AddRow+j+c)
	}
}

func elementOrZero[T float32 | float64](array unsafe.Pointer, i int) T {
	if array == nil {
		return 0
	}
	return *(*T)(at[T](array, i))
}

//go:noinline
func winogradTransform(matrix [][]float64, isOutput bool) func(*api.Transform) bool {
	const largestSide = 6
	var left [largestSide][largestSide]float32
	for i, row := range matrix {
		for j, entry := range row {
			left[i][j] = float32(entry)
		}
	}
	side := len(matrix[0])
	combine := func(i int, x *[largestSide]float32) float32 {
		l := &left[i]
		return l[0]*x[0] + l[1]*x[1] + l[2]*x[2] + l[3]*x[3] + l[4]*x[4] + l[5]*x[5]
	}
	return func(t *api.Transform) bool {
		rows, cols := len(matrix), len(matrix)
		if isOutput {
			rows, cols = t.Rows, t.Cols
		}
		var column [largestSide]float32
		var half [largestSide][largestSide]float32
		var poison float32
		for c := range t.N {
			for j := range side {
				for i := range side {
					column[i] = *(*float32)(at[float32](t.Src, i*t.SrcRow+j*t.SrcCol+c))
				}
				for i := range rows {
					half[i][j] = combine(i, &column)
				}
			}
			for i := range rows {
				for j := range cols {
					sum := combine(j, &half[i])
					if isOutput {
						poison += sum * 0
						sum = sum + elementOrZero[float32](t.Bias, c) + elementOrZero[float32](t.Add, i*t.AddRow+j*t.AddCol+c)
					}
					*(*float32)(at[float32](t.Dst, i*t.DstRow+j*t.DstCol+c)) = sum
				}
			}
		}
		return poison == 0
	}
}

// corner returns what entry i of s refers to.
func corner[T float32 | float64](s *api.Corners, i int) (pixel, row []T, value *T) {
	index := int(*(*int64)(at[int64](s.Index, i)))
	return unsafe.Slice((*T)(at[T](s.Image, index*s.Pixel)), s.N), unsafe.Slice((*T)(at[T](s.Rows, i/4*s.N)), s.N), (*T)(at[T](s.Values, i))
}

func cornerDots[T float32 | float64](s *api.Corners) {
	for i := range 4 * s.Points {
		pixel, row, value := corner[T](s, i)
		var sum T
		for j, x := range row {
			sum += pixel[j] * x
		}
		*value = sum
	}
}

func spreadCorners[T float32 | float64](s *api.Corners) {
	for i := range 4 * s.Points {
		pixel, row, value := corner[T](s, i)
		for j, x := range row {
			pixel[j] += *value * x
		}
	}
}
