package api

func init() {
	opTable[ReluBackward] = pointwise("relu_backward(grad, x)", Floats)
	opTable[GeluBackward] = pointwise("gelu_backward(grad, x)", Floats, oneOf(AttrApproximate, None, ApproximateTanh))
	opTable[SigmoidBackward] = pointwise("sigmoid_backward(grad, x)", Floats)
	opTable[LogSigmoidBackward] = pointwise("logsigmoid_backward(grad, x)", Floats)
}
