package tensor

import "github.com/kiln/kiln/api"

// Relu returns max(x, 0) of each element.
func (t *Tensor) Relu() *Tensor { return begin(api.Relu, t).result() }

// Silu returns x * sigmoid(x) of each element.
func (t *Tensor) Silu() *Tensor { return begin(api.Silu, t).result() }

// Gelu returns x * Φ(x) of each element, where Φ is the normal distribution function.
func (t *Tensor) Gelu() *Tensor { return begin(api.Gelu, t).result() }

// GeluTanh is [Tensor.Gelu] with Φ approximated by a tanh, as in GPT-2.
func (t *Tensor) GeluTanh() *Tensor {
	return begin(api.Gelu, t).withText(api.AttrApproximate, api.ApproximateTanh).result()
}

// Softmax returns exp(x) scaled so that each line along dim adds up to 1.
func (t *Tensor) Softmax(dim int) *Tensor {
	return begin(api.Softmax, t).withInt(api.AttrDim, dim).result()
}
