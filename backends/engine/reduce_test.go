package engine_test

import (
	"math"
	"slices"
	"testing"

	"github.com/kiln/kiln/api"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// reducedGroups lists, for each result of a planned reduction, the elements
// that make it, both in row-major order.
func reducedGroups(c *api.Call) [][]float64 {
	x := &c.In[0]
	kept := slices.Clone(x.Shape)
	for axis := range kept {
		if c.Reduces(axis) {
			kept[axis] = 1
		}
	}
	groups, numbers := make([][]float64, c.Out[0].Len()), numbersAs(x, x.Shape)
	for i, group := range positionsAs(api.RowMajor(kept...), x.Shape) {
		groups[group] = append(groups[group], numbers[i])
	}
	return groups
}

func (s sampler) reduction(op api.Op, x api.View) *api.Call {
	c := &api.Call{Op: op, In: []api.View{x}}
	c.Attrs.SetBool(api.AttrKeepDim, s.IntN(2) == 0)
	if op != api.ArgMax {
		c.Attrs.SetInts(api.AttrDims, s.Perm(x.Rank())[:s.IntN(x.Rank()+1)])
	} else if s.IntN(3) > 0 {
		c.Attrs.SetInt(api.AttrDim, s.IntN(max(x.Rank(), 1)))
	}
	return c
}

func TestReductionsOnAnyLayout(t *testing.T) {
	forSamples(t, 1500, func(t *testing.T, s sampler) {
		op := oneOf(s, api.Sum, api.Sum, api.Mean, api.Amax, api.ArgMax)
		d := s.dtype(op.DTypes())
		x := s.source(d, s.shape(0), -50, 100)
		if d != api.Bool {
			// A lone extreme shows whether every element is seen.
			positions := slices.Collect(x.Positions())
			setNumber(&x, oneOf(s, positions...), 127)
			if api.Floats.Has(d) && s.IntN(4) == 0 {
				setNumber(&x, oneOf(s, positions...), math.NaN())
			}
		}
		c := s.reduction(op, x)
		planCall(t, c)
		var want []float64
		for _, group := range reducedGroups(c) {
			want = append(want, plainReduction(op, d, group))
		}
		requireResult(t, c, want)
	})
}

// plainReduction is exact for whole numbers whose sums an f32 holds.
func plainReduction(op api.Op, d api.DType, group []float64) float64 {
	sum, greatest := 0.0, slices.Max(group)
	for _, x := range group {
		sum += x
	}
	switch {
	case op == api.Amax:
		return greatest
	case op == api.ArgMax:
		return float64(slices.IndexFunc(group, func(x float64) bool { return x == greatest || math.IsNaN(x) }))
	case op == api.Sum:
		return sum
	case d.Compute() == api.F32:
		return float64(float32(sum) / float32(len(group)))
	}
	return sum / float64(len(group))
}

func TestLongSumsStayAccurate(t *testing.T) {
	const n, term = 1 << 20, float32(0.1)
	for _, shape := range [][]int{{n, 1}, {n / 2, 2}, {n / 256, 256}, {256, n / 256}} {
		for dim, size := range shape {
			c := &api.Call{Op: api.Sum, In: []api.View{api.ViewOf(slices.Repeat([]float32{term}, n), shape...)}}
			c.Attrs.SetInts(api.AttrDims, []int{dim})
			out := planCall(t, c)
			require.NoError(t, genericBackend.Run(c))
			assert.InEpsilon(t, float64(term)*float64(size), api.Elements[float32](out)[0], 1e-6, "%v along %d", shape, dim)
		}
	}
}

func TestReductionsOfNothing(t *testing.T) {
	for op, want := range map[api.Op]float64{api.Sum: 0, api.Mean: math.NaN()} {
		c := &api.Call{Op: op, In: []api.View{api.ViewOf([]api.Float16{}, 2, 0)}}
		c.Attrs.SetInts(api.AttrDims, []int{1})
		planCall(t, c)
		requireResult(t, c, []float64{want, want})
	}
}
