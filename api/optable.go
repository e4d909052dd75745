package api

// opTable defines the operations. init fills it, since shape rules read it.
var opTable [NumOps]opSpec

func init() {
	dim, keepDim := intOr(AttrDim, 0), boolOr(AttrKeepDim, false)
	reduced := []attrSpec{optional(AttrDims), keepDim}

	opTable = [NumOps]opSpec{
		Exp:  pointwise("exp(x)", Floats),
		Log:  pointwise("log(x)", Floats),
		Sqrt: pointwise("sqrt(x)", Floats),
		Sin:  pointwise("sin(x)", Floats),
		Cos:  pointwise("cos(x)", Floats),
		Neg:  pointwise("neg(x)", Numbers),
		Abs:  pointwise("abs(x)", Numbers),

		Add:     pointwise("add(a, b)", Numbers),
		Sub:     pointwise("sub(a, b)", Numbers),
		Mul:     pointwise("mul(a, b)", Numbers),
		Div:     pointwise("div(a, b)", Numbers),
		Maximum: pointwise("maximum(a, b)", AllDTypes),

		Cast:       elementwise(define("cast(x)", AllDTypes, planCast, required(AttrDType))),
		Contiguous: elementwise(define("contiguous(x)", AllDTypes, planContiguous)),

		Relu:    pointwise("relu(x)", Numbers),
		Gelu:    pointwise("gelu(x)", Floats, oneOf(AttrApproximate, None, ApproximateTanh)),
		Silu:    pointwise("silu(x)", Floats),
		Softmax: define("softmax(x)", Floats, planAlongAxis, required(AttrDim)),

		Sum:    define("sum(x)", AllDTypes, planSum, reduced...),
		Mean:   define("mean(x)", Numbers, planMean, reduced...),
		Amax:   define("amax(x)", AllDTypes, planExtreme, reduced...),
		ArgMax: define("argmax(x)", Numbers, planArgExtreme, optional(AttrDim), keepDim),

		Cat:         define("cat(x...)", AllDTypes, planCat, dim),
		Gather:      define("gather(x, index)", AllDTypes, planGather, required(AttrDim)),
		IndexSelect: define("index_select(x, index)", AllDTypes, planIndexSelect, required(AttrDim)),

		MatMul: define("matmul(a, b)", Numbers, planMatMul),
		Linear: define("linear(x, weight, bias?, residual?)", Floats, planLinear,
			oneOf(AttrActivation, None, ActivationRelu, ActivationGelu, ActivationSilu)),
		LayerNorm: define("layer_norm(x, weight?, bias?)", Floats, planLayerNorm,
			intOr(AttrAxes, 1), floatOr(AttrEps, 1e-5)),
		Attention: define("attention(q, k, v, mask?, bias?)", Floats, planAttention,
			optional(AttrScale), floatOr(AttrSoftcap, 0), oneOf(AttrCausal, None, CausalTopLeft, CausalBottomRight)),
	}
}
