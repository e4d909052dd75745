package tensor

import "github.com/kiln/kiln/api"

// ReluBackward returns the gradient of x, given grad, that of x.Relu().
func ReluBackward(grad, x *Tensor) *Tensor { return begin(api.ReluBackward, grad, x).result() }

// GeluBackward returns the gradient of x, given that of x.Gelu().
func GeluBackward(grad, x *Tensor) *Tensor { return begin(api.GeluBackward, grad, x).result() }

// GeluTanhBackward returns the gradient of x, given that of x.GeluTanh().
func GeluTanhBackward(grad, x *Tensor) *Tensor {
	return begin(api.GeluBackward, grad, x).withText(api.AttrApproximate, api.ApproximateTanh).result()
}

// SigmoidBackward returns the gradient of x, given that of x.Sigmoid().
func SigmoidBackward(grad, x *Tensor) *Tensor { return begin(api.SigmoidBackward, grad, x).result() }

// LogSigmoidBackward returns the gradient of x, given that of x.LogSigmoid().
func LogSigmoidBackward(grad, x *Tensor) *Tensor {
	return begin(api.LogSigmoidBackward, grad, x).result()
}
