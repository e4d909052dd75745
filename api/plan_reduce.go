package api

import "slices"

func init() {
	reduced := []attrSpec{optional(AttrDims), boolOr(AttrKeepDim, false)}
	opTable[Sum] = define("sum(x)", AllDTypes, planSum, reduced...)
	opTable[Prod] = define("prod(x)", AllDTypes, planSum, reduced...)
	opTable[Var] = define("var(x)", Floats, planMean, append(reduced, floatOr(AttrCorrection, 1))...)
	opTable[Any] = define("any(x)", AllDTypes, planLogical, reduced...)
	opTable[All] = define("all(x)", AllDTypes, planLogical, reduced...)
	opTable[Mean] = define("mean(x)", Numbers, planMean, reduced...)
	opTable[Amax] = define("amax(x)", AllDTypes, planExtreme, reduced...)
	opTable[Amin] = define("amin(x)", AllDTypes, planExtreme, reduced...)
	opTable[ArgMin] = define("argmin(x)", Numbers, planArgExtreme, optional(AttrDim), boolOr(AttrKeepDim, false))
	opTable[ArgMax] = define("argmax(x)", Numbers, planArgExtreme, optional(AttrDim), boolOr(AttrKeepDim, false))
	opTable[CumSum] = define("cumsum(x)", AllDTypes, planRunningTotal, required(AttrDim))
	opTable[CumProd] = define("cumprod(x)", AllDTypes, planRunningTotal, required(AttrDim))
	opTable[CumMax] = define("cummax(x)", AllDTypes, planAlongAxis, required(AttrDim))
	opTable[CumMin] = define("cummin(x)", AllDTypes, planAlongAxis, required(AttrDim))
}

// SumDType is the dtype of a sum or product of elements of dtype d: 64 bits wide for
// integers and booleans.
func SumDType(d DType) DType {
	if Floats.Has(d) || d == U64 {
		return d
	}
	return I64
}

// Reduces reports whether a planned reduction runs over the given axis of its input.
func (c *Call) Reduces(axis int) bool {
	switch {
	case c.Attrs.Has(AttrDim):
		return c.Attrs.Int(AttrDim) == axis
	case c.Attrs.Has(AttrDims) && len(c.Attrs.Ints(AttrDims)) > 0:
		return slices.Contains(c.Attrs.Ints(AttrDims), axis)
	}
	return true
}

func planSum(c *Call) error { return c.reduceTo(SumDType(c.dtype), true) }

// planMean allows the mean of nothing only where there is a NaN to give.
func planMean(c *Call) error { return c.reduceTo(c.dtype, Floats.Has(c.dtype)) }

func planLogical(c *Call) error { return c.reduceTo(Bool, true) }

func planExtreme(c *Call) error { return c.reduceTo(c.dtype, false) }

func planArgExtreme(c *Call) error { return c.reduceTo(I64, false) }

// reduceTo adds the result of a reduction, in the memory order of its input.
func (c *Call) reduceTo(dtype DType, allowEmpty bool) error {
	x := &c.In[0]
	if err := c.resolveReducedAxes(max(x.Rank(), 1)); err != nil {
		return err
	}
	out := c.result(dtype, nil)
	var strides [MaxRank]int
	for axis, size := range x.Shape {
		switch {
		case !c.Reduces(axis):
			strides[out.Rank()] = x.Strides[axis]
			out.Shape = append(out.Shape, size)
		case size == 0 && !allowEmpty:
			return Errorf(ErrShape, "axis %d is empty, so there is no %v", axis, c.Op)
		case c.Attrs.Bool(AttrKeepDim):
			out.Shape = append(out.Shape, 1)
		}
	}
	var order [MaxRank]int
	kept := Layout{Shape: out.Shape, Strides: strides[:out.Rank()]}
	out.SetDense(kept.Order(order[:0]))
	return nil
}

func (c *Call) resolveReducedAxes(rank int) (err error) {
	if c.Attrs.Has(AttrDim) {
		_, err = c.resolveDim(rank)
		return err
	}
	if !c.Attrs.Has(AttrDims) {
		return nil
	}
	dims := c.Attrs.Ints(AttrDims)
	for i := range dims {
		if dims[i], err = ResolveAxis(dims[i], rank); err != nil {
			return err
		}
		if slices.Contains(dims[:i], dims[i]) {
			return Errorf(ErrAxis, "axis %d is named twice", dims[i])
		}
	}
	return nil
}

func planRunningTotal(c *Call) error {
	err := planAlongAxis(c)
	c.Out[0].DType = SumDType(c.dtype)
	return err
}

// planAlongAxis is for operations that transform each line along one axis. As in
// PyTorch, a rank-0 tensor is one line of one element.
func planAlongAxis(c *Call) error {
	x := &c.In[0]
	layOutLike(c.result(c.dtype, x.Shape), x)
	_, err := c.resolveDim(max(x.Rank(), 1))
	return err
}
