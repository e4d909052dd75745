package api

import (
	"cmp"
	"slices"
)

func init() {
	window := []attrSpec{required(AttrKernelSize), optional(AttrStride), optional(AttrPadding), boolOr(AttrCeilMode, false)}
	opTable[MaxPool] = define("max_pool(x)", Floats, planMaxPool, append(window, optional(AttrDilation), boolOr(AttrReturnIndices, false))...)
	opTable[AvgPool] = define("avg_pool(x)", Floats, planPool, append(window, boolOr(AttrCountIncludePad, true))...)
	opTable[AdaptiveAvgPool] = define("adaptive_avg_pool(x)", Floats, planAdaptivePool, required(AttrOutputSize))
	opTable[MaxPoolBackward] = backwardOf(MaxPool)
	opTable[AvgPoolBackward] = backwardOf(AvgPool)
	opTable[AdaptiveAvgPoolBackward] = backwardOf(AdaptiveAvgPool)
}

// pooledAxes counts the spatial axes of x, which must not be empty.
func (c *Call) pooledAxes() (int, error) {
	axes, err := c.spatialAxes(0)
	if err == nil && slices.Contains(c.In[0].Shape[2:], 0) {
		err = Errorf(ErrShape, "x has shape %s, so there is nothing to pool along a spatial axis", FormatShape(c.In[0].Shape))
	}
	return axes, err
}

func planMaxPool(c *Call) error {
	if err := planPool(c); err != nil {
		return err
	}
	if c.Attrs.Bool(AttrReturnIndices) {
		layOutLike(c.result(I64, c.Out[0].Shape), &c.In[0])
	}
	return nil
}

func planPool(c *Call) error {
	axes, err := c.pooledAxes()
	if err == nil {
		err = c.planPoolAttrs(axes)
	}
	if err != nil {
		return err
	}
	x := &c.In[0]
	out := c.result(c.dtype, x.Shape)
	for axis, kernel := range c.Attrs.Ints(AttrKernelSize) {
		a := c.Attrs.windowAxis(axis, x.Shape[2+axis], kernel)
		if out.Shape[2+axis], err = a.poolPositions(axis, c.Attrs.Bool(AttrCeilMode)); err != nil {
			return err
		}
	}
	layOutLike(out, x)
	return nil
}

func (c *Call) planPoolAttrs(axes int) error {
	if err := c.perAxis(AttrKernelSize, axes, 1); err != nil {
		return err
	}
	err := cmp.Or(c.perAxis(AttrStride, axes, 1, c.Attrs.Ints(AttrKernelSize)...), c.perAxis(AttrPadding, axes, 0, 0))
	if err == nil && c.Op == MaxPool {
		err = c.perAxis(AttrDilation, axes, 1, 1)
	}
	return err
}

// poolPositions counts the windows along a spatial axis, each of which must hold an element.
func (a *WindowAxis) poolPositions(axis int, ceil bool) (int, error) {
	if a.Padding > a.Kernel/2 {
		return 0, Errorf(ErrArgument, "padding %d is more than half of the kernel's size, %d, along spatial axis %d", a.Padding, a.Kernel, axis)
	}
	end := a.Padding
	if ceil {
		end += a.Stride - 1
	}
	slack, err := a.slack(axis, end)
	if err != nil {
		return 0, err
	}
	// No window starts in the padding after the input.
	positions := min(slack, a.Padding+a.In-1)/a.Stride + 1
	// Only taps that are farther apart than the input is long can step over it.
	for o := 0; a.Dilation > a.In && o < positions; o++ {
		if before := a.Padding - o*a.Stride; before > 0 && a.Dilation-1-(before-1)%a.Dilation >= a.In {
			return 0, Errorf(ErrShape, "with dilation %d, a window holds only the padding of spatial axis %d, of size %d", a.Dilation, axis, a.In)
		}
	}
	return positions, nil
}

func planAdaptivePool(c *Call) error {
	axes, err := c.pooledAxes()
	if err == nil {
		err = c.perAxis(AttrOutputSize, axes, 0)
	}
	if err != nil {
		return err
	}
	out := c.result(c.dtype, c.In[0].Shape)
	copy(out.Shape[2:], c.Attrs.Ints(AttrOutputSize))
	layOutLike(out, &c.In[0])
	return nil
}
