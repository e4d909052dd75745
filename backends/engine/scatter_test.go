package engine_test

import (
	"bytes"
	"runtime"
	"slices"
	"testing"

	"github.com/kiln/kiln/api"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var scatterReductions = map[string]func(old, update float64) float64{
	api.ReduceAssign: func(_, update float64) float64 { return update },
	api.ReduceAdd:    func(old, update float64) float64 { return old + update },
	api.ReduceMul:    func(old, update float64) float64 { return old * update },
	api.ReduceMin:    func(old, update float64) float64 { return min(old, update) },
	api.ReduceMax:    func(old, update float64) float64 { return max(old, update) },
}

// indices is a source of any integer dtype whose values are below size.
func (s sampler) indices(shape []int, size int) api.View {
	d := s.dtype(api.Integers)
	if d.Size() <= 2 {
		size = min(size, 128)
	}
	return s.source(d, shape, 0, size)
}

// requireScatter checks a scatter whose updates, of the given shape, go to row-major targets.
func (s sampler) requireScatter(t *testing.T, c *api.Call, index api.View, shape, updates, targets []int) {
	t.Helper()
	d, reduce := s.dtype(api.AllDTypes), oneOf(s, api.ReduceAssign, api.ReduceAdd, api.ReduceMul, api.ReduceMin, api.ReduceMax)
	high := 9
	if reduce == api.ReduceMul {
		high = 2
	}
	srcShape := slices.Clone(updates)
	if c.Op == api.Scatter {
		srcShape[s.IntN(len(srcShape))] += s.IntN(2)
	}
	x, src := s.source(d, shape, -9, 99), s.source(d, srcShape, -1, high)
	c.In = []api.View{x, index, src}
	c.Attrs.SetText(api.AttrReduce, reduce)
	planCall(t, c)
	c.Out[0] = oneOf(s, c.Out[0], s.destination(d, shape))

	want := numbersAs(&x, shape)
	src.Shape = updates
	for i, update := range numbersAs(&src, updates) {
		want[targets[i]] = scatterReductions[reduce](want[targets[i]], update)
	}
	requireResultOn(t, oneOf(s, allBackends...), c, want)
}

func TestScatterOnAnyLayout(t *testing.T) {
	forSamples(t, 200, func(t *testing.T, s sampler) {
		c, updates := &api.Call{Op: oneOf(s, api.Scatter, api.IndexAssign)}, s.shape(1)
		dim := s.IntN(len(updates))
		c.Attrs.SetInt(api.AttrDim, dim)
		shape, indexShape := slices.Clone(updates), updates[dim:dim+1]
		if c.Op == api.Scatter {
			indexShape = updates
			shape[s.IntN(len(shape))] += s.IntN(2)
		}
		shape[dim] = 1 + s.IntN(2*updates[dim])
		index := s.indices(indexShape, shape[dim])

		spread, lanes := index, api.RowMajor(shape...)
		for spread.Rank() < len(shape)-dim {
			spread.Shape, spread.Strides = append(slices.Clip(spread.Shape), 1), append(slices.Clip(spread.Strides), 0)
		}
		stride := lanes.Strides[dim]
		lanes.Shape, lanes.Strides[dim] = updates, 0
		targets := slices.Collect(lanes.Positions())
		for i, at := range numbersAs(&spread, updates) {
			targets[i] += int(at) * stride
		}
		s.requireScatter(t, c, index, shape, updates, targets)
	})
}

func TestCoordinatesOnAnyLayout(t *testing.T) {
	forSamples(t, 80, func(t *testing.T, s sampler) {
		picked := s.shape(0)
		batch := s.IntN(len(picked) + 1)
		indexed := s.sizes(max(20_000/lengthOf(picked[batch:]), 1), []int{1, 5, 40}, []int{3, 9}, []int{2, 7})[:1+s.IntN(3)]
		shape := slices.Concat(indexed, picked[batch:])
		index := s.indices(append(picked[:batch:batch], len(indexed)), slices.Min(indexed))

		var targets []int
		strides := api.RowMajor(shape...).Strides
		for point := range slices.Chunk(numbersAs(&index, index.Shape), len(indexed)) {
			start := 0
			for axis, at := range point {
				start += int(at) * strides[axis]
			}
			for i := range lengthOf(picked[batch:]) {
				targets = append(targets, start+i)
			}
		}
		if s.IntN(2) == 0 {
			s.requireScatter(t, &api.Call{Op: api.ScatterND}, index, shape, picked, targets)
			return
		}
		c := &api.Call{Op: api.GatherND, In: []api.View{s.source(s.dtype(api.AllDTypes), shape, 0, 128), index}}
		planCall(t, c)
		c.Out[0] = oneOf(s, c.Out[0], s.destination(c.DType(), picked))
		x, want := numbersAs(&c.In[0], shape), make([]float64, len(targets))
		for i, target := range targets {
			want[i] = x[target]
		}
		requireResultOn(t, oneOf(s, allBackends...), c, want)
	})
}

func lengthOf(shape []int) int { return (&api.Layout{Shape: shape}).Len() }

// Sums of fractions show any change in the order of the updates.
func TestScattersAddInOrderOnAnyThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	shapes := [][]int{{1200, 130}, {40, 3000}, {150_000, 1}}
	forSamples(t, 2*len(shapes), func(t *testing.T, s sampler) {
		shape, c := shapes[s.seed/2], &api.Call{Op: []api.Op{api.Scatter, api.IndexAssign}[s.seed%2]}
		x, src, index := make([]float32, lengthOf(shape)), make([]float32, lengthOf(shape)), make([]int64, lengthOf(shape))
		want := make([]float32, len(x))
		for i := range src {
			src[i], index[i] = s.Float32(), s.Int64N(int64(shape[0]))
			at := index[i]
			if c.Op == api.IndexAssign {
				at = index[i/shape[1]]
			}
			want[int(at)*shape[1]+i%shape[1]] += src[i]
		}
		c.In = []api.View{api.ViewOf(x, shape...), api.ViewOf(index, shape[:2-s.seed%2]...), api.ViewOf(src, shape...)}
		c.Attrs.SetInt(api.AttrDim, 0)
		c.Attrs.SetText(api.AttrReduce, api.ReduceAdd)
		for _, c.Threads = range []int{1, 3, 8} {
			out := planCall(t, c)
			require.NoError(t, oneOf(s, allBackends...).Run(c))
			require.True(t, bytes.HasPrefix(out.Data, api.Bytes(want)), "%v on %d threads", c, c.Threads)
		}
	})
}

func TestBadScatterIndexIsAnError(t *testing.T) {
	zeros := func(shape ...int) api.View { return api.ViewOf(make([]float32, lengthOf(shape)), shape...) }
	for _, test := range []struct {
		op         api.Op
		index, src api.View
		want       string
	}{
		{api.Scatter, api.ViewOf([]int8{0, -1}, 1, 2), zeros(1, 2), "index -1 is out of range for axis 0, of size 4"},
		{api.IndexAssign, api.ViewOf([]int64{3, 1 << 32}, 2), zeros(2, 10), "index 4294967296 is out of range for axis 0, of size 4"},
		{api.ScatterND, api.ViewOf([]uint8{0, 10}, 2), zeros(), "index 10 is out of range for axis 1, of size 10"},
		{api.GatherND, api.ViewOf([]int64{1, -1}, 2), api.View{}, "index -1 is out of range for axis 1, of size 10"},
	} {
		c := &api.Call{Op: test.op, In: []api.View{zeros(4, 10), test.index, test.src}}
		switch test.op {
		case api.Scatter, api.IndexAssign:
			c.Attrs.SetInt(api.AttrDim, 0)
		case api.GatherND:
			c.In = c.In[:2]
		}
		for _, backend := range allBackends {
			planCall(t, c)
			err := backend.Run(c)
			assert.ErrorIs(t, err, api.ErrIndex)
			assert.ErrorContains(t, err, test.want)
		}
	}
}
