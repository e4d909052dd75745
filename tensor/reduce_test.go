package tensor_test

import (
	"math"
	"testing"

	"github.com/kiln/kiln/tensor"
	"github.com/stretchr/testify/assert"
)

func init() {
	methodChecks = append(methodChecks, func(s *tensor.Scope, check checker) {
		x, sparse := tensor.FromSliceIn(s, []float32{1, -2, 4, 3}, 2, 2), tensor.FromSliceIn(s, []int32{0, 0, 5, 7}, 2, 2)
		pair, row, square := []int{2}, []int{1, 2}, []int{2, 2}
		check(x.Prod(), nil, -24)
		check(x.ProdKeepDim(0), row, 4, -6)
		check(x.Var(1), pair, 4.5, 0.5)
		check(x.VarWith(tensor.VarOptions{KeepDim: true}, 0), row, 2.25, 6.25)
		check(x.Std(), nil, math.Sqrt(7))
		check(x.MulScalar(1000).Cast(tensor.F16).StdWith(tensor.VarOptions{}, 0), pair, 1500, 2500)
		check(sparse.Any(1), pair, 0, 1)
		check(sparse.AnyKeepDim(0), row, 1, 1)
		check(sparse.All(1), pair, 0, 1)
		check(sparse.AllKeepDim(0), row, 0, 0)
		check(x.Amin(1), pair, -2, 3)
		check(x.AminKeepDim(0), row, 1, -2)
		check(x.ArgMin(1), pair, 1, 1)
		check(x.ArgMinKeepDim(0), row, 0, 0)
		check(x.ArgMinAll(), nil, 1)
		check(x.CumSum(1), square, 1, -1, 4, 7)
		check(x.CumProd(0), square, 1, -2, 4, -6)
		check(x.CumMax(1), square, 1, 1, 4, 4)
		check(x.CumMin(0), square, 1, -2, 1, -2)
	})
}

func TestNothingHasNoExtreme(t *testing.T) {
	empty := tensor.Zeros(tensor.F32, 2, 0)
	assert.ErrorContains(t, empty.Amin(1).Err(), "axis 1 is empty, so there is no amin")
	assert.ErrorContains(t, empty.ArgMaxAll().Err(), "axis 1 is empty, so there is no argmax")
}
