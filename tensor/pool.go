package tensor

import "github.com/kiln/kiln/api"

// PoolOptions describes the windows of a pooling. Each list has an entry for
// each spatial axis, or one that serves them all.
type PoolOptions struct {
	Kernel []int
	// Stride defaults to Kernel.
	Stride []int
	// Padding is added to both ends of an axis, and is at most half of Kernel.
	Padding []int
	// Dilation is the distance between a window's elements. Only max pooling takes it.
	Dilation []int
	// CeilMode keeps a last window that hangs over the end, if it starts inside the input.
	CeilMode bool
	// ExcludePadding leaves the padding out of an average's divisor. It is
	// PyTorch's count_include_pad=False.
	ExcludePadding bool
}

func (c *call) withPool(o *PoolOptions) *call {
	if c.Op == api.AvgPool || c.Op == api.AvgPoolBackward {
		c.withBool(api.AttrCountIncludePad, !o.ExcludePadding)
	}
	return c.withInts(api.AttrKernelSize, o.Kernel).withInts(api.AttrStride, o.Stride).withInts(api.AttrPadding, o.Padding).
		withInts(api.AttrDilation, o.Dilation).withBool(api.AttrCeilMode, o.CeilMode)
}

// MaxPool returns the largest element of each window of t, which is [batch, channels]
// and 1 to 3 spatial axes. A window that holds a NaN gives NaN.
func (t *Tensor) MaxPool(o PoolOptions) *Tensor { return begin(api.MaxPool, t).withPool(&o).result() }

// MaxPoolWithIndices is [Tensor.MaxPool] that also says, as I64, where each maximum is
// among the flattened spatial axes: the first of equal ones, or the last NaN.
func (t *Tensor) MaxPoolWithIndices(o PoolOptions) (values, indices *Tensor) {
	return begin(api.MaxPool, t).withPool(&o).withBool(api.AttrReturnIndices, true).twoResults()
}

// AvgPool returns the mean of each window of t, which is [batch, channels] and 1 to 3 spatial axes.
func (t *Tensor) AvgPool(o PoolOptions) *Tensor { return begin(api.AvgPool, t).withPool(&o).result() }

// AdaptiveAvgPool averages t down, or up, to the given spatial sizes, or to one
// size along every axis. AdaptiveAvgPool(1) is global average pooling.
func (t *Tensor) AdaptiveAvgPool(size ...int) *Tensor {
	return begin(api.AdaptiveAvgPool, t).withInts(api.AttrOutputSize, size).result()
}

// MaxPoolBackward returns the gradient of x, given that of x.MaxPool(o).
func MaxPoolBackward(grad, x *Tensor, o PoolOptions) *Tensor {
	return begin(api.MaxPoolBackward, grad, x).withPool(&o).result()
}

// AvgPoolBackward returns the gradient of x, given that of x.AvgPool(o).
func AvgPoolBackward(grad, x *Tensor, o PoolOptions) *Tensor {
	return begin(api.AvgPoolBackward, grad, x).withPool(&o).result()
}

// AdaptiveAvgPoolBackward returns the gradient of x, given that of x.AdaptiveAvgPool(size...).
func AdaptiveAvgPoolBackward(grad, x *Tensor, size ...int) *Tensor {
	return begin(api.AdaptiveAvgPoolBackward, grad, x).withInts(api.AttrOutputSize, size).result()
}
