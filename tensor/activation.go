package tensor

import "github.com/kiln/kiln/api"

// Relu returns max(x, 0) of each element.
func (t *Tensor) Relu() *Tensor { return unary(api.Relu, t) }

// LeakyRelu returns each positive element, and the others times slope. PyTorch's default slope is 0.01.
func (t *Tensor) LeakyRelu(slope float64) *Tensor {
	return begin(api.LeakyRelu, t).withFloat(api.AttrNegativeSlope, slope).result()
}

// Prelu is [Tensor.LeakyRelu] with slopes that broadcast against t. One for each
// channel of an [N, C, H, W] image has the shape [C, 1, 1].
func (t *Tensor) Prelu(weight *Tensor) *Tensor { return binary(api.Prelu, t, weight) }

// Elu returns each positive element, and alpha * (exp(x) - 1) of the others. PyTorch's default alpha is 1.
func (t *Tensor) Elu(alpha float64) *Tensor {
	return begin(api.Elu, t).withFloat(api.AttrAlpha, alpha).result()
}

// Sigmoid returns 1 / (1 + exp(-x)) of each element.
func (t *Tensor) Sigmoid() *Tensor { return unary(api.Sigmoid, t) }

// LogSigmoid returns log(sigmoid(x)) of each element, which stays finite where the sigmoid rounds to 0.
func (t *Tensor) LogSigmoid() *Tensor { return unary(api.LogSigmoid, t) }

// HardSigmoid returns x/6 + 1/2 of each element, clamped to [0, 1].
func (t *Tensor) HardSigmoid() *Tensor { return unary(api.HardSigmoid, t) }

// HardSigmoidWith returns alpha*x + beta of each element, clamped to [0, 1].
func (t *Tensor) HardSigmoidWith(alpha, beta float64) *Tensor {
	return begin(api.HardSigmoid, t).withFloat(api.AttrAlpha, alpha).withFloat(api.AttrBeta, beta).result()
}

// HardSwish returns x * hardsigmoid(x) of each element.
func (t *Tensor) HardSwish() *Tensor { return unary(api.HardSwish, t) }

// Softplus returns log(1 + exp(x)) of each element, and x itself above 20.
func (t *Tensor) Softplus() *Tensor { return unary(api.Softplus, t) }

// Mish returns x * tanh(softplus(x)) of each element.
func (t *Tensor) Mish() *Tensor { return unary(api.Mish, t) }

// Silu returns x * sigmoid(x) of each element.
func (t *Tensor) Silu() *Tensor { return unary(api.Silu, t) }

// Gelu returns x * Φ(x) of each element, where Φ is the normal distribution function.
func (t *Tensor) Gelu() *Tensor { return unary(api.Gelu, t) }

// GeluTanh is [Tensor.Gelu] with Φ approximated by a tanh, as in GPT-2.
func (t *Tensor) GeluTanh() *Tensor {
	return begin(api.Gelu, t).withText(api.AttrApproximate, api.ApproximateTanh).result()
}

// Softmax returns exp(x) scaled so that each line along dim adds up to 1.
func (t *Tensor) Softmax(dim int) *Tensor {
	return begin(api.Softmax, t).withInt(api.AttrDim, dim).result()
}
