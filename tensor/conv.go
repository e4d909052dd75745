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
	return begin(api.Conv, t, weight, bias, o.Residual).withConv(&o).result()
}

// ConvBackward returns the gradients of x.Conv(weight, bias, o), given grad, that of
// its result. A fused residual or activation is an error.
func ConvBackward(grad, x, weight, bias *Tensor, o ConvOptions, only ...Operand) Gradients {
	c := begin(api.ConvBackward, grad, x, weight, bias)
	if o.Residual != nil {
		c.note(api.Errorf(api.ErrArgument, "a residual cannot be fused; its gradient is grad itself"))
	}
	return c.withConv(&o).gradients(only, OfInput, OfWeight, OfBias)
}

func (c *call) withConv(o *ConvOptions) *call {
	return c.withWindow(WindowOptions{o.Stride, o.Padding, o.Dilation}).withInts(api.AttrPaddingEnd, o.PaddingEnd).
		withGroups(o.Groups).withText(api.AttrActivation, string(o.Activation))
}

func (c *call) withGroups(groups int) *call {
	if groups != 0 {
		c.withInt(api.AttrGroups, groups)
	}
	return c
}

// PrepareConv returns a read-only copy of a weight, rearranged so that
// [Tensor.Conv] is faster with it, whatever the options. A quantized weight
// stays as it is, and is dequantized for each call. See [Tensor.Prepare].
func (t *Tensor) PrepareConv() *Tensor { return t.Prepare(api.Conv) }

// ConvTransposeOptions is the geometry of [Tensor.ConvTranspose]: that of the
// convolution whose input has the result's shape.
type ConvTransposeOptions struct {
	// Stride and Dilation default to 1.
	Stride, Dilation []int
	// Padding is cut from both ends of each axis of the result, and OutputPadding is added to its end.
	Padding, OutputPadding []int
	// Groups cuts the channels into sets that are convolved apart; 0 means 1.
	Groups int
}

// ConvTranspose spreads each pixel of t, which is [batch, in, spatial...], through
// weight, which is [in, out/groups, kernel...], and adds bias, which may be nil.
func (t *Tensor) ConvTranspose(weight, bias *Tensor, o ConvTransposeOptions) *Tensor {
	return begin(api.ConvTranspose, t, weight, bias).withConvTranspose(&o).result()
}

// ConvTransposeBackward returns the gradients of x.ConvTranspose(weight, bias, o), given grad, that of its result.
func ConvTransposeBackward(grad, x, weight, bias *Tensor, o ConvTransposeOptions, only ...Operand) Gradients {
	return begin(api.ConvTransposeBackward, grad, x, weight, bias).withConvTranspose(&o).gradients(only, OfInput, OfWeight, OfBias)
}

func (c *call) withConvTranspose(o *ConvTransposeOptions) *call {
	return c.withWindow(WindowOptions{o.Stride, o.Padding, o.Dilation}).withInts(api.AttrOutputPadding, o.OutputPadding).withGroups(o.Groups)
}
