package api

import "cmp"

func init() {
	stride, padding, dilation := optional(AttrStride), optional(AttrPadding), optional(AttrDilation)
	opTable[Im2Col] = define("im2col(x)", Floats, planIm2Col, required(AttrKernelSize), stride, padding, dilation)
	opTable[Col2Im] = define("col2im(x)", Floats, planCol2Im, required(AttrOutputSize), required(AttrKernelSize), stride, padding, dilation)
	opTable[DeformConv2D] = define("deform_conv2d(x, offset, weight, mask?, bias?)", Floats, planDeformConv, stride, padding, dilation)
	opTable[DeformConv2DBackward] = backwardOf(DeformConv2D)
}

// ColumnWindow returns the geometry of a planned im2col or col2im, given its image's height and width.
func (c *Call) ColumnWindow(size []int) Window {
	var room [2]int
	kernel := c.Attrs.Ints(AttrKernelSize)
	positions, _ := c.appendPositions(room[:0], size, kernel, AttrPadding) // Plan has checked that the window fits.
	return WindowOf(&c.Attrs, size, kernel, positions)
}

// countColumns checks the window of im2col or col2im on an image of the given height and width.
func (c *Call) countColumns(size []int) (taps, positions int, err error) {
	if err := cmp.Or(c.perAxis(AttrKernelSize, 2, 1), c.slidingAttrs(2)); err != nil {
		return 0, 0, err
	}
	var room [2]int
	places, err := c.appendPositions(room[:0], size, c.Attrs.Ints(AttrKernelSize), AttrPadding)
	if err != nil {
		return 0, 0, err
	}
	if taps, err = CountElements(c.Attrs.Ints(AttrKernelSize)); err != nil {
		return 0, 0, err
	}
	positions, err = CountElements(places)
	return taps, positions, err
}

func (c *Call) needImage(i int) error {
	if in := &c.In[i]; in.Rank() != 4 {
		return Errorf(ErrShape, "%s has shape %s but must be [batch, channels, height, width]", c.inputName(i), FormatShape(in.Shape))
	}
	return nil
}

func planIm2Col(c *Call) error {
	if err := c.needImage(0); err != nil {
		return err
	}
	x := &c.In[0]
	taps, positions, err := c.countColumns(x.Shape[2:])
	if err != nil {
		return err
	}
	if x.Shape[1] > MaxElements/taps {
		return Errorf(ErrTooLarge, "%d channels of %d taps are too many to address", x.Shape[1], taps)
	}
	c.result(c.dtype, []int{x.Shape[0], x.Shape[1] * taps, positions}).SetRowMajor()
	return nil
}

func planCol2Im(c *Call) error {
	if err := c.perAxis(AttrOutputSize, 2, 0); err != nil {
		return err
	}
	x, size := &c.In[0], c.Attrs.Ints(AttrOutputSize)
	taps, positions, err := c.countColumns(size)
	if err != nil {
		return err
	}
	if x.Rank() != 3 || x.Shape[1]%taps != 0 || x.Shape[2] != positions {
		return Errorf(ErrShape, "x has shape %s but must be [batch, channels times the kernel's %d taps, its %d positions]",
			FormatShape(x.Shape), taps, positions)
	}
	c.result(c.dtype, []int{x.Shape[0], x.Shape[1] / taps, size[0], size[1]}).SetRowMajor()
	return nil
}

func planDeformConv(c *Call) error {
	const offsetInput, weightInput, mask, bias = 1, 2, 3, 4
	x, offset, weight := &c.In[0], &c.In[offsetInput], &c.In[weightInput]
	if err := cmp.Or(c.needImage(0), c.needImage(offsetInput)); err != nil {
		return err
	}
	if _, err := c.filterAxes(weight); err != nil {
		return err
	}
	channels := x.Shape[1]
	if channels == 0 || weight.Shape[1] == 0 || channels%weight.Shape[1] != 0 {
		return Errorf(ErrShape, "the input's %d channels must be one or more groups of the %d that weight takes", channels, weight.Shape[1])
	}
	taps, err := CountElements(weight.Shape[2:])
	if err := cmp.Or(err, checkGroups(channels/weight.Shape[1], channels, weight.Shape)); err != nil {
		return err
	}
	fields := offset.Shape[1] / 2 / taps
	if fields == 0 || channels%fields != 0 {
		return Errorf(ErrShape, "offset has %d channels, but must have 2 for each of %d taps in groups that divide the input's %d channels",
			offset.Shape[1], taps, channels)
	}
	var room [4]int
	shape, err := c.appendPositions(append(room[:0], x.Shape[0], weight.Shape[0]), x.Shape[2:], weight.Shape[2:], AttrPadding)
	if err != nil {
		return err
	}
	layOutLike(c.result(c.dtype, shape), x)
	return cmp.Or(
		c.needDType(offsetInput, mask), c.needWeightDType(weightInput, bias), c.needShape(bias, weight.Shape[:1]),
		c.needShape(offsetInput, []int{shape[0], 2 * fields * taps, shape[2], shape[3]}),
		c.needShape(mask, []int{shape[0], fields * taps, shape[2], shape[3]}))
}
