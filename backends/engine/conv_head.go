package engine

import "github.com/kiln/kiln/api"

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
	flat := func(v *api.View) api.View {
		cols := v.Len() / v.Shape[0]
		return *relaid(v, []int{v.Shape[0], cols}, []int{cols, 1})
	}
	linear.In, linear.Out = []api.View{flat(&c.In[0]), flat(p.plainFilters(&c.In[1])), c.In[2], {}}, []api.View{flat(&c.Out[0])}
	p.run(func() error { return e.linear(&linear) })
	return p.release()
}
