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
	if op != api.ArgMax && op != api.ArgMin {
		c.Attrs.SetInts(api.AttrDims, s.Perm(x.Rank())[:s.IntN(x.Rank()+1)])
	} else if s.IntN(3) > 0 {
		c.Attrs.SetInt(api.AttrDim, s.IntN(max(x.Rank(), 1)))
	}
	return c
}

func TestReductionsOnAnyLayout(t *testing.T) {
	forSamples(t, 800, func(t *testing.T, s sampler) {
		op := oneOf(s, api.Sum, api.Mean, api.Amax, api.Amin, api.ArgMax, api.ArgMin, api.Any, api.All)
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
	sum, extreme := 0.0, slices.Max(group)
	for _, x := range group {
		sum += x
	}
	if op == api.Amin || op == api.ArgMin {
		extreme = slices.Min(group)
	}
	switch {
	case op == api.Any && slices.ContainsFunc(group, func(x float64) bool { return x != 0 }), op == api.All && !slices.Contains(group, 0):
		return 1
	case op == api.Any || op == api.All:
		return 0
	case op == api.Amax || op == api.Amin:
		return extreme
	case op == api.ArgMax || op == api.ArgMin:
		return float64(slices.IndexFunc(group, func(x float64) bool { return x == extreme || math.IsNaN(x) }))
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

func TestLongScansDoNotDrift(t *testing.T) {
	const n, term = 3 << 17, float32(0.1)
	for _, shape := range [][]int{{n, 1}, {n / 3, 3}, {3, n / 3}} {
		dim := slices.Index(shape, slices.Max(shape))
		c := &api.Call{Op: api.CumSum, In: []api.View{api.ViewOf(slices.Repeat([]float32{term}, n), shape...)}}
		c.Attrs.SetInt(api.AttrDim, dim)
		out := planCall(t, c)
		require.NoError(t, genericBackend.Run(c))
		worst, step := 0.0, api.RowMajor(shape...).Strides[dim]
		for i, got := range numbersAs(out, shape) {
			worst = max(worst, math.Abs(got/float64(term)/float64(i/step%shape[dim]+1)-1))
		}
		assert.Less(t, worst, 1e-6, "%v", shape)
	}
}

func TestProductOfAnExpandedAxis(t *testing.T) {
	x := api.ViewOf([]int8{-1, 3}, 1, 2)
	x.Shape[0], x.Strides[0] = 11, 0
	c := &api.Call{Op: api.Prod, In: []api.View{x}}
	c.Attrs.SetInts(api.AttrDims, []int{0})
	planCall(t, c)
	requireResult(t, c, []float64{-1, 177147})
}

func TestAnIntegerMeanWrapsOnAnExpandedAxisToo(t *testing.T) {
	// Five times 2^62 wraps to 2^62.
	x := api.ViewOf([]int64{1 << 62}, 1)
	x.Shape[0], x.Strides[0] = 5, 0
	c := &api.Call{Op: api.Mean, In: []api.View{x}}
	out := planCall(t, c)
	require.NoError(t, genericBackend.Run(c))
	assert.Equal(t, []int64{1 << 62 / 5}, api.Elements[int64](out))
}

func TestReductionsOfNothing(t *testing.T) {
	for op, want := range map[api.Op]float64{api.Sum: 0, api.Mean: math.NaN()} {
		c := &api.Call{Op: op, In: []api.View{api.ViewOf([]api.Float16{}, 2, 0)}}
		c.Attrs.SetInts(api.AttrDims, []int{1})
		planCall(t, c)
		requireResult(t, c, []float64{want, want})
	}
}

func TestScansOnAnyLayout(t *testing.T) {
	steps := map[api.Op]func(a, b float64) float64{
		api.CumSum: func(a, b float64) float64 { return a + b }, api.CumProd: func(a, b float64) float64 { return a * b },
		api.CumMax: math.Max, api.CumMin: math.Min,
	}
	forSamples(t, 300, func(t *testing.T, s sampler) {
		op := oneOf(s, api.CumSum, api.CumProd, api.CumMax, api.CumMin)
		low, high := -50, 100
		if op == api.CumProd {
			low, high = -1, 2
		}
		x := s.source(s.dtype(op.DTypes()), s.shape(1), low, high)
		c, dim := &api.Call{Op: op, In: []api.View{x}}, s.IntN(x.Rank())
		c.Attrs.SetInt(api.AttrDim, dim)
		planCall(t, c)
		want, step := numbersAs(&x, x.Shape), api.RowMajor(x.Shape...).Strides[dim]
		for i := range want {
			if x.Shape[dim] > 1 && i/step%x.Shape[dim] > 0 {
				want[i] = steps[op](want[i-step], want[i])
			}
		}
		requireResult(t, c, want)
	})
}

func TestVarianceOnAnyLayoutAtALargeMean(t *testing.T) {
	forSamples(t, 300, func(t *testing.T, s sampler) {
		c := s.reduction(api.Var, s.source(api.F32, s.shape(0), 1<<23, 1<<23+9))
		c.Attrs.SetFloat(api.AttrCorrection, 0)
		out := planCall(t, c)
		require.NoError(t, genericBackend.Run(c))
		got := numbersAs(out, out.Shape)
		for i, group := range reducedGroups(c) {
			mean, want := plainReduction(api.Mean, api.F64, group), 0.0
			for _, x := range group {
				want += (x - mean) * (x - mean) / float64(len(group))
			}
			require.InDelta(t, want, got[i], 1e-5*want)
		}
	})
}
