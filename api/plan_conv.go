package api

import (
	"cmp"
	"slices"
)

func init() {
	opTable[Conv] = define("conv(x, weight, bias?, residual?)", Floats, planConv,
		optional(AttrStride), optional(AttrPadding), optional(AttrPaddingEnd), optional(AttrDilation), intOr(AttrGroups, 1),
		oneOf(AttrActivation, None, ActivationRelu, ActivationGelu, ActivationSilu))
}

func planConv(c *Call) error {
	const bias, residual = 2, 3
	x, weight := &c.In[0], &c.In[1]
	var room [2 + MaxSpatial]int
	shape, err := c.convShape(room[:0], 0, 1)
	if err != nil {
		return err
	}
	out := c.result(c.dtype, shape)
	layOutLike(out, x)
	return cmp.Or(
		c.needWeightDType(1, bias), c.needDType(residual),
		c.needShape(bias, weight.Shape[:1]), c.needBroadcast(residual, out.Shape))
}

// convShape checks the geometry of a convolution of two of the inputs, fills in
// its attributes, and appends its result's shape to dst.
func (c *Call) convShape(dst []int, xInput, weightInput int) ([]int, error) {
	x, weight := &c.In[xInput], &c.In[weightInput]
	axes, err := c.spatialAxes(xInput)
	if err != nil {
		return nil, err
	}
	if weight.Rank() != x.Rank() || slices.Contains(weight.Shape[2:], 0) {
		return nil, Errorf(ErrShape, "weight has shape %s but must have two channel axes and a kernel of %d axes, none of them empty",
			FormatShape(weight.Shape), axes)
	}
	if err := cmp.Or(
		checkGroups(c.Attrs.Int(AttrGroups), x.Shape[1], weight.Shape),
		c.perAxis(AttrStride, axes, 1, 1), c.perAxis(AttrDilation, axes, 1, 1), c.perAxis(AttrPadding, axes, 0, 0),
		c.perAxis(AttrPaddingEnd, axes, 0, c.Attrs.Ints(AttrPadding)...),
	); err != nil {
		return nil, err
	}
	dst = append(dst, x.Shape[0], weight.Shape[0])
	for axis, end := range c.Attrs.Ints(AttrPaddingEnd) {
		a := c.Attrs.windowAxis(axis, x.Shape[2+axis], weight.Shape[2+axis])
		slack, err := a.slack(axis, end)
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
