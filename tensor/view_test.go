package tensor_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/tensor"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestViewsShowTheRightElementsAndShareThem(t *testing.T) {
	values := []float32{0, 1, 2, 3, 4, 5}
	x := tensor.Wrap(values, 2, 3)
	line := x.View(-1)
	cases := map[string]struct {
		view  *tensor.Tensor
		shape []int
		want  []float64
	}{
		"transpose":        {x.Transpose(0, -1), []int{3, 2}, []float64{0, 3, 1, 4, 2, 5}},
		"permute":          {x.Unsqueeze(1).Permute(-1, 0, 1), []int{3, 2, 1}, []float64{0, 3, 1, 4, 2, 5}},
		"flip":             {x.Flip(1), []int{2, 3}, []float64{2, 1, 0, 5, 4, 3}},
		"flip both":        {x.Flip(0, 1), []int{2, 3}, []float64{5, 4, 3, 2, 1, 0}},
		"narrow":           {x.Narrow(1, -2, 2), []int{2, 2}, []float64{1, 2, 4, 5}},
		"narrow to none":   {x.Narrow(0, 2, 0), []int{0, 3}, nil},
		"slice":            {line.Slice(0, 1, tensor.End, 2), []int{3}, []float64{1, 3, 5}},
		"slice clipped":    {line.Slice(0, -100, -4, 1), []int{2}, []float64{0, 1}},
		"slice back":       {line.Slice(0, -1, tensor.End, -2), []int{3}, []float64{5, 3, 1}},
		"slice back to":    {line.Slice(0, 100, 2, -1), []int{3}, []float64{5, 4, 3}},
		"slice to none":    {line.Slice(0, 1, 4, -1), []int{0}, nil},
		"slice huge step":  {line.Slice(0, 4, tensor.End, math.MinInt), []int{1}, []float64{4}},
		"select":           {x.Select(1, -1), []int{2}, []float64{2, 5}},
		"expand":           {x.Narrow(1, 1, 1).Expand(2, -1, 2), []int{2, 2, 2}, []float64{1, 1, 4, 4, 1, 1, 4, 4}},
		"unfold":           {line.Unfold(0, 3, 2), []int{2, 3}, []float64{0, 1, 2, 2, 3, 4}},
		"squeeze":          {x.View(1, 6, 1).Squeeze(), []int{6}, []float64{0, 1, 2, 3, 4, 5}},
		"squeeze named":    {x.View(1, 6, 1).Squeeze(1, 2), []int{1, 6}, []float64{0, 1, 2, 3, 4, 5}},
		"unsqueeze":        {x.Select(0, 1).Unsqueeze(-1), []int{3, 1}, []float64{3, 4, 5}},
		"flatten":          {x.View(1, 2, 3).Flip(1, 2).Flatten(1, -1), []int{1, 6}, []float64{5, 4, 3, 2, 1, 0}},
		"flatten a scalar": {line.Select(0, 4).Flatten(0, -1), []int{1}, []float64{4}},
		"diagonal above":   {x.Diagonal(1, 0, 1), []int{2}, []float64{1, 5}},
		"diagonal below":   {x.Diagonal(-1, 0, 1), []int{1}, []float64{3}},
		"diagonal outside": {x.Diagonal(math.MinInt, 0, 1), []int{0}, nil},
		"chunk":            {line.Chunk(4, 0)[2], []int{2}, []float64{4, 5}},
		"chunk left empty": {line.Chunk(4, 0)[3], []int{0}, nil},
		"split":            {x.Split([]int{1, 2}, 1)[1], []int{2, 2}, []float64{1, 2, 4, 5}},
		"as strided":       {x.Select(0, 1).AsStrided([]int{2, 2}, []int{2, -1}, 1), []int{2, 2}, []float64{1, 0, 3, 2}},
		"reshape":          {x.Reshape(3, 2), []int{3, 2}, []float64{0, 1, 2, 3, 4, 5}},
		"contiguous":       {x.Select(0, 1).Contiguous(), []int{3}, []float64{3, 4, 5}},
	}
	// The change comes after the views were made, so a copy would miss it.
	for i := range values {
		values[i] += 10
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) { holds(t, c.view.SubScalar(10), c.shape, c.want...) })
	}
}

func TestViewSucceedsExactlyWhenStridesExist(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	shapes := [][]int{{24}, {2, 12}, {4, 6}, {6, 4}, {2, 3, 4}, {4, 1, 3, 2}, {2, 2, 2, 3}, {1, 3, 8, 1}, {1, 2, 3, 2, 2}}
	storage, viewed := counting(2048), 0
	for range 3000 {
		from, to := shapes[r.IntN(len(shapes))], shapes[r.IntN(len(shapes))]
		strides, step := make([]int, len(from)), 1
		for axis, size := range slices.Backward(from) {
			strides[axis] = step * []int{1, 1, 1, 1, 1, 2, -1, 0}[r.IntN(8)]
			step = strides[axis] * size
		}
		x := storage.AsStrided(from, strides, 1024)
		want := valuesOf[float32](t, x)
		require.Equal(t, want, valuesOf[float32](t, x.Reshape(to...)))

		// Each value is its own position, so the only candidate strides can be read off.
		candidate := api.RowMajor(to...)
		for axis, next := range candidate.Strides {
			candidate.Strides[axis] = int(want[next%24] - want[0])
		}
		candidate.Offset = 1024
		possible := slices.EqualFunc(slices.Collect(candidate.Positions()), want, func(p int, v float32) bool { return p == int(v) })
		require.Equal(t, possible, x.View(to...).Err() == nil, "%v with strides %v as %v", from, strides, to)
		if possible {
			viewed++
		}
	}
	assert.InDelta(t, 1500, viewed, 1200, "both outcomes must be common")
}

func TestReshapeOwnsItsCopy(t *testing.T) {
	x := counting(2, 3)
	y := x.Transpose(0, 1).Reshape(6)
	x.Release()
	holds(t, y, []int{6}, 0, 3, 1, 4, 2, 5)
	y.Release()
	assert.ErrorIs(t, y.Err(), tensor.ErrReleased)
}
