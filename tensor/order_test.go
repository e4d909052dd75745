package tensor_test

import (
	"math"
	"testing"

	"github.com/kiln/kiln/tensor"
	"github.com/stretchr/testify/assert"
)

func init() {
	methodChecks = append(methodChecks, func(s *tensor.Scope, check checker) {
		x := tensor.FromSliceIn(s, []int32{3, 1, 2, 1, 5, 5}, 2, 3)
		values, indices := x.Sort(1, true)
		check(values, []int{2, 3}, 3, 2, 1, 5, 5, 1)
		check(indices, []int{2, 3}, 0, 2, 1, 1, 2, 0)
		check(x.ArgSort(0, false), []int{2, 3}, 1, 0, 0, 0, 1, 1)
		values, indices = x.TopK(2, -1, false)
		check(values, []int{2, 2}, 1, 2, 1, 5)
		check(indices, []int{2, 2}, 1, 2, 0, 1)
		values, indices = x.Median(0)
		check(values, []int{3}, 1, 1, 2)
		check(indices, []int{3}, 1, 0, 0)
	})
}

func TestMedianOfFloats(t *testing.T) {
	nan := math.NaN()
	values, indices := tensor.FromSlice([]float64{4, 1, 3, 2, 0, nan, 1, nan}, 2, 4).Median(1)
	assert.InDeltaSlice(t, []float64{2, nan}, valuesOf[float64](t, values), 0)
	assert.Equal(t, []int64{3, 1}, valuesOf[int64](t, indices))

	values, indices = tensor.Scalar[float32](7).Median(0)
	holds(t, values, []int{}, 7)
	assert.Equal(t, []int64{0}, valuesOf[int64](t, indices))
}

func TestAFailedOrderingGivesTwoFailedTensors(t *testing.T) {
	failWith := func(cause error) func(values, indices *tensor.Tensor) {
		return func(values, indices *tensor.Tensor) {
			t.Helper()
			assert.ErrorIs(t, values.Err(), cause)
			values.Release()
			assert.ErrorIs(t, indices.Err(), cause)
		}
	}
	x := counting(2, 3)
	failWith(tensor.ErrAxis)(x.Sort(2, false))
	failWith(tensor.ErrAxis)(x.Median(2))
	failWith(tensor.ErrArgument)(x.TopK(4, 1, true))
	failWith(tensor.ErrArgument)(x.TopK(-1, 1, true))
	failWith(tensor.ErrShape)(counting(2, 0).Median(1))
	failWith(assert.AnError)(tensor.Failed(assert.AnError).Sort(0, false))
	failWith(assert.AnError)(tensor.Failed(assert.AnError).Median(0))
	assert.ErrorIs(t, x.ArgSort(2, false).Err(), tensor.ErrAxis)
}
