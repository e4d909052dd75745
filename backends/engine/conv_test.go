package engine_test

import (
	"slices"
	"testing"

	"github.com/kiln/kiln/api"
	"github.com/stretchr/testify/require"
)

// convSample is the geometry of a convolution.
type convSample struct {
	samples, groups, inputs, outputs int // channels of one group
	size, kernel                     []int
	stride, dilation, padding, end   []int
}

func (g *convSample) addAxis(size, kernel, stride, dilation, padding, end int) {
	size = max(size, (kernel-1)*dilation+1-padding-end)
	g.size, g.kernel = append(g.size, size), append(g.kernel, kernel)
	g.stride, g.dilation = append(g.stride, stride), append(g.dilation, dilation)
	g.padding, g.end = append(g.padding, padding), append(g.end, end)
}

// anyAxes draws spatial axes of about room elements in all.
func (s sampler) anyAxes(g *convSample, room int) {
	sizes := []int{0, 1, 2, 5, 7, 12, 19, 33, 70, 150, 600}
	padded := s.IntN(3) > 0
	for _, size := range s.sizes(max(room, 1), slices.Repeat([][]int{sizes}, 1+s.IntN(3))...) {
		padding, end := 0, 0
		if padded {
			padding, end = oneOf(s, 0, 1, 1, 4), oneOf(s, 0, 1, 1, 3)
		}
		g.addAxis(size, oneOf(s, 1, 2, 3, 3, 5-len(g.size)), oneOf(s, 1, 1, 1, 2, 5), oneOf(s, 1, 1, 1, 2, 4), padding, end)
	}
}

// imageSource is a source that is often dense, with its channels first or last.
func (s sampler) imageSource(d api.DType, shape []int, limit int) api.View {
	if s.IntN(4) == 0 {
		return s.source(d, shape, -limit, limit+1)
	}
	v := api.View{DType: d, Layout: api.RowMajor(shape...)}
	if s.IntN(2) == 0 {
		v.SetDense(append([]int{0, 2, 3, 4}[:len(shape)-1], 1))
	}
	v.Data = guardedBytes(v.Len() * d.Size())
	for i := range v.Len() {
		setNumber(&v, i, float64(s.IntN(2*limit+1)-limit))
	}
	return v
}

// convCall plans a convolution of small whole numbers.
func (s sampler) convCall(t *testing.T, g *convSample, d api.DType) *api.Call {
	weightDType := d
	if d == api.F32 {
		weightDType = oneOf(s, d, d, d, api.F16, api.BF16)
	}
	c := &api.Call{Op: api.Conv, In: []api.View{
		s.imageSource(d, append([]int{g.samples, g.groups * g.inputs}, g.size...), 3),
		s.imageSource(weightDType, append([]int{g.groups * g.outputs, g.inputs}, g.kernel...), 3),
		s.maybe(s.source(weightDType, []int{g.groups * g.outputs}, -9, 9)),
	}}
	g.setWindow(c)
	c.Attrs.SetInts(api.AttrPaddingEnd, g.end)
	c.Attrs.SetInt(api.AttrGroups, g.groups)
	c.Attrs.SetText(api.AttrActivation, oneOf(s, api.None, api.None, api.ActivationRelu, api.ActivationRelu, api.ActivationGelu, api.ActivationSilu))
	shape := slices.Clone(planCall(t, c).Shape)
	switch s.IntN(4) {
	case 0:
		c.In[3] = s.imageSource(d, shape, 9)
	case 1:
		c.In[3] = s.source(d, s.broadcastable(shape), -9, 9)
	}
	planCall(t, c)
	return c
}

func countOf(sizes []int) int { return (&api.Layout{Shape: sizes}).Len() }

// eachTerm visits each product of a convolution with the given spatial sizes of its
// result, by row-major indices into the input, the weight and the result.
func (g *convSample) eachTerm(out []int, visit func(pixel, filter, position int)) {
	pixels, positions, taps, outputs := countOf(g.size), countOf(out), countOf(g.kernel), g.groups*g.outputs
	for i := range positions * taps {
		position, tap := i/taps, i%taps
		pixel := g.source(out, position, tap)
		for channel := 0; pixel >= 0 && channel < g.samples*outputs; channel++ {
			from, filter := channel/g.outputs*g.inputs, channel%outputs*g.inputs
			for input := range g.inputs {
				visit((from+input)*pixels+pixel, (filter+input)*taps+tap, channel*positions+position)
			}
		}
	}
}

// source is the pixel that a tap reads, or -1 for padding.
func (g *convSample) source(out []int, position, tap int) (pixel int) {
	for axis, step := len(g.size)-1, 1; axis >= 0; axis-- {
		at := position%out[axis]*g.stride[axis] + tap%g.kernel[axis]*g.dilation[axis] - g.padding[axis]
		if at < 0 || at >= g.size[axis] {
			return -1
		}
		pixel, step = pixel+at*step, step*g.size[axis]
		position, tap = position/out[axis], tap/g.kernel[axis]
	}
	return pixel
}

// setWindow gives c the attributes that all of a convolution's relatives have.
func (g *convSample) setWindow(c *api.Call) {
	c.Attrs.SetInts(api.AttrStride, g.stride)
	c.Attrs.SetInts(api.AttrDilation, g.dilation)
	c.Attrs.SetInts(api.AttrPadding, g.padding)
}

// plainConv is the definition of conv, in row-major order.
func plainConv(c *api.Call, g *convSample) []float64 {
	shape := c.Out[0].Shape
	x, weight := numbersAs(&c.In[0], c.In[0].Shape), numbersAs(&c.In[1], c.In[1].Shape)
	bias, sums := numbersOr(&c.In[2], shape[1:2], 0), numbersOr(&c.In[3], shape, 0)
	positions := countOf(shape[2:])
	g.eachTerm(shape[2:], func(pixel, filter, position int) { sums[position] += x[pixel] * weight[filter] })
	activation := plainActivations[c.Attrs.Text(api.AttrActivation)]
	for i, sum := range sums {
		sums[i] = activation(sum + bias[i/positions%shape[1]])
	}
	return sums
}

// maybePrepare leaves the weight of a convolution only in the backend's own form, half of the time.
func (s sampler) maybePrepare(t *testing.T, backend api.Backend, c *api.Call) {
	if weight := &c.In[1]; weight.Len() > 0 && s.IntN(2) == 0 {
		form, err := backend.(api.Preparer).Prepare(&api.Call{Op: api.Conv}, weight)
		require.NoError(t, err)
		*weight = api.View{DType: weight.DType, Layout: api.RowMajor(weight.Shape...), Prepared: form}
	}
}

// Sums of small whole numbers are exact in any order.
func (s sampler) checkConv(t *testing.T, g *convSample) {
	backend, c := oneOf(s, allBackends...), s.convCall(t, g, oneOf(s, api.F32, api.F32, s.dtype(api.Floats)))
	want := plainConv(c, g)
	s.maybePrepare(t, backend, c)
	requireClose(t, backend, c, want, 4)
}

func TestConvOnAnyGeometry(t *testing.T) {
	forSamples(t, 500, func(t *testing.T, s sampler) {
		sizes := s.sizes(1500, []int{1, 1, 2, 3}, []int{1, 1, 1, 2, 5}, []int{0, 1, 2, 3, 4, 7, 15, 200, 520}, []int{1, 2, 7, 16, 24, 33, 64, 70, 150})
		g := &convSample{samples: sizes[0], groups: sizes[1], inputs: sizes[2], outputs: sizes[3]}
		s.anyAxes(g, 5000/(g.samples*g.groups*(g.inputs+g.outputs)))
		s.checkConv(t, g)
	})
}

func TestPreparedFiltersRestore(t *testing.T) {
	forSamples(t, 60, func(t *testing.T, s sampler) {
		shape := s.sizes(5000, around(2, 16, 24, 64, 128), around(2, 40), around(2), around(2), around(2))[:3+s.IntN(3)]
		plain := s.imageSource(s.dtype(api.Floats), shape, 100)
		form, err := oneOf(s, allBackends...).(api.Preparer).Prepare(&api.Call{Op: api.Conv}, &plain)
		require.NoError(t, err)
		restored := api.View{DType: plain.DType, Layout: api.RowMajor(shape...), Data: guardedBytes(plain.Len() * plain.DType.Size())}
		require.NoError(t, form.(api.Restorer).Restore(new(api.Call), &restored))
		require.True(t, slices.Equal(numbersAs(&plain, shape), numbersAs(&restored, shape)))
	})
}
