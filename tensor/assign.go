package tensor

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/kiln/kiln/api"
)

// SetAdd writes a + b into t. Either may be t itself, or overlap it in any way.
// Like every write, it follows the rules of [Tensor.CopyFrom].
func (t *Tensor) SetAdd(a, b *Tensor) error { return ApplyTo(t, api.Add, nil, a, b) }

// SetSub is [Tensor.SetAdd] for a - b.
func (t *Tensor) SetSub(a, b *Tensor) error { return ApplyTo(t, api.Sub, nil, a, b) }

// SetMul is [Tensor.SetAdd] for a * b.
func (t *Tensor) SetMul(a, b *Tensor) error { return ApplyTo(t, api.Mul, nil, a, b) }

// SetDiv is [Tensor.SetAdd] for a / b. A division by zero leaves t as it was.
func (t *Tensor) SetDiv(a, b *Tensor) error { return ApplyTo(t, api.Div, nil, a, b) }

// Fill writes value to every element of t.
func (t *Tensor) Fill(value Number) error {
	element := t.composed("fill", func(x *Tensor) *Tensor { return x.Scope().Full(t.dtype, value) })
	defer element.Release()
	return t.CopyFrom(element)
}

// ApplyTo is [Apply] for an operation with one result, which it writes into dst.
// dst has that result's dtype and shape, and may overlap the inputs.
func ApplyTo(dst *Tensor, op api.Op, attrs *api.Attrs, inputs ...*Tensor) error {
	c := begin(op, inputs...).withAttrs(attrs)
	defer c.end()
	if dst == nil {
		c.note(errNoTensor)
	}
	// dst is pinned, and has its say in the scope, as an operand does.
	c.addOperand(dst)
	into := c.In[len(inputs)]
	c.In[len(inputs)] = api.View{}
	c.In = c.In[:len(inputs)]
	if err := c.runInto(dst, &into); err != nil {
		return locate(c.String(), err)
	}
	return nil
}

func (c *call) runInto(dst *Tensor, into *api.View) error {
	if err := c.plan(); err != nil {
		return err
	}
	dispatcher, err := c.scope.chooseDispatcher()
	if err := cmp.Or(err, c.scope.Err(), dst.checkWritable(), c.checkDestination(into)); err != nil {
		return err
	}
	if !c.canWriteDirectly(into, dispatcher.RunsInPlace(&c.Call)) {
		results, err := c.run(nil)
		if c.temporaries = append(c.temporaries, results...); err != nil {
			return err
		}
		return dst.CopyFrom(results[0])
	}
	out := &c.Out[0]
	out.Data, out.Offset = into.Data, into.Offset
	copy(out.Strides, into.Strides)
	c.Context, c.Threads = c.scope.limits()
	err = dispatcher.Run(&c.Call)
	if err != nil && !errors.Is(err, api.ErrUnwritten) && !errors.Is(err, api.ErrUnsupported) {
		err = locate(c.String(), fmt.Errorf("the write stopped half-way: %w", err))
		dst.store.fail(err)
	}
	out.Offset = 0
	return err
}

func (c *call) checkDestination(into *api.View) error {
	switch out := &c.Out[0]; {
	case len(c.Out) > 1:
		return api.Errorf(ErrArgument, "there are %d results for one destination", len(c.Out))
	case out.DType != into.DType:
		return api.Errorf(ErrDType, "the destination is %v but the result is %v", into, out)
	case !slices.Equal(out.Shape, into.Shape):
		return api.Errorf(ErrShape, "the destination is %v but the result is %v", into, out)
	}
	return nil
}

// canWriteDirectly reports whether the backend can write into the destination
// with no wrong result, and with no failure that the inputs' values could cause.
func (c *call) canWriteDirectly(into *api.View, inPlace bool) bool {
	divides := c.Op == api.Div || c.Op == api.FloorDivide || c.Op == api.Remainder || c.Op == api.Fmod || c.Op == api.Pow
	if !c.Op.Elementwise() || divides && c.DType().Kind() != KindFloat || into.Len() == 0 {
		return false
	}
	for i := range c.In {
		in := &c.In[i]
		if in.Prepared != nil {
			return false
		}
		if in.Present() && overlap(into, in) && (!inPlace || !sameElements(into, in)) {
			return false
		}
	}
	return true
}

func sameElements(a, b *api.View) bool {
	return a.Pointer() == b.Pointer() && a.DType == b.DType && slices.Equal(a.Shape, b.Shape) && slices.Equal(a.Strides, b.Strides)
}
