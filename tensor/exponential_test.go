package tensor_test

import (
	"math"

	"github.com/kiln/kiln/tensor"
)

func init() {
	methodChecks = append(methodChecks, func(s *tensor.Scope, check checker) {
		half, two := s.Full(tensor.F32, 0.5), s.Full(tensor.F32, 2)
		check(half.Expm1(), nil, math.Expm1(0.5))
		check(half.Log1p(), nil, math.Log(1.5))
		check(half.Log2(), nil, -1)
		check(half.Log10(), nil, math.Log10(0.5))
		check(half.Sinh(), nil, math.Sinh(0.5))
		check(half.Cosh(), nil, math.Cosh(0.5))
		check(half.Tanh(), nil, math.Tanh(0.5))
		check(half.Asinh(), nil, math.Asinh(0.5))
		check(two.Acosh(), nil, math.Acosh(2))
		check(half.Atanh(), nil, math.Atanh(0.5))
		check(half.Pow(two).PowScalar(-1.5), nil, 8)

		x, pair := tensor.FromSliceIn(s, []float32{-2, 1}), []int{2}
		low, high := math.Log1p(math.Exp(-2)), math.Log1p(math.E)
		check(x.LeakyRelu(0.25), pair, -0.5, 1)
		check(x.Prelu(two), pair, -4, 1)
		check(x.Elu(3), pair, 3*math.Expm1(-2), 1)
		check(x.Sigmoid(), pair, 1/(1+math.Exp(2)), 1/(1+math.Exp(-1)))
		check(x.LogSigmoid(), pair, -2-low, 1-high)
		check(x.HardSigmoid(), pair, 1.0/6, 2.0/3)
		check(x.HardSigmoidWith(0.25, 0.625), pair, 0.125, 0.875)
		check(x.HardSwish(), pair, -1.0/3, 2.0/3)
		check(x.Softplus(), pair, low, high)
		check(x.Mish(), pair, -2*math.Tanh(low), math.Tanh(high))
	})
}
