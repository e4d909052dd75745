package engine

import "github.com/kiln/kiln/api"

func init() {
	drivers[api.Cast] = (*engine).cast
	drivers[api.Contiguous] = (*engine).cast
	drivers[api.Cat] = (*engine).cat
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

func (e *engine) cat(c *api.Call) error {
	inputs, elements := len(c.In), c.Out[0].Len()
	if elements < 2*lightGrain || elements/inputs >= 2*lightGrain {
		return e.catInputs(c, c.In, 0)
	}
	// Many small inputs: each is too little to split, so share them out whole.
	dim, starts := c.Attrs.Int(api.AttrDim), make([]int, inputs)
	for i := 1; i < inputs; i++ {
		starts[i] = starts[i-1] + c.In[i-1].Shape[dim]
	}
	return inRanges(c, inputs, max(inputs/(elements/lightGrain), 1), func(first, last int) error {
		return e.catInputs(c, c.In[first:last], starts[first])
	})
}

// catInputs copies inputs to the result, from the given index along the joined axis on.
func (e *engine) catInputs(c *api.Call, inputs []api.View, start int) error {
	dim, part := c.Attrs.Int(api.AttrDim), c.Out[0]
	part.Offset += start * part.Strides[dim]
	for i := range inputs {
		part.Shape = inputs[i].Shape
		if err := e.convert(c, &part, &inputs[i]); err != nil {
			return err
		}
		part.Offset += part.Shape[dim] * part.Strides[dim]
	}
	return nil
}
