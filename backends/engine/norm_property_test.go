package engine_test

import (
	"bytes"
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/kiln/kiln/api"
	"github.com/stretchr/testify/require"
)

func TestSoftmaxBackwardOnAnyLayout(t *testing.T) {
	forSamples(t, 100, func(t *testing.T, s sampler) {
		shape, dim := s.lineShape()
		d := oneOf(s, api.F32, s.dtype(api.Floats))
		grad, x := s.reals(d, shape, 1), s.reals(d, shape, 10)
		c := &api.Call{Op: api.SoftmaxBackward, In: []api.View{grad, x}}
		c.Attrs.SetInt(api.AttrDim, dim)
		planCall(t, c)

		want, xs, length, step := numbersAs(&grad, shape), numbersAs(&x, shape), shape[dim], api.RowMajor(shape...).Strides[dim]
		for i := range len(want) / length {
			start, line, dot := i/step*step*length+i%step, make([]float64, length), 0.0
			for j := range line {
				line[j] = xs[start+j*step]
			}
			line = plainSoftmax(line)
			for j, y := range line {
				dot += y * want[start+j*step]
			}
			for j, y := range line {
				want[start+j*step] = y * (want[start+j*step] - dot)
			}
		}
		requireClose(t, oneOf(s, allBackends...), c, want, 8)
	})
}

func TestChannelNormsOnAnyLayout(t *testing.T) {
	forSamples(t, 200, func(t *testing.T, s sampler) {
		const eps = 0.25
		sizes := s.sizes(oneOf(s, 3000, 3000, 3000, 150_000), []int{1, 2, 9}, []int{1, 2, 5}, []int{1, 3, 16, 130}, []int{1, 2, 7, 49, 300, 70_000})
		groups, channels, run := sizes[1], sizes[1]*sizes[2], sizes[3]
		shape, d := []int{sizes[0], channels, run}, oneOf(s, api.F32, s.dtype(api.Floats))
		vector := func() api.View { return s.reals(d, shape[1:2], 0.125) }
		x, mean, variance, weight, bias := s.reals(d, shape, 3), vector(), vector(), s.maybe(vector()), s.maybe(vector())
		want := numbersAs(&x, shape)
		c := &api.Call{Op: api.GroupNorm, In: []api.View{x, weight, bias}}
		if s.IntN(2) == 0 {
			c.Attrs.SetInt(api.AttrGroups, groups)
			for group := range slices.Chunk(want, channels/groups*run) {
				standardise(group, eps)
			}
		} else {
			c.Op, c.In = api.BatchNorm, []api.View{x, mean, variance, weight, bias}
			means, variances := numbersAs(&mean, mean.Shape), numbersAs(&variance, mean.Shape)
			for i := range want {
				want[i] = (want[i] - means[i/run%channels]) / math.Sqrt(variances[i/run%channels]+eps)
			}
		}
		c.Attrs.SetFloat(api.AttrEps, eps)
		planCall(t, c)
		weights, biases := numbersOr(&weight, mean.Shape, 1), numbersOr(&bias, mean.Shape, 0)
		for i := range want {
			want[i] = want[i]*weights[i/run%channels] + biases[i/run%channels]
		}
		requireClose(t, oneOf(s, allBackends...), c, want, max(8, math.Sqrt(float64(channels/groups*run))))
	})
}

func standardise(values []float64, eps float64) {
	var sum, squares float64
	for _, x := range values {
		sum += x
	}
	mean := sum / float64(len(values))
	for _, x := range values {
		squares += (x - mean) * (x - mean)
	}
	for i, x := range values {
		values[i] = (x - mean) / math.Sqrt(squares/float64(len(values))+eps)
	}
}

func TestNormsHaveTheSameBitsOnAnyThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	calls := []struct {
		op     api.Op
		attr   api.Attr
		value  int
		shapes [][]int
	}{
		{api.Softmax, api.AttrDim, 1, [][]int{{300, 130}}},
		{api.LogSoftmax, api.AttrDim, 0, [][]int{{4200, 17}}},
		{api.SoftmaxBackward, api.AttrDim, 0, [][]int{{70_000}, {70_000}}},
		{api.RMSNorm, api.AttrAxes, 1, [][]int{{1, 70_000}}},
		{api.GroupNorm, api.AttrGroups, 2, [][]int{{2, 40, 900}, {40}, {40}}},
		{api.LayerNormBackward, api.AttrAxes, 1, [][]int{{700, 60}, {700, 60}, {60}, {60}}},
	}
	forSamples(t, 4*len(calls), func(t *testing.T, s sampler) {
		call, backend := calls[s.seed%len(calls)], oneOf(s, allBackends...)
		c := &api.Call{Op: call.op}
		c.Attrs.SetInt(call.attr, call.value)
		for _, shape := range call.shapes {
			c.In = append(c.In, s.reals(api.F32, shape, 1))
		}
		planCall(t, c)
		var alone []byte
		for _, c.Threads = range []int{1, 2, 3, 8} {
			for i := range c.Out {
				c.Out[i].Data = guardedBytes(c.Out[i].Len() * api.F32.Size())
			}
			require.NoError(t, backend.Run(c))
			var results []byte
			for i := range c.Out {
				results = append(results, c.Out[i].Data...)
			}
			if alone == nil {
				alone = results
			}
			require.True(t, bytes.Equal(alone, results), "%v on %d threads", c, c.Threads)
		}
	})
}
