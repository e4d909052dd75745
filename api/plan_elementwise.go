package api

import "slices"

func planPointwise(c *Call) error {
	if err := c.unifyDTypes(0); err != nil {
		return err
	}
	return c.broadcastResult(c.dtype)
}

func planPredicate(c *Call) error {
	if err := c.unifyDTypes(0); err != nil {
		return err
	}
	return c.broadcastResult(Bool)
}

func planWhere(c *Call) error {
	if cond := c.In[0].DType; cond != Bool {
		return Errorf(ErrDType, "cond is %v but must be bool; compare it, or convert it with Cast(Bool)", cond)
	}
	if err := c.unifyDTypes(1); err != nil {
		return err
	}
	return c.broadcastResult(c.dtype)
}

func planCast(c *Call) error {
	to := c.Attrs.DType(AttrDType)
	if !to.Valid() {
		return Errorf(ErrDType, "%v is not a dtype", to)
	}
	return c.broadcastResult(to)
}

func planContiguous(c *Call) error {
	c.result(c.dtype, c.In[0].Shape).SetRowMajor()
	return nil
}

// unifyDTypes takes the call's dtype from the inputs from first on, which must
// agree, except that a rank-0 f32 may stand beside 16-bit floats.
func (c *Call) unifyDTypes(first int) error {
	isScalar := func(in *View) bool { return in.DType == F32 && in.Rank() == 0 }
	c.dtype = c.In[first].DType
	for i := first + 1; i < len(c.In); i++ {
		switch in := &c.In[i]; {
		case in.DType == c.dtype || !in.Present():
		case Halves.Has(c.dtype) && isScalar(in):
			c.mixed = true
		case Halves.Has(in.DType) && c.dtype == F32 && isScalar(&c.In[first]) && isScalar(&c.In[i-1]):
			c.dtype, c.mixed = in.DType, true
		default:
			return c.needDType(i)
		}
	}
	return nil
}

// broadcastResult adds the result of an elementwise operation. It takes the
// memory order of the first input that is not broadcast, so that channels-last
// data stays channels-last.
func (c *Call) broadcastResult(dtype DType) error {
	out := c.result(dtype, c.In[0].Shape)
	if c.inputsAreAlike() {
		out.SetRowMajor()
		return nil
	}
	for i := 1; i < len(c.In); i++ {
		var ok bool
		if out.Shape, ok = broadcast(out.Shape, c.In[i].Shape); !ok {
			return Errorf(ErrShape, "shapes %s and %s do not broadcast", FormatShape(out.Shape), FormatShape(c.In[i].Shape))
		}
	}
	for i := range c.In {
		if in := &c.In[i]; slices.Equal(in.Shape, out.Shape) && !slices.Contains(in.Strides, 0) {
			layOutLike(out, in)
			return nil
		}
	}
	out.SetRowMajor()
	return nil
}

// inputsAreAlike finds the usual case cheaply: the first input is contiguous, and
// the others have its shape or none.
func (c *Call) inputsAreAlike() bool {
	first := &c.In[0]
	for i := 1; i < len(c.In); i++ {
		if shape := c.In[i].Shape; len(shape) > 0 && !slices.Equal(shape, first.Shape) {
			return false
		}
	}
	return !slices.Contains(first.Strides, 0) && first.IsContiguous()
}

// broadcast widens shape in place to cover other. If it cannot, it changes nothing.
func broadcast(shape, other []int) ([]int, bool) {
	shared := min(len(shape), len(other))
	mine, theirs := shape[len(shape)-shared:], other[len(other)-shared:]
	for axis, size := range theirs {
		if size != mine[axis] && size != 1 && mine[axis] != 1 {
			return shape, false
		}
	}
	for axis, size := range theirs {
		if size != 1 {
			mine[axis] = size
		}
	}
	if len(other) > shared {
		shape = slices.Insert(shape, 0, other[:len(other)-shared]...)
	}
	return shape, true
}
