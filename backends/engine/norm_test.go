package engine_test

import (
	"math"
	"slices"
	"testing"

	"github.com/kiln/kiln/api"
	"github.com/stretchr/testify/require"
)

func plainSoftmax(line []float64) []float64 {
	peak, sum, powers := slices.Max(line), 0.0, make([]float64, len(line))
	for i, x := range line {
		powers[i] = math.Exp(x - peak)
		sum += powers[i]
	}
	for i := range powers {
		powers[i] /= sum
	}
	return powers
}

// lineShape is a shape whose given axis is sometimes as long as a kernel takes, or longer.
func (s sampler) lineShape() (shape []int, axis int) {
	if s.IntN(16) > 0 {
		shape = s.shape(1)
		return shape, s.IntN(len(shape))
	}
	shape, axis = []int{2, 2}, s.IntN(2)
	shape[axis] = oneOf(s, 1<<12, 1<<12+1, 1<<16, 1<<16+1)
	return shape, axis
}

func TestSoftmaxOnAnyLayout(t *testing.T) {
	forSamples(t, 400, func(t *testing.T, s sampler) {
		shape, dim := s.lineShape()
		x := s.reals(oneOf(s, api.F32, s.dtype(api.Floats)), shape, oneOf(s, 1.0, 10, 1000))
		setNumber(&x, oneOf(s, slices.Collect(x.Positions())...), oneOf(s, 12, 12, math.NaN(), math.Inf(1), math.Inf(-1)))
		c := &api.Call{Op: api.Softmax, In: []api.View{x}}
		c.Attrs.SetInt(api.AttrDim, dim)
		out := planCall(t, c)

		want, length, step := numbersAs(&x, shape), shape[dim], api.RowMajor(shape...).Strides[dim]
		var sumOfFirst float64
		for i := range len(want) / length {
			start, line := i/step*step*length+i%step, make([]float64, length)
			for j := range line {
				line[j] = want[start+j*step]
			}
			for j, weight := range plainSoftmax(line) {
				want[start+j*step] = weight
			}
		}
		requireClose(t, oneOf(s, allBackends...), c, want, max(8, math.Sqrt(float64(length))))
		// The weights of a long line are too small for an absolute bound to check.
		if got := numbersAs(out, shape); out.DType != api.F16 && !math.IsNaN(want[0]) {
			for j := range length {
				sumOfFirst += got[j*step]
			}
			require.InDelta(t, 1, sumOfFirst, epsilon[out.DType]+float64(length)*epsilon[out.DType.Compute()])
		}
	})
}

func TestLayerNormOnAnyLayout(t *testing.T) {
	forSamples(t, 400, func(t *testing.T, s sampler) {
		const eps = 0.25
		shape, first := s.lineShape()
		d := oneOf(s, api.F32, s.dtype(api.Floats))
		weightDType := d
		if d == api.F32 {
			weightDType = oneOf(s, d, api.BF16)
		}
		row := shape[first:]
		x, weight, bias := s.reals(d, shape, 3), s.maybe(s.reals(weightDType, row, 1)), s.maybe(s.reals(weightDType, row, 1))
		c := &api.Call{Op: api.LayerNorm, In: []api.View{x, weight, bias}}
		c.Attrs.SetInt(api.AttrAxes, len(row))
		c.Attrs.SetFloat(api.AttrEps, eps)
		planCall(t, c)

		want, weights, biases := numbersAs(&x, shape), numbersOr(&weight, row, 1), numbersOr(&bias, row, 0)
		for line := range slices.Chunk(want, len(weights)) {
			standardise(line, eps)
			for i, x := range line {
				line[i] = x*weights[i] + biases[i]
			}
		}
		// The plain loop's own rounding grows with the length, and shows at f64.
		slack := 8 * math.Sqrt(float64(len(weights)))
		if d == api.F64 {
			slack = 8 * float64(len(weights))
		}
		requireClose(t, oneOf(s, allBackends...), c, want, slack)
	})
}

func TestLayerNormSurvivesALargeMean(t *testing.T) {
	for _, backend := range allBackends {
		for _, pairs := range []int{2, 192, 40_000} {
			c := &api.Call{Op: api.LayerNorm, In: []api.View{api.ViewOf(slices.Repeat([]float32{9999, 10_001}, pairs), 2*pairs)}}
			c.Attrs.SetFloat(api.AttrEps, 0)
			planCall(t, c)
			requireClose(t, backend, c, slices.Repeat([]float64{-1, 1}, pairs), 8)
		}
	}
}

// No float lies between the two values, so their mean cannot be stored.
func TestLayerNormCorrectsItsMean(t *testing.T) {
	for _, backend := range allBackends {
		for _, pairs := range []int{1, 40_000} {
			for _, x := range []api.View{
				api.ViewOf(slices.Repeat([]float32{1 << 23, 1<<23 + 1}, pairs), 1, 2*pairs),
				api.ViewOf([]float64{1 << 52, 1<<52 + 1}, 1, 2),
			} {
				c := &api.Call{Op: api.LayerNorm, In: []api.View{x}}
				c.Attrs.SetFloat(api.AttrEps, 0)
				planCall(t, c)
				requireClose(t, backend, c, slices.Repeat([]float64{-1, 1}, x.Len()/2), 8)
			}
		}
	}
}
