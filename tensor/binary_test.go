package tensor_test

import (
	"math"
	"testing"

	"github.com/kiln/kiln/tensor"
	"github.com/stretchr/testify/assert"
)

func init() { methodChecks = append(methodChecks, checkIntegerMethods, checkChoiceMethods) }

func checkIntegerMethods(s *tensor.Scope, check checker) {
	shape, x, two := []int{3}, tensor.FromSliceIn(s, []int16{-7, 2, 5}, 3), s.Full(tensor.I16, 2)
	for _, method := range []struct {
		withTensor func(*tensor.Tensor) *tensor.Tensor
		withNumber func(tensor.Number) *tensor.Tensor
		want       []float64
	}{
		{x.FloorDivide, x.FloorDivideScalar, []float64{-4, 1, 2}},
		{x.Remainder, x.RemainderScalar, []float64{1, 0, 1}},
		{x.Fmod, x.FmodScalar, []float64{-1, 0, 1}},
		{x.Pow, x.PowScalar, []float64{49, 4, 25}},
		{x.Minimum, x.MinimumScalar, []float64{-7, 2, 2}},
		{x.Eq, x.EqScalar, []float64{0, 1, 0}},
		{x.Ne, x.NeScalar, []float64{1, 0, 1}},
		{x.Lt, x.LtScalar, []float64{1, 0, 0}},
		{x.Le, x.LeScalar, []float64{1, 1, 0}},
		{x.Gt, x.GtScalar, []float64{0, 0, 1}},
		{x.Ge, x.GeScalar, []float64{0, 1, 1}},
		{x.BitwiseAnd, x.BitwiseAndScalar, []float64{0, 2, 0}},
		{x.BitwiseOr, x.BitwiseOrScalar, []float64{-5, 2, 7}},
		{x.BitwiseXor, x.BitwiseXorScalar, []float64{-5, 0, 7}},
		{x.ShiftLeft, x.ShiftLeftScalar, []float64{-28, 8, 20}},
		{x.ShiftRight, x.ShiftRightScalar, []float64{-2, 0, 1}},
	} {
		check(method.withTensor(two), shape, method.want...)
		check(method.withNumber(2), shape, method.want...)
	}
	check(x.BitwiseNot(), shape, 6, -3, -6)
	check(x.Sign(), shape, -1, 1, 1)
}

func checkChoiceMethods(s *tensor.Scope, check checker) {
	shape, odd := []int{3}, tensor.FromSliceIn(s, []float64{math.NaN(), math.Inf(-1), 1}, 3)
	check(odd.IsNaN(), shape, 1, 0, 0)
	check(odd.IsInf(), shape, 0, 1, 0)
	for _, dtype := range []tensor.DType{tensor.F32, tensor.BF16, tensor.I8} {
		x, two := tensor.FromSliceIn(s, []int8{-7, 2, 5}, 3).Cast(dtype), s.Full(dtype, 2)
		check(tensor.Where(odd.IsNaN(), two, x), shape, 2, 2, 5)
		check(tensor.WhereScalar(odd.IsNaN(), x, 9), shape, -7, 9, 9)
		check(x.Clamp(two, nil), shape, 2, 2, 5)
		check(x.Clamp(nil, two), shape, -7, 2, 2)
		check(x.ClampScalar(0, 3), shape, 0, 2, 3)
		check(x.ClampScalar(nil, 3), shape, -7, 2, 3)
		check(x.ClampScalar(0, nil), shape, 0, 2, 5)
	}
}

func TestBadOperandsOfChoicesAndDivisions(t *testing.T) {
	x := tensor.Ones(tensor.U8, 3)
	assert.ErrorIs(t, x.ClampScalar(-1, nil).Err(), tensor.ErrArgument)
	assert.ErrorIs(t, tensor.WhereScalar(x, x, 0).Err(), tensor.ErrDType)
	assert.Error(t, tensor.WhereScalar(x.EqScalar(1), nil, 0).Err())
	for _, divide := range []func(tensor.Number) *tensor.Tensor{x.DivScalar, x.FloorDivideScalar, x.RemainderScalar, x.FmodScalar} {
		assert.ErrorContains(t, divide(0).Err(), "integer division by zero")
	}
}
