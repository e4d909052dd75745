package engine_test

import (
	"math"
	"testing"

	"github.com/kiln/kiln/api"
	"github.com/stretchr/testify/require"
)

func TestDepthwiseConv(t *testing.T) {
	forSamples(t, 150, func(t *testing.T, s sampler) {
		g := &convSample{samples: oneOf(s, 1, 2), groups: oneOf(s, 2, 3, 5, 17, 70, 150), inputs: 1, outputs: oneOf(s, 1, 1, 1, 3)}
		s.anyAxes(g, 5000/(g.samples*g.groups*g.outputs))
		s.checkConv(t, g)
	})
}

func TestFewOutputsConv(t *testing.T) {
	forSamples(t, 60, func(t *testing.T, s sampler) {
		g := &convSample{samples: 1, groups: oneOf(s, 1, 1, 3), inputs: oneOf(s, 1, 2, 5, 20), outputs: oneOf(s, 1, 3, 4)}
		g.addAxis(oneOf(s, 1, 4, 13), oneOf(s, 1, 3), oneOf(s, 1, 2), 1, s.IntN(2), s.IntN(2))
		g.addAxis(oneOf(s, 75, 100), oneOf(s, 2, 3, 7), oneOf(s, 1, 2, 3), oneOf(s, 1, 1, 2), s.IntN(4), s.IntN(4))
		s.checkConv(t, g)
	})
}

func TestFoldedConv(t *testing.T) {
	forSamples(t, 60, func(t *testing.T, s sampler) {
		g := &convSample{samples: oneOf(s, 1, 3), groups: 1, inputs: oneOf(s, 16, 33), outputs: oneOf(s, 1, 3, 4)}
		for range 1 + s.IntN(2) {
			g.addAxis(oneOf(s, 5, 13, 30), oneOf(s, 2, 3), 1, oneOf(s, 1, 2), s.IntN(6), s.IntN(3))
		}
		s.checkConv(t, g)
	})
}

func TestConvOfWholeSamples(t *testing.T) {
	forSamples(t, 150, func(t *testing.T, s sampler) {
		g := &convSample{samples: oneOf(s, 1, 3), groups: 1, inputs: oneOf(s, 1, 9), outputs: oneOf(s, 1, 4)}
		for range 1 + s.IntN(2) {
			size := oneOf(s, 1, 4, 5)
			g.addAxis(size, size, oneOf(s, 1, 2), 1, 0, 0)
		}
		s.checkConv(t, g)
	})
}

func TestFoldingInBands(t *testing.T) {
	forSamples(t, 8, func(t *testing.T, s sampler) {
		g := &convSample{samples: oneOf(s, 1, 2), groups: 1, inputs: 3, outputs: 16}
		stride, padding := oneOf(s, 1, 2, 5), s.IntN(4)
		if s.IntN(2) == 0 {
			g.addAxis(stride*(11000+s.IntN(9)), 9, stride, oneOf(s, 1, 2), padding, padding)
		} else {
			g.addAxis(stride*(300+s.IntN(9)), 3, stride, oneOf(s, 1, 2), padding, padding)
			g.addAxis(37, 3, 1, 1, 1, 1)
		}
		s.checkConvTranspose(t, g)
	})
}

func TestPointwiseConv(t *testing.T) {
	forSamples(t, 60, func(t *testing.T, s sampler) {
		sizes := s.sizes(1500, []int{1, 2}, []int{1, 3, 20, 520}, []int{1, 2, 7, 70})
		g := &convSample{samples: sizes[0], groups: 1, inputs: sizes[1], outputs: sizes[2]}
		g.addAxis(oneOf(s, 1, 2, 5), 1, 1, 1, 0, 0)
		g.addAxis(oneOf(s, 49, 64, 131), 1, 1, 1, 0, 0)
		s.checkConv(t, g)
	})
}

// Winograd's method rounds even whole numbers, and must keep an Inf or NaN to the windows that hold it.
func TestWinogradConv(t *testing.T) {
	forSamples(t, 40, func(t *testing.T, s sampler) {
		sizes := s.sizes(2500, []int{1, 2}, []int{16, 19, 32, 140}, []int{16, 21, 70})
		g := &convSample{samples: sizes[0], groups: 1, inputs: sizes[1], outputs: sizes[2]}
		for _, size := range s.sizes(500, []int{6, 9, 16, 23}, []int{7, 12, 18, 55}) {
			g.addAxis(size, 3, 1, 1, s.IntN(3), s.IntN(3))
		}
		backend, c := oneOf(s, allBackends...), s.convCall(t, g, api.F32)
		if x := &c.In[0]; s.IntN(3) == 0 {
			c.Attrs.SetText(api.AttrActivation, api.None)
			setNumber(x, x.Offset+x.Strides[1]+3*x.Strides[2]+4*x.Strides[3], oneOf(s, math.NaN(), math.Inf(1)))
		}
		want := plainConv(c, g)
		s.maybePrepare(t, backend, c)
		for range 2 { // The second run finds the filters transformed.
			requireWinogradClose(t, backend, c, want)
		}
	})
}

func TestWinogradFilterGradient(t *testing.T) {
	forSamples(t, 20, func(t *testing.T, s sampler) {
		sizes := s.sizes(2500, []int{1, 2, 5}, []int{16, 19, 70}, []int{16, 21, 70})
		g := &convSample{samples: sizes[0], groups: 1, inputs: sizes[1], outputs: sizes[2]}
		for _, size := range s.sizes(400, []int{2, 9, 16, 23}, []int{7, 12, 18, 75}) {
			g.addAxis(size, 3, 1, 1, s.IntN(3), s.IntN(3))
		}
		out, _ := g.positions()
		x, grad := s.reals(api.F32, append([]int{g.samples, g.inputs}, g.size...), 1), s.reals(api.F32, append([]int{g.samples, g.outputs}, out...), 1)
		if s.IntN(3) == 0 {
			setNumber(&x, x.Offset, oneOf(s, math.NaN(), math.Inf(1)))
		}
		c := &api.Call{Op: api.ConvBackward, In: []api.View{grad, x, s.source(api.F32, []int{g.outputs, g.inputs, 3, 3}, 0, 1)}}
		g.setWindow(c)
		c.Attrs.SetInts(api.AttrPaddingEnd, g.end)
		c.Attrs.SetInts(api.AttrOnly, []int{1})
		pixels, grads, want := numbersAs(&x, x.Shape), numbersAs(&grad, grad.Shape), make([]float64, planCall(t, c).Len())
		g.eachTerm(out, func(pixel, filter, position int) { want[filter] += pixels[pixel] * grads[position] })
		requireWinogradClose(t, oneOf(s, allBackends...), c, want)
	})
}

func requireWinogradClose(t *testing.T, backend api.Backend, c *api.Call, want []float64) {
	t.Helper()
	largest := 0.0
	for _, sum := range want {
		if math.Abs(sum) < math.Inf(1) {
			largest = max(largest, math.Abs(sum))
		}
	}
	require.NoError(t, backend.Run(c))
	for i, got := range numbersAs(&c.Out[0], c.Out[0].Shape) {
		if got != want[i] && !(math.Abs(got-want[i]) <= 2e-5*largest) && !(math.IsNaN(got) && math.IsNaN(want[i])) {
			require.Failf(t, "wrong element", "%v on %s: element %d is %v, want %v", c, backend.Info().Name, i, got, want[i])
		}
	}
}

func TestStemConv(t *testing.T) {
	forSamples(t, 25, func(t *testing.T, s sampler) {
		g := &convSample{samples: oneOf(s, 1, 2), groups: 1, inputs: oneOf(s, 1, 3), outputs: oneOf(s, 14, 14, 70)}
		sizes := s.sizes(1200, []int{1, 8, 17}, []int{75, 100, 1100})
		g.addAxis(sizes[0], oneOf(s, 1, 3), oneOf(s, 1, 2), 1, s.IntN(2), s.IntN(2))
		g.addAxis(sizes[1], oneOf(s, 2, 3), oneOf(s, 1, 1, 2), oneOf(s, 1, 1, 2), s.IntN(4), s.IntN(4))
		s.checkConv(t, g)
	})
}
