package api

import "cmp"

func init() {
	opTable[LayerNorm] = define("layer_norm(x, weight?, bias?)", Floats, planRowNorm, intOr(AttrAxes, 1), floatOr(AttrEps, 1e-5))
	opTable[LayerNormBackward] = backwardOf(LayerNorm)
	opTable[RMSNorm] = define("rms_norm(x, weight?)", Floats, planRMSNorm, intOr(AttrAxes, 1), optional(AttrEps))
	opTable[BatchNorm] = define("batch_norm(x, mean, var, weight?, bias?)", Floats, planChannelNorm, floatOr(AttrEps, 1e-5))
	opTable[GroupNorm] = define("group_norm(x, weight?, bias?)", Floats, planGroupNorm, required(AttrGroups), floatOr(AttrEps, 1e-5))
}

func planRowNorm(c *Call) error {
	x, axes := &c.In[0], c.Attrs.Int(AttrAxes)
	if axes < 1 || axes > x.Rank() {
		return Errorf(ErrAxis, "cannot normalise over the last %d axes of shape %s", axes, FormatShape(x.Shape))
	}
	c.result(c.dtype, x.Shape).SetRowMajor()
	return c.needNormParameters(x.Shape[x.Rank()-axes:])
}

// planRMSNorm makes eps, if it is absent, the epsilon of the dtype that the call computes in.
func planRMSNorm(c *Call) error {
	if !c.Attrs.Has(AttrEps) {
		eps := 0x1p-23
		if c.dtype == F64 {
			eps = 0x1p-52
		}
		c.Attrs.SetFloat(AttrEps, eps)
	}
	return planRowNorm(c)
}

func planChannelNorm(c *Call) error {
	x := &c.In[0]
	if x.Rank() < 2 {
		return Errorf(ErrShape, "x has shape %s but must be [batch, channels, ...]", FormatShape(x.Shape))
	}
	layOutLike(c.result(c.dtype, x.Shape), x)
	return c.needNormParameters(x.Shape[1:2])
}

// planGroupNorm keeps x's memory order if that has the batch outermost, and the channels next or last.
func planGroupNorm(c *Call) error {
	if err := planChannelNorm(c); err != nil {
		return err
	}
	out, groups := &c.Out[0], c.Attrs.Int(AttrGroups)
	batch, channels := out.Shape[0], out.Shape[1]
	if groups < 1 || channels%groups != 0 {
		return Errorf(ErrArgument, "%d channels cannot be divided into %d groups", channels, groups)
	}
	batchFirst := batch == 1 || batch*out.Strides[0] == out.Len()
	channelsAtAnEnd := channels == 1 || out.Strides[1] == 1 || batch*channels*out.Strides[1] == out.Len()
	if !batchFirst || !channelsAtAnEnd {
		out.SetRowMajor()
	}
	return nil
}

// needNormParameters checks eps, and that the inputs after x have the given shape.
func (c *Call) needNormParameters(shape []int) error {
	for i := 1; i < len(c.In); i++ {
		if err := cmp.Or(c.needWeightDType(i), c.needShape(i, shape)); err != nil {
			return err
		}
	}
	return c.needNonNegative(AttrEps)
}
