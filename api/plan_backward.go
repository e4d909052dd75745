package api

import (
	"cmp"
	"slices"
	"strings"
)

// backwardOf defines OP_backward(grad, OP's inputs...){OP's attributes, only}
// from OP's row, less what is fused into it. Its results are the gradients of
// the float inputs that are present, in order. AttrOnly, if given, lists those
// that are wanted by their positions among OP's inputs.
func backwardOf(op Op) opSpec {
	forward := op.spec()
	inputs := slices.DeleteFunc(slices.Clone(forward.inputs), func(name string) bool { return name == "residual?" })
	attrs := slices.DeleteFunc(slices.Clone(forward.attrs), func(a attrSpec) bool { return forwardOnly.Has(a.attr) })
	rule := func(c *Call) error {
		if err := c.checkAsForward(op); err != nil {
			return err
		}
		return c.planGradients()
	}
	return define(forward.name+"_backward(grad, "+strings.Join(inputs, ", ")+")", forward.dtypes, rule, append(attrs, optional(AttrOnly))...)
}

const forwardOnly AttrSet = 1<<AttrActivation | 1<<AttrReturnIndices

// checkAsForward plans op on the inputs that follow grad, and checks grad against its result.
func (c *Call) checkAsForward(op Op) error {
	backward, count := c.Op, len(c.In)
	c.In = append(c.In, View{}) // for a residual
	all := c.In
	c.Op, c.In, c.dtype = op, all[1:1+len(op.spec().inputs)], all[1].DType
	c.Attrs.values[AttrActivation].text, c.Attrs.values[AttrReturnIndices].bits = None, 0
	err := op.spec().rule(c)
	c.Op, c.In = backward, all[:count]
	if err != nil {
		return err
	}
	return cmp.Or(c.needDType(0), c.needShape(0, c.Out[0].Shape))
}

func (c *Call) planGradients() error {
	if c.Attrs.Has(AttrOnly) {
		only := c.Attrs.Ints(AttrOnly)
		if len(only) == 0 {
			return Errorf(ErrArgument, "only is empty, so there is no gradient to compute")
		}
		for _, i := range only {
			if i < 0 || i >= len(c.In)-1 || !Floats.Has(c.In[1+i].DType) {
				return Errorf(ErrArgument, "only asks for the gradient of input %d, which is absent or not a float", i)
			}
		}
	}
	c.Out = c.Out[:0]
	for i := range c.In[1:] {
		if in := &c.In[1+i]; c.wantsGradient(i) {
			layOutLike(c.result(in.DType, in.Shape), in)
		}
	}
	return nil
}

func (c *Call) wantsGradient(input int) bool {
	return Floats.Has(c.In[1+input].DType) && (!c.Attrs.Has(AttrOnly) || slices.Contains(c.Attrs.Ints(AttrOnly), input))
}

// Gradient returns the output of a planned backward call for the forward
// operation's input at the given position, or nil if that is not wanted.
func (c *Call) Gradient(input int) *View {
	if !c.wantsGradient(input) {
		return nil
	}
	before := 0
	for i := range input {
		if c.wantsGradient(i) {
			before++
		}
	}
	return &c.Out[before]
}
