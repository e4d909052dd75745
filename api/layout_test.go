package api_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kiln/kiln/api"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLayoutsAgreeWithNestedLoops(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		l := api.Layout{Offset: random.IntN(24) - 2}
		want := []int{l.Offset}
		for range random.IntN(4) {
			size, stride := random.IntN(4), random.IntN(9)-4
			l.Shape, l.Strides = append(l.Shape, size), append(l.Strides, stride)
			var inner []int
			for _, position := range want {
				for i := range size {
					inner = append(inner, position+i*stride)
				}
			}
			want = inner
		}
		require.Equal(t, want, slices.Collect(l.Positions()), l)
		require.Equal(t, len(want), l.Len(), l)

		low, high, contiguous := 0, 0, true
		for i, position := range want {
			low, high, contiguous = slices.Min(want), slices.Max(want)+1, contiguous && position == l.Offset+i
		}
		gotLow, gotHigh := l.Span()
		require.Equal(t, [2]int{low, high}, [2]int{gotLow, gotHigh}, l)
		require.Equal(t, contiguous, l.IsContiguous(), l)
		storage := random.IntN(30)
		require.Equal(t, low >= 0 && high <= storage, l.Check(storage) == nil, "%v in %d", l, storage)
	}
}

func TestCheckIsNotFooledByOverflow(t *testing.T) {
	for _, l := range []api.Layout{
		{Shape: []int{5}, Strides: []int{math.MaxInt/2 + 1}},
		{Shape: []int{3}, Strides: []int{math.MinInt}},
		{Shape: []int{2, 2}, Strides: []int{math.MaxInt, math.MaxInt}, Offset: 2},
		{Offset: math.MaxInt},
		{Offset: math.MinInt},
		{Shape: []int{2}},
	} {
		assert.ErrorIs(t, l.Check(10), api.ErrShape, l)
	}
}

func TestOrderUndoesSetDense(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 200 {
		l, order := api.Layout{Shape: []int{2, 3, 4, 5, 2}}, random.Perm(5)
		l.SetDense(order)
		l.Strides[random.IntN(5)] *= -1
		require.Equal(t, order, l.Order(nil))
	}
	expanded := api.Layout{Shape: []int{2, 9, 3}, Strides: []int{1, 0, 2}}
	assert.Equal(t, []int{2, 1, 0}, expanded.Order(nil))
	assert.Equal(t, []int{4, 4, 1}, api.RowMajor(3, 0, 4).Strides)
}

func TestViewsShareTheirValues(t *testing.T) {
	values := []int16{1, 2, 3, 4}
	v := api.ViewOf(values, 2)
	v.Offset = 1
	*(*int16)(v.Pointer()) = 7
	assert.Equal(t, []int16{7, 3}, api.Elements[int16](&v))
	assert.Equal(t, []int16{1, 7, 3, 4}, values)
}
