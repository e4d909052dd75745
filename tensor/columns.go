package tensor

import "github.com/kiln/kiln/api"

// WindowOptions says how a window slides over an image. Each list has an entry for
// the height and the width, or one for both. Stride and Dilation default to 1.
type WindowOptions struct{ Stride, Padding, Dilation []int }

func (c *call) withWindow(o WindowOptions) *call {
	return c.withInts(api.AttrStride, o.Stride).withInts(api.AttrPadding, o.Padding).withInts(api.AttrDilation, o.Dilation)
}

// Im2Col copies each window of t, which is [batch, channels, height, width], to a
// column of [batch, channels*taps, positions]. It is PyTorch's unfold.
func (t *Tensor) Im2Col(kernel []int, o WindowOptions) *Tensor {
	return begin(api.Im2Col, t).withInts(api.AttrKernelSize, kernel).withWindow(o).result()
}

// Col2Im adds each column of t back to its window in an image of the given height
// and width. It is PyTorch's fold, and the gradient of [Tensor.Im2Col].
func (t *Tensor) Col2Im(size, kernel []int, o WindowOptions) *Tensor {
	return begin(api.Col2Im, t).withInts(api.AttrOutputSize, size).withInts(api.AttrKernelSize, kernel).withWindow(o).result()
}

// DeformConv2D is a convolution whose taps are moved by offset, read bilinearly
// and scaled by mask, as in torchvision. For each position of the result, offset
// has 2*fields*taps channels, down before across, and mask has fields*taps; a field
// is an equal share of t's channels. mask and bias may be nil.
func (t *Tensor) DeformConv2D(offset, weight, mask, bias *Tensor, o WindowOptions) *Tensor {
	return begin(api.DeformConv2D, t, offset, weight, mask, bias).withWindow(o).result()
}

// DeformConv2DBackward returns the gradients of x.DeformConv2D(offset, weight, mask, bias, o),
// given grad, that of its result.
func DeformConv2DBackward(grad, x, offset, weight, mask, bias *Tensor, o WindowOptions, only ...Operand) Gradients {
	return begin(api.DeformConv2DBackward, grad, x, offset, weight, mask, bias).withWindow(o).
		gradients(only, OfInput, OfOffset, OfWeight, OfMask, OfBias)
}
