package tensor

import "github.com/kiln/kiln/api"

// LayerNorm gives the last axes mean 0 and variance 1, then scales by weight and
// adds bias. Either may be nil. It covers as many axes as they have, or one.
// PyTorch's eps is 1e-5.
func (t *Tensor) LayerNorm(weight, bias *Tensor, eps float64) *Tensor {
	return t.LayerNormOver(max(weight.Rank(), bias.Rank(), 1), weight, bias, eps)
}

// LayerNormOver is [Tensor.LayerNorm] over the given number of last axes.
func (t *Tensor) LayerNormOver(axes int, weight, bias *Tensor, eps float64) *Tensor {
	return begin(api.LayerNorm, t, weight, bias).withInt(api.AttrAxes, axes).withFloat(api.AttrEps, eps).result()
}

// LayerNormBackward returns the gradients of x, weight and bias, given grad, that of [Tensor.LayerNorm].
func LayerNormBackward(grad, x, weight, bias *Tensor, eps float64, only ...Operand) Gradients {
	return LayerNormOverBackward(grad, x, max(weight.Rank(), bias.Rank(), 1), weight, bias, eps, only...)
}

// LayerNormOverBackward is [LayerNormBackward] for [Tensor.LayerNormOver].
func LayerNormOverBackward(grad, x *Tensor, axes int, weight, bias *Tensor, eps float64, only ...Operand) Gradients {
	return begin(api.LayerNormBackward, grad, x, weight, bias).withInt(api.AttrAxes, axes).withFloat(api.AttrEps, eps).
		gradients(only, OfInput, OfWeight, OfBias)
}

// RMSNorm divides the last axes by the root of their mean square plus eps, then
// scales by weight, which may be nil. It covers as many axes as that has, or one.
func (t *Tensor) RMSNorm(weight *Tensor, eps float64) *Tensor {
	return t.RMSNormOver(max(weight.Rank(), 1), weight, eps)
}

// RMSNormOver is [Tensor.RMSNorm] over the given number of last axes.
func (t *Tensor) RMSNormOver(axes int, weight *Tensor, eps float64) *Tensor {
	return begin(api.RMSNorm, t, weight).withInt(api.AttrAxes, axes).withFloat(api.AttrEps, eps).result()
}

// BatchNorm returns (t - mean) / sqrt(variance + eps) * weight + bias, for t of
// shape [batch, channels, ...] and a value of each of the others per channel.
// weight and bias may be nil. The result keeps t's memory order.
func (t *Tensor) BatchNorm(mean, variance, weight, bias *Tensor, eps float64) *Tensor {
	return begin(api.BatchNorm, t, mean, variance, weight, bias).withFloat(api.AttrEps, eps).result()
}

// GroupNorm cuts the channels of t, of shape [batch, channels, ...], into groups,
// and gives each group of each sample mean 0 and variance 1. It then scales by
// weight and adds bias, which have a value per channel and may be nil. With a group
// for each channel it is instance norm. Channels-last data stays channels-last.
func (t *Tensor) GroupNorm(groups int, weight, bias *Tensor, eps float64) *Tensor {
	return begin(api.GroupNorm, t, weight, bias).withInt(api.AttrGroups, groups).withFloat(api.AttrEps, eps).result()
}
