package dispatch

import "github.com/kiln/kiln/api"

var activations = map[string]api.Op{
	api.ActivationRelu: api.Relu, api.ActivationGelu: api.Gelu, api.ActivationSilu: api.Silu,
}

// lowers reports whether the chosen backend gets the product of a call that it declined.
func (d *Dispatcher) lowers(c *api.Call) bool {
	return c.Op == api.Linear && c.In[0].Quant == nil && c.In[1].Quant == nil &&
		d.chosen.supports(api.MatMul, c.DType().Compute())
}

// runLinearAsMatMul computes linear step by step. 16-bit operands are widened
// first, so that the result is still rounded once.
func (d *Dispatcher) runLinearAsMatMul(c *api.Call) error {
	s := scratch{parent: c}
	defer s.release()
	dtype := c.DType().Compute()
	input := func(i int) api.View {
		v := s.plain(c.In[i])
		if v.DType != dtype {
			v = s.copyAs(dtype, v)
		}
		return v
	}
	step := func(run func(*api.Call) error, op api.Op, in ...api.View) api.View {
		part := api.Call{Op: op, In: in, Context: c.Context, Threads: c.Threads}
		if s.err == nil {
			s.err = part.Plan()
		}
		if s.err != nil {
			return api.View{}
		}
		if part.Out[0] = s.empty(dtype, part.Out[0].Shape); s.err == nil {
			s.err = run(&part)
		}
		return part.Out[0]
	}

	w := input(1)
	w.Shape, w.Strides = []int{w.Shape[1], w.Shape[0]}, []int{w.Strides[1], w.Strides[0]}
	y := step(d.chosen.run, api.MatMul, input(0), w)
	for addend := 2; addend < len(c.In); addend++ {
		if c.In[addend].Present() {
			y = step(d.fallback.run, api.Add, y, input(addend))
		}
	}
	if op, ok := activations[c.Attrs.Text(api.AttrActivation)]; ok {
		y = step(d.fallback.run, op, y)
	}
	s.copy(&c.Out[0], &y)
	return s.err
}
