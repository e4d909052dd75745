package engine_test

import (
	"math"
	"slices"
	"testing"

	"github.com/kiln/kiln/api"
	"github.com/stretchr/testify/require"
)

// poolTaps returns the elements of window o along a spatial axis, and its mean's divisor.
func poolTaps(c *api.Call, axis, o int) (taps []int, divisor int) {
	size := c.In[0].Shape[2+axis]
	if c.Op == api.AdaptiveAvgPool {
		count := c.Out[0].Shape[2+axis]
		for i := o * size / count; i*count < (o+1)*size; i++ {
			taps = append(taps, i)
		}
		return taps, len(taps)
	}
	padding, dilation := c.Attrs.Ints(api.AttrPadding)[axis], 1
	if c.Op == api.MaxPool {
		dilation = c.Attrs.Ints(api.AttrDilation)[axis]
	}
	for k := range c.Attrs.Ints(api.AttrKernelSize)[axis] {
		i := o*c.Attrs.Ints(api.AttrStride)[axis] + k*dilation - padding
		if i >= 0 && i < size {
			taps, divisor = append(taps, i), divisor+1
		} else if c.Op == api.AvgPool && c.Attrs.Bool(api.AttrCountIncludePad) && i < size+padding {
			divisor++
		}
	}
	return taps, divisor
}

// plainPool works out a planned pooling by nested loops, with its indices, and the gradient of x for grad.
func plainPool(c *api.Call, grad []float64) (y, indices, dx []float64) {
	in, out := &c.In[0], &c.Out[0]
	x, planes := numbersAs(in, in.Shape), in.Shape[0]*in.Shape[1]
	size, count := len(x)/planes, out.Len()/planes
	y, indices, dx = make([]float64, out.Len()), make([]float64, out.Len()), make([]float64, len(x))
	for o := range count {
		window, divisor, below := []int{0}, 1.0, count
		for axis, positions := range out.Shape[2:] {
			below /= positions
			taps, n := poolTaps(c, axis, o/below%positions)
			var longer []int
			for _, outer := range window {
				for _, i := range taps {
					longer = append(longer, outer*in.Shape[2+axis]+i)
				}
			}
			window, divisor = longer, divisor*float64(n)
		}
		for plane := range planes {
			at, x, dx, best := plane*count+o, x[plane*size:], dx[plane*size:], window[0]
			for _, i := range window {
				if c.Op != api.MaxPool {
					y[at] += x[i]
					dx[i] += grad[at] / divisor
				} else if x[i] > x[best] || math.IsNaN(x[i]) {
					best = i
				}
			}
			if y[at] /= divisor; c.Op == api.MaxPool {
				y[at], indices[at] = x[best], float64(best)
				dx[best] += grad[at]
			}
		}
	}
	return y, indices, dx
}

// poolImage is a source that is channels-first, channels-last or laid out in any way.
func (s sampler) poolImage(d api.DType, shape []int) api.View {
	v := s.source(d, shape, -9, 10)
	switch order := []int{0, 1, 2, 3, 4}[:len(shape)]; s.IntN(3) {
	case 0:
		v.SetDense(order)
	case 1:
		v.SetDense(append(slices.Delete(order, 1, 2), 1))
	}
	return v
}

// pooling draws a call, which may be invalid.
func (s sampler) pooling() *api.Call {
	choices := [][]int{{1, 1, 2, 3}, {1, 2, 3, 17, 70}}
	for range 1 + s.IntN(3) {
		choices = append(choices, []int{1, 2, 5, 7, 12, 33, 70, 150, 2500, 9000})
	}
	shape := s.sizes(oneOf(s, 300, 3000, 3000, 40_000), choices...)
	c := &api.Call{Op: oneOf(s, api.MaxPool, api.MaxPool, api.AvgPool, api.AvgPool, api.AdaptiveAvgPool)}
	c.In = append(c.In, s.poolImage(s.dtype(api.Floats), shape))
	var kernel, stride, padding, dilation, sizes []int
	for _, size := range shape[2:] {
		k := oneOf(s, 1, 2, 2, 3, 3, 5, 18, size/2+1, size)
		kernel, padding = append(kernel, k), append(padding, oneOf(s, 0, k/2, k/3))
		stride, dilation = append(stride, max(oneOf(s, 1, 2, 2, 3, 4, 5, k), k/8)), append(dilation, oneOf(s, 1, 1, 2, 3))
		sizes = append(sizes, oneOf(s, 1, 1, 2, 7, size/2+1, size, size+3))
	}
	if c.Op == api.AdaptiveAvgPool {
		c.Attrs.SetInts(api.AttrOutputSize, sizes)
		return c
	}
	c.Attrs.SetInts(api.AttrKernelSize, kernel)
	c.Attrs.SetInts(api.AttrStride, stride)
	c.Attrs.SetInts(api.AttrPadding, padding)
	c.Attrs.SetBool(api.AttrCeilMode, s.IntN(2) == 0)
	if c.Op == api.MaxPool {
		c.Attrs.SetInts(api.AttrDilation, dilation)
	} else {
		c.Attrs.SetBool(api.AttrCountIncludePad, s.IntN(2) == 0)
	}
	return c
}

// tiledPooling draws a call whose windows hold each element once.
func (s sampler) tiledPooling() *api.Call {
	c := &api.Call{Op: oneOf(s, api.MaxPool, api.AvgPool, api.AdaptiveAvgPool)}
	shape, kernel, dtype := []int{oneOf(s, 1, 2), oneOf(s, 3, 24)}, []int{2, 2}, api.F32
	if c.Op != api.MaxPool {
		kernel, dtype = []int{oneOf(s, 1, 2, 3), oneOf(s, 2, 3, 8)}, s.dtype(api.Floats)
	}
	sizes := []int{oneOf(s, 7, 13), 1 + s.IntN(40)}
	c.In = append(c.In, s.poolImage(dtype, append(shape, sizes[0]*kernel[0], sizes[1]*kernel[1])))
	if c.Op == api.AdaptiveAvgPool {
		c.Attrs.SetInts(api.AttrOutputSize, sizes)
		return c
	}
	c.Attrs.SetInts(api.AttrKernelSize, kernel)
	return c
}

func TestPoolingOnAnyGeometry(t *testing.T) { checkPooling(t, 600, sampler.pooling) }

func TestPoolingOverTiles(t *testing.T) { checkPooling(t, 200, sampler.tiledPooling) }

func checkPooling(t *testing.T, samples int, draw func(sampler) *api.Call) {
	t.Helper()
	backwardOf := map[api.Op]api.Op{
		api.MaxPool: api.MaxPoolBackward, api.AvgPool: api.AvgPoolBackward, api.AdaptiveAvgPool: api.AdaptiveAvgPoolBackward,
	}
	if testing.Short() {
		samples /= 10
	}
	forSamples(t, samples, func(t *testing.T, s sampler) {
		c, backward, backend := &api.Call{}, &api.Call{}, oneOf(s, allBackends...)
		for valid := false; !valid; valid = c.Plan() == nil {
			c = draw(s)
			backward.Attrs.CopyFrom(&c.Attrs)
		}
		x := &c.In[0]
		for range s.IntN(2) * (1 + x.Len()/50) {
			setNumber(x, s.IntN(len(x.Data)/x.DType.Size()), oneOf(s, math.NaN(), math.Inf(-1)))
		}
		out := planCall(t, c)
		grad := s.poolImage(x.DType, out.Shape)
		y, indices, dx := plainPool(c, numbersAs(&grad, out.Shape))
		backward.Op, backward.In = backwardOf[c.Op], []api.View{grad, *x}
		if c.Op != api.MaxPool {
			requireClose(t, backend, c, y, 32)
			planCall(t, backward)
			requireClose(t, backend, backward, dx, 64)
			return
		}
		requireResultOn(t, backend, c, y)
		c.Attrs.SetBool(api.AttrReturnIndices, true)
		planCall(t, c)
		c.Out[1].Data = guardedBytes(len(indices) * api.I64.Size())
		requireResultOn(t, backend, c, y)
		require.True(t, slices.Equal(indices, numbersAs(&c.Out[1], c.Out[1].Shape)), "indices of %v", c)
		planCall(t, backward)
		requireResultOn(t, backend, backward, dx)
	})
}
