package tensor

import "github.com/kiln/kiln/api"

// ConvOptions is the geometry of [Tensor.Conv], and what it can fuse. Each list
// has an entry for each spatial axis, or one for all of them.
type ConvOptions struct {
	// Stride and Dilation default to 1.
	Stride, Dilation []int
	// Padding is the zeros before each axis. PaddingEnd, those after it, defaults to Padding.
	Padding, PaddingEnd []int
	// Groups cuts the channels into sets that are convolved apart; 0 means 1.
	Groups int
	// Residual is added before the activation.
	Residual   *Tensor
	Activation Activation
}

// Conv slides weight, which is [out, in/groups, kernel...], over the 1 to 3
// spatial axes of t, which is [batch, in, spatial...], and adds bias, which may
// be nil. The result keeps t's memory order; channels-last is the fastest. See
// [Tensor.PrepareConv] for a weight that is used often.
func (t *Tensor) Conv(weight, bias *Tensor, o ConvOptions) *Tensor {
	c := begin(api.Conv, t, weight, bias, o.Residual).withText(api.AttrActivation, string(o.Activation)).
		withInts(api.AttrStride, o.Stride).withInts(api.AttrDilation, o.Dilation).
		withInts(api.AttrPadding, o.Padding).withInts(api.AttrPaddingEnd, o.PaddingEnd)
	if o.Groups != 0 {
		c.withInt(api.AttrGroups, o.Groups)
	}
	return c.result()
}

// PrepareConv returns a read-only copy of a weight, rearranged so that
// [Tensor.Conv] is faster with it, whatever the options. See [Tensor.Prepare].
func (t *Tensor) PrepareConv() *Tensor { return t.Prepare(api.Conv) }
