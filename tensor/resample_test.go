package tensor_test

import "github.com/kiln/kiln/tensor"

func init() {
	methodChecks = append(methodChecks, func(s *tensor.Scope, check checker) {
		x := tensor.FromSliceIn(s, []float32{0, 4, 8, 20}, 1, 1, 4)
		check(x.Interpolate([]int{2}, tensor.InterpolateOptions{}), []int{1, 1, 2}, 0, 8)
		check(x.Interpolate([]int{2}, tensor.InterpolateOptions{Mode: tensor.NearestExact}), []int{1, 1, 2}, 4, 20)
		check(x.Interpolate([]int{3}, tensor.InterpolateOptions{Mode: tensor.Linear1D, AlignCorners: true}), []int{1, 1, 3}, 0, 6, 20)
		check(x.Interpolate([]int{2}, tensor.InterpolateOptions{Mode: tensor.Linear1D, Antialias: true}), []int{1, 1, 2}, 20.0/7, 88.0/7)
		check(tensor.InterpolateBackward(x, x.Narrow(2, 0, 2), []int{4}, tensor.InterpolateOptions{}), []int{1, 1, 2}, 4, 28)

		image, grid := x.View(1, 1, 2, 2), tensor.FromSlice([]float32{0.25, -1, 3, 1}, 1, 1, 2, 2)
		check(image.GridSample(grid, tensor.GridSampleOptions{}), []int{1, 1, 1, 2}, 1.5, 0)
		check(image.GridSample(grid, tensor.GridSampleOptions{AlignCorners: true}), []int{1, 1, 1, 2}, 2.5, 0)
		check(image.GridSample(grid, tensor.GridSampleOptions{Mode: tensor.Nearest, Padding: tensor.OutsideBorder}), []int{1, 1, 1, 2}, 4, 20)
	})
}
