package api

func init() {
	opTable[LogSoftmax] = define("log_softmax(x)", Floats, planAlongAxis, required(AttrDim))
}
