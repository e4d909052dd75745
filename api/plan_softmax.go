package api

func init() {
	opTable[Softmax] = define("softmax(x)", Floats, planAlongAxis, required(AttrDim))
	opTable[LogSoftmax] = define("log_softmax(x)", Floats, planAlongAxis, required(AttrDim))
	opTable[SoftmaxBackward] = backwardOf(Softmax)
}
