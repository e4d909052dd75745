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
