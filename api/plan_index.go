package api

import "slices"

func init() {
	opTable[Cat] = define("cat(x...)", AllDTypes, planCat, intOr(AttrDim, 0))
	opTable[Gather] = define("gather(x, index)", AllDTypes, planGather, required(AttrDim))
	opTable[IndexSelect] = define("index_select(x, index)", AllDTypes, planIndexSelect, required(AttrDim))
}

func planCat(c *Call) error {
	first := &c.In[0]
	dim, err := c.resolveDim(first.Rank())
	if err != nil {
		return err
	}
	out := c.result(c.dtype, first.Shape)
	for i := 1; i < len(c.In); i++ {
		in := &c.In[i]
		if err := c.needDType(i); err != nil {
			return err
		}
		if in.Rank() != first.Rank() || !slices.Equal(in.Shape[:dim], first.Shape[:dim]) ||
			!slices.Equal(in.Shape[dim+1:], first.Shape[dim+1:]) {
			return Errorf(ErrShape, "shapes %s and %s differ outside axis %d", FormatShape(first.Shape), FormatShape(in.Shape), dim)
		}
		out.Shape[dim] = min(out.Shape[dim]+in.Shape[dim], MaxElements+1)
	}
	layOutLike(out, first)
	return nil
}

func planGather(c *Call) error {
	x, index := &c.In[0], &c.In[1]
	dim, err := c.resolveIndexedAxis()
	if err != nil {
		return err
	}
	if index.Rank() != x.Rank() {
		return Errorf(ErrShape, "index has rank %d but must have the rank of x, %d", index.Rank(), x.Rank())
	}
	for axis, size := range index.Shape {
		if axis != dim && size > x.Shape[axis] {
			return Errorf(ErrShape, "index %s is larger than x %s along axis %d", FormatShape(index.Shape), FormatShape(x.Shape), axis)
		}
	}
	c.result(c.dtype, index.Shape).SetRowMajor()
	return nil
}

func planIndexSelect(c *Call) error {
	x, index := &c.In[0], &c.In[1]
	dim, err := c.resolveIndexedAxis()
	if err != nil {
		return err
	}
	if index.Rank() > 1 {
		return Errorf(ErrShape, "index has shape %s but must be a vector", FormatShape(index.Shape))
	}
	out := c.result(c.dtype, x.Shape)
	out.Shape[dim] = index.Len()
	out.SetRowMajor()
	return nil
}

// resolveIndexedAxis checks that the second input can index an axis of the first.
func (c *Call) resolveIndexedAxis() (int, error) {
	if d := c.In[1].DType; !Integers.Has(d) {
		return 0, Errorf(ErrDType, "index is %v but must have an integer dtype", d)
	}
	return c.resolveDim(c.In[0].Rank())
}
