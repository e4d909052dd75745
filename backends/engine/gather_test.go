package engine_test

import (
	"math"
	"slices"
	"testing"

	"github.com/kiln/kiln/api"
	"github.com/stretchr/testify/assert"
)

func TestIndexingOnAnyLayout(t *testing.T) {
	forSamples(t, 600, func(t *testing.T, s sampler) {
		op, shape := oneOf(s, api.Gather, api.IndexSelect), s.shape(1)
		dim := s.IntN(len(shape))
		sourceShape, indexShape := slices.Clone(shape), shape
		if op == api.IndexSelect {
			indexShape = shape[dim : dim+1]
		} else {
			sourceShape[s.IntN(len(shape))]++
		}
		sourceShape[dim] = 1 + s.IntN(min(2*shape[dim], 100))
		x := s.source(s.dtype(api.AllDTypes), sourceShape, 0, 128)
		index := s.source(s.dtype(api.Integers), indexShape, 0, sourceShape[dim])
		c := &api.Call{Op: op, In: []api.View{x, index}}
		c.Attrs.SetInt(api.AttrDim, dim)
		planCall(t, c)

		for op == api.IndexSelect && index.Rank() < len(shape)-dim {
			index.Shape, index.Strides = append(index.Shape, 1), append(index.Strides, 0)
		}
		starts := api.Layout{Shape: shape, Strides: slices.Clone(x.Strides), Offset: x.Offset}
		starts.Strides[dim] = 0
		want := numbersAs(&index, shape)
		for i, start := range slices.Collect(starts.Positions()) {
			want[i] = numberAt(&x, start+int(want[i])*x.Strides[dim])
		}
		requireResultOn(t, oneOf(s, allBackends...), c, want)
	})
}

func TestBadIndexIsAnError(t *testing.T) {
	matrix, vector := api.ViewOf(make([]float32, 40), 4, 10), api.ViewOf(make([]float32, 4), 4)
	late := make([]int64, 100_000)
	late[70_000], late[99_999] = 5, 6
	for _, test := range []struct {
		op       api.Op
		x, index api.View
		want     string
	}{
		{api.Gather, vector, api.ViewOf([]int8{0, -1}, 2), "index -1 is out of range for axis 0, of size 4"},
		{api.Gather, vector, api.ViewOf(late, len(late)), "index 5 "},
		{api.Gather, vector, api.ViewOf([]uint64{math.MaxUint64}, 1), "index 18446744073709551615 "},
		{api.IndexSelect, matrix, api.ViewOf([]int64{3, 4}, 2), "index 4 "},
		{api.IndexSelect, matrix, api.ViewOf([]int64{1 << 32}), "index 4294967296 "},
		{api.IndexSelect, api.ViewOf([]float32{}, 0, 3), api.ViewOf([]int64{0}, 1), "index 0 is out of range for axis 0, of size 0"},
	} {
		c := &api.Call{Op: test.op, In: []api.View{test.x, test.index}}
		c.Attrs.SetInt(api.AttrDim, 0)
		planCall(t, c)
		err := genericBackend.Run(c)
		assert.ErrorIs(t, err, api.ErrIndex)
		assert.ErrorContains(t, err, test.want)
	}
}
