package engine

import (
	"unsafe"

	"github.com/kiln/kiln/api"
)

// isHead reports a layer that makes a few numbers of each whole sample, as the head of a classifier does.
func isHead(c *api.Call, window *api.Window, groups int) bool {
	x, weight, out := &c.In[0], &c.In[1], &c.Out[0]
	for _, a := range window {
		if a.Kernel != a.In || a.Out != 1 || a.Padding != 0 || a.Dilation != 1 {
			return false
		}
	}
	return groups == 1 && out.Shape[1] <= fewChannels && x.Len() > 0 && x.IsContiguous() && weight.IsContiguous() &&
		out.IsContiguous() && !api.Halves.Has(out.DType) && !c.In[3].Present()
}

// convAsLinear runs such a layer as a linear one, whose dot products fill their vectors.
func (e *engine) convAsLinear(c *api.Call) error {
	p, linear := passes{engine: e, call: c}, *c
	x, weight, out := &c.In[0], &c.In[1], &c.Out[0]
	samples, outputs, depth := out.Shape[0], out.Shape[1], x.Len()/out.Shape[0]
	matrix := relaid(weight, []int{outputs, depth}, []int{depth, 1})
	if f, ok := weight.Prepared.(*preparedFilters); ok {
		// Its one panel has a row for each channel of each tap.
		matrix.Data, matrix.Offset, matrix.Strides = unsafe.Slice((*byte)(f.stack.data), f.bytes()), 0, []int{1, f.width()}
		x = p.denseIn(channelsLast(x.Rank()), x)
	}
	linear.In = []api.View{*relaid(x, []int{samples, depth}, []int{depth, 1}), *matrix, c.In[2], {}}
	linear.Out = []api.View{*relaid(out, []int{samples, outputs}, []int{outputs, 1})}
	p.run(func() error { return e.linear(&linear) })
	return p.release()
}
