package api

import "slices"

func init() {
	opTable[Cat] = define("cat(x...)", AllDTypes, planCat, intOr(AttrDim, 0))
	opTable[Gather] = define("gather(x, index)", AllDTypes, planGather, required(AttrDim))
	opTable[IndexSelect] = define("index_select(x, index)", AllDTypes, planIndexSelect, required(AttrDim))
	opTable[GatherND] = define("gather_nd(x, index)", AllDTypes, planGatherND)

	reduce := oneOf(AttrReduce, ReduceAssign, ReduceAdd, ReduceMul, ReduceMin, ReduceMax)
	opTable[Scatter] = define("scatter(x, index, src)", AllDTypes, planScatter, required(AttrDim), reduce)
	opTable[IndexAssign] = define("index_assign(x, index, src)", AllDTypes, planIndexAssign, required(AttrDim), reduce)
	opTable[ScatterND] = define("scatter_nd(x, index, src)", AllDTypes, planScatterND, reduce)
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
	if err := c.checkElementIndex(); err != nil {
		return err
	}
	c.result(c.dtype, c.In[1].Shape).SetRowMajor()
	return nil
}

func planIndexSelect(c *Call) error { return c.planSelection(c.slicesShape) }

func planGatherND(c *Call) error { return c.planSelection(c.coordinatesShape) }

func planScatter(c *Call) error {
	if err := c.checkElementIndex(); err != nil {
		return err
	}
	if err := c.needIndexWithin(2, -1); err != nil {
		return err
	}
	return c.scatterResult()
}

func planIndexAssign(c *Call) error {
	if err := c.needSelection(c.slicesShape); err != nil {
		return err
	}
	return c.scatterResult()
}

func planScatterND(c *Call) error {
	if err := c.needSelection(c.coordinatesShape); err != nil {
		return err
	}
	if err := c.scatterResult(); err != nil {
		return err
	}
	c.Out[0].SetRowMajor()
	return nil
}

// A selection checks the index against x, and gives out the shape of what it picks.
type selection func(out *View) error

func (c *Call) planSelection(pick selection) error {
	out := c.result(c.dtype, nil)
	err := pick(out)
	out.SetRowMajor()
	return err
}

// needSelection checks that src has the shape of what the index picks.
func (c *Call) needSelection(pick selection) error {
	if err := c.planSelection(pick); err != nil {
		return err
	}
	shape := c.Out[0].Shape
	c.Out = c.Out[:0]
	return c.needShape(2, shape)
}

// slicesShape is the selection of a vector of indices along one axis.
func (c *Call) slicesShape(out *View) error {
	x, index := &c.In[0], &c.In[1]
	dim, err := c.resolveIndexedAxis()
	if err != nil {
		return err
	}
	if index.Rank() > 1 {
		return Errorf(ErrShape, "index has shape %s but must be a vector", FormatShape(index.Shape))
	}
	out.Shape = append(out.Shape, x.Shape...)
	out.Shape[dim] = index.Len()
	return nil
}

// coordinatesShape is the selection of an index whose last axis holds coordinates.
func (c *Call) coordinatesShape(out *View) error {
	x, index := &c.In[0], &c.In[1]
	last := index.Rank() - 1
	if last < 0 || index.Shape[last] < 1 || index.Shape[last] > x.Rank() {
		return Errorf(ErrShape, "index has shape %s, but its last axis must hold from 1 to %d coordinates, the rank of x",
			FormatShape(index.Shape), x.Rank())
	}
	out.Shape = append(append(out.Shape, index.Shape[:last]...), x.Shape[index.Shape[last]:]...)
	return c.needIntegerIndex()
}

// checkElementIndex checks an index that has an entry for each element picked.
func (c *Call) checkElementIndex() error {
	dim, err := c.resolveIndexedAxis()
	if err != nil {
		return err
	}
	return c.needIndexWithin(0, dim)
}

// needIndexWithin checks that the index has the rank of input i, and is no
// larger along any axis but the free one.
func (c *Call) needIndexWithin(i, free int) error {
	in, index := &c.In[i], &c.In[1]
	if index.Rank() != in.Rank() {
		return Errorf(ErrShape, "index has rank %d but must have the rank of %s, %d", index.Rank(), c.inputName(i), in.Rank())
	}
	for axis, size := range index.Shape {
		if axis != free && size > in.Shape[axis] {
			return Errorf(ErrShape, "index %s is larger than %s %s along axis %d",
				FormatShape(index.Shape), c.inputName(i), FormatShape(in.Shape), axis)
		}
	}
	return nil
}

func (c *Call) scatterResult() error {
	x := &c.In[0]
	layOutLike(c.result(c.dtype, x.Shape), x)
	return c.needDType(2)
}

// resolveIndexedAxis checks that the second input can index an axis of the first.
func (c *Call) resolveIndexedAxis() (int, error) {
	if err := c.needIntegerIndex(); err != nil {
		return 0, err
	}
	return c.resolveDim(c.In[0].Rank())
}

func (c *Call) needIntegerIndex() error {
	if d := c.In[1].DType; !Integers.Has(d) {
		return Errorf(ErrDType, "index is %v but must have an integer dtype", d)
	}
	return nil
}
