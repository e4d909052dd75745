package api

func init() {
	opTable[Pad] = define("pad(x)", AllDTypes, planPad,
		required(AttrPads), oneOf(AttrMode, PadConstant, PadReflect, PadReplicate, PadCircular), intOr(AttrValue, 0))
	opTable[Tril] = define("tril(x)", AllDTypes, planTriangle, intOr(AttrDiagonal, 0))
	opTable[Triu] = define("triu(x)", AllDTypes, planTriangle, intOr(AttrDiagonal, 0))
}

func planPad(c *Call) error {
	x, pads := &c.In[0], c.Attrs.Ints(AttrPads)
	mode, value := c.Attrs.Text(AttrMode), c.Attrs.Number(AttrValue)
	switch {
	case len(pads)%2 != 0 || len(pads)/2 > x.Rank():
		return Errorf(ErrArgument, "pads %s must be a pair for each of at most %d trailing axes", FormatShape(pads), x.Rank())
	case mode != PadConstant && value.bits != 0:
		return Errorf(ErrArgument, "%s padding takes no value", mode)
	case !value.fits(c.dtype):
		return Errorf(ErrArgument, "%v cannot hold the number %v", c.dtype, value)
	}
	out := c.result(c.dtype, x.Shape)
	for axis := x.Rank() - len(pads)/2; len(pads) > 0; axis, pads = axis+1, pads[2:] {
		if err := checkPads(mode, axis, x.Shape[axis], pads[0], pads[1]); err != nil {
			return err
		}
		out.Shape[axis] += pads[0] + pads[1]
	}
	layOutLike(out, x)
	return nil
}

// checkPads checks the pair of one axis. A negative pad crops.
func checkPads(mode string, axis, size, before, after int) error {
	kept := size + min(before, 0) + min(after, 0)
	if min(before, after) < -size || kept < 0 {
		return Errorf(ErrShape, "pads [%d, %d] crop more than axis %d, of size %d", before, after, axis, size)
	}
	widest, limit := max(before, after), MaxElements
	if widest > limit {
		return Errorf(ErrTooLarge, "pads [%d, %d] give too many elements to address", before, after)
	}
	switch {
	case mode == PadReflect:
		limit = max(size-1, 0)
	case mode == PadCircular, mode == PadReplicate && size == 0:
		limit = kept
	}
	if widest > limit {
		return Errorf(ErrShape, "%s padding of axis %d, of size %d, can add at most %d elements to a side, not %d", mode, axis, size, limit, widest)
	}
	return nil
}

func planTriangle(c *Call) error {
	x := &c.In[0]
	if x.Rank() < 2 {
		return Errorf(ErrShape, "x has shape %s but must have at least two axes", FormatShape(x.Shape))
	}
	c.result(c.dtype, x.Shape).SetRowMajor()
	return nil
}
