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
	})
}
