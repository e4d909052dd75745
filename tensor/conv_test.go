package tensor_test

import "github.com/kiln/kiln/tensor"

func init() {
	methodChecks = append(methodChecks, func(s *tensor.Scope, check checker) {
		x, weight := tensor.FromSliceIn(s, []float32{1, 2, 3, 4}, 1, 1, 4), vector(1, 10).View(1, 1, 2)
		check(x.Conv(weight, vector(100), tensor.ConvOptions{}), []int{1, 1, 3}, 121, 132, 143)
		check(x.Conv(weight.PrepareConv(), nil, tensor.ConvOptions{Stride: []int{2}, Padding: []int{1}}), []int{1, 1, 3}, 10, 32, 4)
		check(x.Conv(weight, nil, tensor.ConvOptions{Dilation: []int{3}, PaddingEnd: []int{1}}), []int{1, 1, 2}, 41, 2)
		fused := tensor.ConvOptions{Groups: 2, Residual: vector(-2), Activation: tensor.Relu}
		check(x.View(1, 2, 2).Conv(weight.View(2, 1, 1), nil, fused), []int{1, 2, 2}, 0, 0, 28, 38)

		check(x.ConvTranspose(weight, vector(100), tensor.ConvTransposeOptions{}), []int{1, 1, 5}, 101, 112, 123, 134, 140)
		spread := tensor.ConvTransposeOptions{Stride: []int{2}, Padding: []int{2}, OutputPadding: []int{1}}
		check(x.ConvTranspose(weight, nil, spread), []int{1, 1, 5}, 2, 20, 3, 30, 4)
		g := tensor.ConvBackward(vector(1, 2, 3).View(1, 1, 3), x, weight.PrepareConv(), vector(0), tensor.ConvOptions{})
		check(g.Input, []int{1, 1, 4}, 1, 12, 23, 30)
		check(g.Weight, []int{1, 1, 2}, 14, 20)
		check(g.Bias, []int{1}, 6)
		g = tensor.ConvTransposeBackward(vector(1, 2, 3, 4, 5).View(1, 1, 5), x, weight, nil, tensor.ConvTransposeOptions{})
		check(g.Input, []int{1, 1, 4}, 21, 32, 43, 54)
		check(g.Weight, []int{1, 1, 2}, 30, 40)

		image, pairs, plain := x.View(1, 1, 1, 4), []int{1, 2}, tensor.WindowOptions{}
		check(image.Im2Col(pairs, plain), []int{1, 2, 3}, 1, 2, 3, 2, 3, 4)
		check(x.View(1, 2, 2).Col2Im([]int{1, 3}, pairs, plain), []int{1, 1, 1, 3}, 1, 5, 4)
		offset, mask, unit := vector(0, 1.5).View(1, 2, 1, 1), vector(2).View(1, 1, 1, 1), vector(1).View(1, 1, 1, 1)
		once := tensor.WindowOptions{Stride: []int{4}}
		check(image.DeformConv2D(offset, unit, mask, vector(100), once), []int{1, 1, 1, 1}, 105)
		g = tensor.DeformConv2DBackward(unit, image, offset, unit, mask, nil, once, tensor.OfOffset, tensor.OfMask)
		check(g.Offset, []int{1, 2, 1, 1}, -5, 2)
		check(g.Mask, []int{1, 1, 1, 1}, 2.5)
	})
}
