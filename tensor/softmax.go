package tensor

import "github.com/kiln/kiln/api"

// LogSoftmax returns the logarithm of [Tensor.Softmax], and stays finite where that underflows.
func (t *Tensor) LogSoftmax(dim int) *Tensor {
	return begin(api.LogSoftmax, t).withInt(api.AttrDim, dim).result()
}

// SoftmaxBackward returns the gradient of x, given grad, that of x.Softmax(dim).
func SoftmaxBackward(grad, x *Tensor, dim int) *Tensor {
	return begin(api.SoftmaxBackward, grad, x).withInt(api.AttrDim, dim).result()
}
