package tensor

import "github.com/kiln/kiln/api"

// Activation is a function that an operation applies to its result while that is still in cache.
type Activation string

// The activations. The zero value is none.
const (
	Relu Activation = api.ActivationRelu
	Gelu Activation = api.ActivationGelu
	Silu Activation = api.ActivationSilu
)

// LinearOptions is what [Tensor.LinearWith] can fuse into the product.
type LinearOptions struct {
	// Residual is added before the activation.
	Residual   *Tensor
	Activation Activation
}

// MatMul returns the matrix product. Leading axes broadcast, and a vector counts
// as a row on the left and as a column on the right.
func (t *Tensor) MatMul(other *Tensor) *Tensor { return begin(api.MatMul, t, other).result() }

// Linear returns t times the transpose of weight, which is [out, in], plus bias,
// which may be nil. See [Tensor.PrepareLinear] for a weight that is used often.
func (t *Tensor) Linear(weight, bias *Tensor) *Tensor {
	return begin(api.Linear, t, weight, bias).result()
}

// LinearWith is [Tensor.Linear] with a residual and an activation fused in.
func (t *Tensor) LinearWith(weight, bias *Tensor, o LinearOptions) *Tensor {
	return begin(api.Linear, t, weight, bias, o.Residual).withText(api.AttrActivation, string(o.Activation)).result()
}

// LinearBackward returns the gradients of x.Linear(weight, bias), given grad, that of its result.
func LinearBackward(grad, x, weight, bias *Tensor, only ...Operand) Gradients {
	return begin(api.LinearBackward, grad, x, weight, bias).gradients(only, OfInput, OfWeight, OfBias)
}
