package tensor_test

import (
	"math"
	"testing"

	"github.com/kiln/kiln/tensor"
	"github.com/stretchr/testify/assert"
)

func init() {
	methodChecks = append(methodChecks, func(s *tensor.Scope, check checker) {
		x := tensor.FromSliceIn(s, []float32{1, 7, 2, 4, 5, 3, 8, 6}, 1, 1, 2, 4)
		grad := tensor.FromSliceIn(s, []float32{4, 8}, 1, 1, 1, 2)
		halve, pooled, whole := tensor.PoolOptions{Kernel: []int{2}}, []int{1, 1, 1, 2}, []int{1, 1, 2, 4}
		check(x.MaxPool(halve), pooled, 7, 8)
		values, indices := x.MaxPoolWithIndices(tensor.PoolOptions{Kernel: []int{2}, Stride: []int{1}, Dilation: []int{1, 2}})
		check(values, pooled, 8, 7)
		check(indices, pooled, 6, 1)
		check(x.AvgPool(halve), pooled, 4, 5)
		check(x.AvgPool(tensor.PoolOptions{Kernel: []int{2, 4}, Padding: []int{0, 2}}), pooled, 2, 2.5)
		check(x.AvgPool(tensor.PoolOptions{Kernel: []int{2, 4}, Padding: []int{0, 2}, ExcludePadding: true}), pooled, 4, 5)
		check(x.MaxPool(tensor.PoolOptions{Kernel: []int{2, 3}, CeilMode: true}), pooled, 8, 6)
		check(x.AdaptiveAvgPool(1), []int{1, 1, 1, 1}, 4.5)
		check(tensor.MaxPoolBackward(grad, x, halve), whole, 0, 4, 0, 0, 0, 0, 8, 0)
		check(tensor.AvgPoolBackward(grad, x, halve), whole, 1, 1, 2, 2, 1, 1, 2, 2)
		check(tensor.AdaptiveAvgPoolBackward(grad, x, 1, 2), whole, 1, 1, 2, 2, 1, 1, 2, 2)
	})
}

func TestPoolingNamesWhatIsWrong(t *testing.T) {
	x := counting(1, 2, 4, 4)
	for cause, o := range map[string]tensor.PoolOptions{
		"kernel_size is missing":        {},
		"stride [0] must be at least 1": {Kernel: []int{2}, Stride: []int{0}},
		"larger than spatial axis 1":    {Kernel: []int{2, 5}},
		"more than half":                {Kernel: []int{3}, Padding: []int{2}},
		"one for each of the 2":         {Kernel: []int{2, 2, 2}},
		"only the padding":              {Kernel: []int{2}, Padding: []int{1}, Dilation: []int{5}},
		"too large":                     {Kernel: []int{math.MaxInt}, Padding: []int{math.MaxInt / 2}},
	} {
		assert.ErrorContains(t, x.MaxPool(o).Err(), cause)
	}
	assert.ErrorContains(t, x.AvgPool(tensor.PoolOptions{Kernel: []int{2}, Dilation: []int{2}}).Err(), "no attribute dilation")
	assert.ErrorContains(t, counting(1, 2, 0).AdaptiveAvgPool(1).Err(), "nothing to pool")
	assert.ErrorIs(t, counting(4, 4).AdaptiveAvgPool(1).Err(), tensor.ErrShape)
	assert.ErrorIs(t, tensor.AdaptiveAvgPoolBackward(x, x, 2).Err(), tensor.ErrShape)
}
