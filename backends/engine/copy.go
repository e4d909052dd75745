package engine

import "github.com/kiln/kiln/api"

func init() {
	drivers[api.Cast] = (*engine).cast
	drivers[api.Contiguous] = (*engine).cast
}

func (e *engine) cast(c *api.Call) error { return e.convert(c, &c.Out[0], &c.In[0]) }

// convert copies src, broadcast to dst's shape and cast to its dtype, into dst.
// Both may have any strides.
func (e *engine) convert(c *api.Call, dst, src *api.View) error {
	m := mapping{
		kernel: e.kernels.Cast[src.DType][dst.DType], takes: [maxOperands]api.DType{dst.DType, src.DType},
		grain: lightGrain, copies: true,
	}
	return e.mapViews(c, &m, dst, src)
}

// convertNest is convert from operand 1 of a nest to operand 0.
func (e *engine) convertNest(c *api.Call, n *nest) error {
	m := mapper{engine: e, operands: 2}
	m.nest = *n
	m.mapping = mapping{kernel: e.kernels.Cast[n.dtype[1]][n.dtype[0]], takes: n.dtype, grain: lightGrain, copies: true}
	return m.launch(c, n.elements())
}
