package engine_test

import (
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/kiln/kiln/api"
	"github.com/stretchr/testify/require"
)

// positions returns the spatial sizes of g's result, and what each axis of the input has to spare.
func (g *convSample) positions() (out, spare []int) {
	for i, size := range g.size {
		slack := g.padding[i] + size + g.end[i] - (g.kernel[i]-1)*g.dilation[i] - 1
		out, spare = append(out, slack/g.stride[i]+1), append(spare, slack%g.stride[i])
	}
	return out, spare
}

// evenAxes draws axes that are not empty, and are padded alike at both ends.
func (s sampler) evenAxes(g *convSample, axes, room int) {
	for _, size := range s.sizes(max(room, 1), slices.Repeat([][]int{{1, 2, 5, 7, 12, 19, 33, 70, 300}}, axes)...) {
		padding := oneOf(s, 0, 0, 1, 1, 4)
		g.addAxis(size, oneOf(s, 1, 2, 3, 4, 7-2*axes), oneOf(s, 1, 1, 2, 2, 3, 6), oneOf(s, 1, 1, 1, 2, 4), padding, padding)
	}
}

func (s sampler) anyChannels() *convSample {
	if s.IntN(5) == 0 {
		return &convSample{samples: oneOf(s, 1, 2), groups: oneOf(s, 2, 17, 70), inputs: 1, outputs: oneOf(s, 1, 1, 2)}
	}
	channels := []int{0, 1, 2, 3, 4, 5, 7, 9, 15, 70, 140}
	sizes := s.sizes(1000, []int{0, 1, 1, 1, 1, 2, 2, 3, 5}, []int{1, 1, 1, 2, 3}, channels, channels)
	return &convSample{samples: sizes[0], groups: sizes[1], inputs: sizes[2], outputs: sizes[3]}
}

// convTensors is a convolution's input, weight and result, and what its terms give each of them from the other two.
type convTensors struct {
	x, weight, y       api.View
	ofX, ofWeight, ofY []float64
}

func (s sampler) convTensors(g *convSample) (v convTensors) {
	d := oneOf(s, api.F32, api.F32, s.dtype(api.Floats))
	weightDType := d
	if d == api.F32 {
		weightDType = oneOf(s, d, d, d, api.F16, api.BF16)
	}
	out, _ := g.positions()
	v.x = s.imageSource(d, append([]int{g.samples, g.groups * g.inputs}, g.size...), 2)
	v.weight = s.imageSource(weightDType, append([]int{g.groups * g.outputs, g.inputs}, g.kernel...), 2)
	v.y = s.imageSource(d, append([]int{g.samples, g.groups * g.outputs}, out...), 2)
	x, weight, y := numbersAs(&v.x, v.x.Shape), numbersAs(&v.weight, v.weight.Shape), numbersAs(&v.y, v.y.Shape)
	v.ofX, v.ofWeight, v.ofY = make([]float64, len(x)), make([]float64, len(weight)), make([]float64, len(y))
	g.eachTerm(out, func(pixel, filter, position int) {
		v.ofX[pixel] += weight[filter] * y[position]
		v.ofWeight[filter] += x[pixel] * y[position]
		v.ofY[position] += x[pixel] * weight[filter]
	})
	return v
}

func channelSums(v *api.View) []float64 {
	sums := make([]float64, v.Shape[1])
	for i, x := range numbersAs(v, v.Shape) {
		sums[i/countOf(v.Shape[2:])%len(sums)] += x
	}
	return sums
}

// checkGradients asks for the gradients one at a time, and then for all at once, which must give the same.
func (s sampler) checkGradients(t *testing.T, c *api.Call, want ...[]float64) {
	t.Helper()
	backend := oneOf(s, allBackends...)
	var inputs []int
	var alone [][]byte
	for input := range want {
		if c.In[1+input].Present() {
			c.Attrs.SetInts(api.AttrOnly, []int{input})
			inputs, alone = append(inputs, input), append(alone, planCall(t, c).Data)
			requireClose(t, backend, c, want[input], 4)
		}
	}
	c.Attrs.SetInts(api.AttrOnly, inputs)
	require.NoError(t, c.Plan())
	for i := range c.Out {
		c.Out[i].Data = guardedBytes(len(alone[i]))
	}
	require.NoError(t, backend.Run(c))
	for i := range c.Out {
		require.True(t, slices.Equal(alone[i], c.Out[i].Data), "gradient %d of %v", i, c)
	}
}

func TestConvBackward(t *testing.T) {
	forSamples(t, 200, func(t *testing.T, s sampler) {
		g := s.anyChannels()
		s.anyAxes(g, 5000/max(g.samples*g.groups*(g.inputs+g.outputs), 1))
		v := s.convTensors(g)
		c := &api.Call{Op: api.ConvBackward, In: []api.View{v.y, v.x, v.weight, s.maybe(s.source(v.weight.DType, v.y.Shape[1:2], 0, 1))}}
		g.setWindow(c)
		c.Attrs.SetInts(api.AttrPaddingEnd, g.end)
		c.Attrs.SetInt(api.AttrGroups, g.groups)
		s.checkGradients(t, c, v.ofX, v.ofWeight, channelSums(&v.y))
	})
}

func TestConvTranspose(t *testing.T) {
	forSamples(t, 240, func(t *testing.T, s sampler) {
		g := s.anyChannels()
		if s.IntN(4) == 0 { // A few channels of many are folded.
			g.groups, g.inputs, g.outputs = 1, oneOf(s, 1, 3), oneOf(s, 16, 33)
		}
		s.evenAxes(g, 1+s.IntN(3), 5000/max(g.samples*g.groups*(g.inputs+g.outputs), 1))
		s.checkConvTranspose(t, g)
	})
}

func (s sampler) checkConvTranspose(t *testing.T, g *convSample) {
	v := s.convTensors(g)
	bias := s.maybe(s.source(v.weight.DType, v.x.Shape[1:2], -9, 9))
	c := &api.Call{Op: api.ConvTranspose, In: []api.View{v.y, v.weight, bias}}
	_, spare := g.positions()
	g.setWindow(c)
	c.Attrs.SetInts(api.AttrOutputPadding, spare)
	c.Attrs.SetInt(api.AttrGroups, g.groups)
	shifts := numbersOr(&bias, v.x.Shape[1:2], 0)
	for i := range v.ofX {
		v.ofX[i] += shifts[i/countOf(g.size)%len(shifts)]
	}
	require.Equal(t, v.x.Shape, planCall(t, c).Shape)
	requireClose(t, oneOf(s, allBackends...), c, v.ofX, 4)

	c.Op, c.In = api.ConvTransposeBackward, []api.View{v.x, v.y, v.weight, bias}
	s.checkGradients(t, c, v.ofY, v.ofWeight, channelSums(&v.x))
}

func TestColumns(t *testing.T) {
	forSamples(t, 100, func(t *testing.T, s sampler) {
		g, d := &convSample{samples: oneOf(s, 1, 2), inputs: oneOf(s, 1, 3, 20)}, s.dtype(api.Floats)
		s.evenAxes(g, 2, oneOf(s, 1000, 1000, 1000, 10_000)/(g.samples*g.inputs))
		out, _ := g.positions()
		pixels, taps, positions := countOf(g.size), countOf(g.kernel), countOf(out)
		image := s.imageSource(d, append([]int{g.samples, g.inputs}, g.size...), 9)
		columns := s.imageSource(d, []int{g.samples, g.inputs * taps, positions}, 9)
		x, y := numbersAs(&image, image.Shape), numbersAs(&columns, columns.Shape)
		unfolded, folded := make([]float64, len(y)), make([]float64, len(x))
		for i := range y {
			if pixel := g.source(out, i%positions, i/positions%taps); pixel >= 0 {
				pixel += i / positions / taps * pixels
				unfolded[i], folded[pixel] = x[pixel], folded[pixel]+y[i]
			}
		}
		c := &api.Call{Op: api.Im2Col, In: []api.View{image}}
		g.setWindow(c)
		c.Attrs.SetInts(api.AttrKernelSize, g.kernel)
		planCall(t, c)
		requireClose(t, oneOf(s, allBackends...), c, unfolded, 0)
		c.Op, c.In[0] = api.Col2Im, columns
		c.Attrs.SetInts(api.AttrOutputSize, g.size)
		planCall(t, c)
		requireClose(t, oneOf(s, allBackends...), c, folded, 0)
	})
}

// plainDeform is the definition of deform_conv2d without a bias, and of its gradients. in is grad, x, offset, weight and mask.
func plainDeform(g *convSample, fields int, in []api.View) (result []float64, gradients [][]float64) {
	out, _ := g.positions()
	taps, positions, channels := countOf(g.kernel), countOf(out), g.groups*g.inputs
	grad, x, offset, weight := numbersAs(&in[0], in[0].Shape), numbersAs(&in[1], in[1].Shape), numbersAs(&in[2], in[2].Shape), numbersAs(&in[3], in[3].Shape)
	mask := numbersOr(&in[4], append([]int{g.samples, fields * taps}, out...), 1)
	result = make([]float64, len(grad))
	ofX, ofOffset, ofWeight, ofMask := make([]float64, len(x)), make([]float64, len(offset)), make([]float64, len(weight)), make([]float64, len(mask))
	for i := range g.samples * channels * taps * positions {
		position, tap, channel, sample := i%positions, i/positions%taps, i/positions/taps%channels, i/positions/taps/channels
		entry := (sample*fields+channel/(channels/fields))*taps + tap
		down, across, scale := 2*entry*positions+position, (2*entry+1)*positions+position, entry*positions+position
		atY := float64(position/out[1]*g.stride[0]+tap/g.kernel[1]*g.dilation[0]-g.padding[0]) + offset[down]
		atX := float64(position%out[1]*g.stride[1]+tap%g.kernel[1]*g.dilation[1]-g.padding[1]) + offset[across]
		for corner := range 4 {
			row, col := int(math.Floor(atY))+corner/2, int(math.Floor(atX))+corner%2
			if row < 0 || row >= g.size[0] || col < 0 || col >= g.size[1] {
				continue
			}
			pixel := ((sample*channels+channel)*g.size[0]+row)*g.size[1] + col
			shareY, shareX := 1-math.Abs(atY-float64(row)), 1-math.Abs(atX-float64(col))
			for o := range g.outputs {
				output := channel/g.inputs*g.outputs + o
				filter, at := (output*g.inputs+channel%g.inputs)*taps+tap, (sample*g.groups*g.outputs+output)*positions+position
				share, term := shareY*shareX*mask[scale], grad[at]*weight[filter]*x[pixel]
				result[at] += share * weight[filter] * x[pixel]
				ofX[pixel] += share * weight[filter] * grad[at]
				ofWeight[filter] += share * x[pixel] * grad[at]
				ofMask[scale] += term * shareY * shareX
				ofOffset[down] += term * mask[scale] * shareX * float64(corner/2*2-1)
				ofOffset[across] += term * mask[scale] * shareY * float64(corner%2*2-1)
			}
		}
	}
	return result, [][]float64{ofX, ofOffset, ofWeight, ofMask, channelSums(&in[0])}
}

// Offsets in quarters of a pixel keep every sum exact.
func TestDeformConv(t *testing.T) {
	forSamples(t, 80, func(t *testing.T, s sampler) {
		sizes := s.sizes(700, []int{0, 1, 1, 1, 2, 3}, []int{1, 1, 2, 3}, []int{1, 2, 6, 18, 140}, []int{1, 5, 70, 520})
		g := &convSample{samples: sizes[0], groups: sizes[1], inputs: sizes[2], outputs: sizes[3]}
		s.evenAxes(g, 2, 1500/max(g.samples*g.groups*(g.inputs+g.outputs), 1))
		v, fields := s.convTensors(g), oneOf(s, 1, 2, 3)
		if v.x.Shape[1]%fields != 0 {
			fields = g.groups
		}
		places := func(perTap int) []int {
			return append([]int{g.samples, perTap * fields * countOf(g.kernel)}, v.y.Shape[2:]...)
		}
		offset, mask := s.imageSource(v.x.DType, places(2), 0), s.maybe(s.imageSource(v.x.DType, places(1), 2))
		for i := range len(offset.Data) / offset.DType.Size() {
			setNumber(&offset, i, float64(s.IntN(25)-12)/4)
		}
		bias := s.maybe(s.source(v.weight.DType, v.y.Shape[1:2], -9, 9))
		in := []api.View{v.y, v.x, offset, v.weight, mask, bias}
		result, gradients := plainDeform(g, fields, in)
		shifts := numbersOr(&bias, v.y.Shape[1:2], 0)
		for i := range result {
			result[i] += shifts[i/countOf(v.y.Shape[2:])%len(shifts)]
		}
		c := &api.Call{Op: api.DeformConv2D, In: in[1:]}
		g.setWindow(c)
		planCall(t, c)
		requireClose(t, oneOf(s, allBackends...), c, result, 4)
		c.Op, c.In = api.DeformConv2DBackward, in
		s.checkGradients(t, c, gradients...)
	})
}

func TestConvGradientsHaveTheSameBitsOnAnyThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	forSamples(t, 5, func(t *testing.T, s sampler) {
		op, input := api.ConvBackward, s.seed
		shapes := [][]int{{3, 20, 18, 18}, {3, 24, 20, 20}, {20, 24, 3, 3}}
		if s.seed >= 2 {
			op, input, shapes = api.DeformConv2DBackward, s.seed-2, slices.Insert(shapes, 2, []int{3, 18, 18, 18})
		}
		c := &api.Call{Op: op}
		for _, shape := range shapes {
			c.In = append(c.In, s.reals(api.F32, shape, 1))
		}
		c.Attrs.SetInts(api.AttrOnly, []int{input})
		requireSameBitsOnAnyThreads(t, allBackends[len(allBackends)-1], c)
	})
}
