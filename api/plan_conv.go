package api

import (
	"cmp"
	"slices"
)

func init() {
	opTable[Conv] = define("conv(x, weight, bias?, residual?)", Floats, planConv,
		optional(AttrStride), optional(AttrPadding), optional(AttrPaddingEnd), optional(AttrDilation), intOr(AttrGroups, 1),
		oneOf(AttrActivation, None, ActivationRelu, ActivationGelu, ActivationSilu))
	opTable[ConvBackward] = backwardOf(Conv)
	opTable[ConvTranspose] = define("conv_transpose(x, weight, bias?)", Floats, planConvTranspose,
		optional(AttrStride), optional(AttrPadding), optional(AttrOutputPadding), optional(AttrDilation), intOr(AttrGroups, 1))
	opTable[ConvTransposeBackward] = backwardOf(ConvTranspose)
}

func planConv(c *Call) error {
	const bias, residual = 2, 3
	x, weight := &c.In[0], &c.In[1]
	var room [2 + MaxSpatial]int
	shape, err := c.convShape(room[:0])
	if err != nil {
		return err
	}
	out := c.result(c.dtype, shape)
	layOutLike(out, x)
	return cmp.Or(
		c.needWeightDType(1, bias), c.needDType(residual),
		c.needShape(bias, weight.Shape[:1]), c.needBroadcast(residual, out.Shape))
}

// convShape checks the geometry of a convolution, fills in its attributes, and
// appends its result's shape to dst.
func (c *Call) convShape(dst []int) ([]int, error) {
	x, weight := &c.In[0], &c.In[1]
	axes, err := c.filterAxes(weight)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(
		checkGroups(c.Attrs.Int(AttrGroups), x.Shape[1], weight.Shape),
		c.perAxis(AttrPaddingEnd, axes, 0, c.Attrs.Ints(AttrPadding)...),
	); err != nil {
		return nil, err
	}
	return c.appendPositions(append(dst, x.Shape[0], weight.Shape[0]), x.Shape[2:], weight.Shape[2:], AttrPaddingEnd)
}

// filterAxes counts the first input's spatial axes, and checks a weight and a window's attributes against them.
func (c *Call) filterAxes(weight *View) (int, error) {
	axes, err := c.spatialAxes(0)
	if err != nil {
		return 0, err
	}
	if weight.Rank() != 2+axes || slices.Contains(weight.Shape[2:], 0) {
		return 0, Errorf(ErrShape, "weight has shape %s but must have two channel axes and a kernel of %d axes, none of them empty",
			FormatShape(weight.Shape), axes)
	}
	return axes, c.slidingAttrs(axes)
}

func (c *Call) slidingAttrs(axes int) error {
	return cmp.Or(c.perAxis(AttrStride, axes, 1, 1), c.perAxis(AttrDilation, axes, 1, 1), c.perAxis(AttrPadding, axes, 0, 0))
}

// appendPositions appends the places that a window visits along each axis. end names the padding after them.
func (c *Call) appendPositions(dst, size, kernel []int, end Attr) ([]int, error) {
	for axis, padding := range c.Attrs.Ints(end) {
		a := c.Attrs.windowAxis(axis, size[axis], kernel[axis])
		slack, err := a.slack(axis, padding)
		if err != nil {
			return nil, err
		}
		dst = append(dst, slack/a.Stride+1)
	}
	return dst, nil
}

func checkGroups(groups, channels int, weight []int) error {
	switch {
	case groups < 1:
		return Errorf(ErrArgument, "groups is %d but must be at least 1", groups)
	case channels%groups != 0 || weight[0]%groups != 0:
		return Errorf(ErrShape, "%d groups must divide both the %d input channels and the %d output channels", groups, channels, weight[0])
	case channels/groups != weight[1]:
		return Errorf(ErrShape, "weight %s takes %d channels in each of %d groups, but the input has %d",
			FormatShape(weight), weight[1], groups, channels)
	}
	return nil
}

func planConvTranspose(c *Call) error {
	const bias = 2
	x, weight, groups := &c.In[0], &c.In[1], c.Attrs.Int(AttrGroups)
	axes, err := c.filterAxes(weight)
	switch {
	case err != nil:
		return err
	case groups < 1:
		return Errorf(ErrArgument, "groups is %d but must be at least 1", groups)
	case weight.Shape[0] != x.Shape[1]:
		return Errorf(ErrShape, "weight %s takes %d channels, but the input has %d", FormatShape(weight.Shape), weight.Shape[0], x.Shape[1])
	case x.Shape[1]%groups != 0:
		return Errorf(ErrShape, "%d groups must divide the %d input channels", groups, x.Shape[1])
	case weight.Shape[1] > MaxElements/groups:
		return Errorf(ErrTooLarge, "%d groups of %d output channels are too many to address", groups, weight.Shape[1])
	}
	if err := c.perAxis(AttrOutputPadding, axes, 0, 0); err != nil {
		return err
	}
	out := c.result(c.dtype, x.Shape)
	out.Shape[1] = groups * weight.Shape[1]
	for axis, extra := range c.Attrs.Ints(AttrOutputPadding) {
		a := c.Attrs.windowAxis(axis, 0, weight.Shape[2+axis])
		if out.Shape[2+axis], err = a.transposedSize(axis, x.Shape[2+axis], extra); err != nil {
			return err
		}
	}
	layOutLike(out, x)
	return cmp.Or(c.needWeightDType(1, bias), c.needShape(bias, out.Shape[1:2]))
}

// transposedSize is the length of an axis on which the window has the given positions, and extra elements to spare.
func (a *WindowAxis) transposedSize(axis, positions, extra int) (int, error) {
	switch {
	case extra >= max(a.Stride, a.Dilation):
		return 0, Errorf(ErrArgument, "output_padding %d must be less than the stride %d or the dilation %d", extra, a.Stride, a.Dilation)
	case positions == 0:
		return 0, Errorf(ErrShape, "spatial axis %d is empty", axis)
	case positions-1 > MaxElements/a.Stride || a.Kernel-1 > MaxElements/a.Dilation:
		return 0, Errorf(ErrTooLarge, "stride %d and dilation %d make spatial axis %d too large to address", a.Stride, a.Dilation, axis)
	}
	size := a.Span(positions) + extra - 2*a.Padding
	if size < 1 {
		return 0, Errorf(ErrShape, "padding %d leaves nothing of spatial axis %d, of size %d without it", a.Padding, axis, size+2*a.Padding)
	}
	return size, nil
}
