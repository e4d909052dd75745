package api

func init() {
	// group defines operations that differ only in name.
	group := func(inputs string, dtypes DTypeSet, rule func(*Call) error, names map[Op]string) {
		for op, name := range names {
			opTable[op] = elementwise(define(name+inputs, dtypes, rule))
		}
	}
	group("(x)", Floats, planPointwise, map[Op]string{
		Exp: "exp", Expm1: "expm1", Log: "log", Log1p: "log1p", Log2: "log2", Log10: "log10",
		Sqrt: "sqrt", Rsqrt: "rsqrt", Reciprocal: "reciprocal",
		Sin: "sin", Cos: "cos", Tan: "tan", Sinh: "sinh", Cosh: "cosh", Tanh: "tanh",
		Asin: "asin", Acos: "acos", Atan: "atan", Asinh: "asinh", Acosh: "acosh", Atanh: "atanh",
		Erf: "erf", Round: "round", Floor: "floor", Ceil: "ceil", Trunc: "trunc",
		Sigmoid: "sigmoid", LogSigmoid: "logsigmoid", Silu: "silu", HardSwish: "hardswish", Softplus: "softplus", Mish: "mish",
	})
	group("(x)", Floats, planPredicate, map[Op]string{IsNaN: "isnan", IsInf: "isinf"})
	group("(x)", Numbers, planPointwise, map[Op]string{Neg: "neg", Abs: "abs", Sign: "sign", Relu: "relu"})
	group("(x)", Integers|1<<Bool, planPointwise, map[Op]string{BitwiseNot: "bitwise_not"})

	group("(a, b)", Numbers, planPointwise, map[Op]string{
		Add: "add", Sub: "sub", Mul: "mul", Div: "div", FloorDivide: "floor_divide", Remainder: "remainder", Fmod: "fmod", Pow: "pow",
	})
	group("(a, b)", AllDTypes, planPointwise, map[Op]string{Maximum: "maximum", Minimum: "minimum"})
	group("(a, b)", Floats, planPointwise, map[Op]string{Atan2: "atan2", Hypot: "hypot"})
	group("(a, b)", AllDTypes, planPredicate, map[Op]string{Eq: "eq", Ne: "ne", Lt: "lt", Le: "le", Gt: "gt", Ge: "ge"})
	group("(a, b)", Integers|1<<Bool, planPointwise, map[Op]string{BitwiseAnd: "bitwise_and", BitwiseOr: "bitwise_or", BitwiseXor: "bitwise_xor"})
	group("(a, b)", Integers, planPointwise, map[Op]string{ShiftLeft: "shift_left", ShiftRight: "shift_right"})

	opTable[Where] = elementwise(define("where(cond, a, b)", AllDTypes, planWhere))
	opTable[Clamp] = pointwise("clamp(x, min?, max?)", Numbers)
	opTable[Cast] = elementwise(define("cast(x)", AllDTypes, planCast, required(AttrDType)))
	opTable[Contiguous] = elementwise(define("contiguous(x)", AllDTypes, planContiguous))

	opTable[LeakyRelu] = pointwise("leaky_relu(x)", Floats, floatOr(AttrNegativeSlope, 0.01))
	opTable[Prelu] = pointwise("prelu(x, weight)", Floats)
	opTable[Elu] = pointwise("elu(x)", Floats, floatOr(AttrAlpha, 1))
	opTable[Gelu] = pointwise("gelu(x)", Floats, oneOf(AttrApproximate, None, ApproximateTanh))
	opTable[HardSigmoid] = pointwise("hardsigmoid(x)", Floats, floatOr(AttrAlpha, 1.0/6), floatOr(AttrBeta, 0.5))
}
