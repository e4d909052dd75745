package api

import (
	"fmt"
	"iter"
	"strings"
)

// Op is an operation. Its number may change between releases; its name does not.
type Op uint8

// The operations. docs/operations.md defines each.
const (
	Exp Op = iota + 1
	Expm1
	Log
	Log1p
	Log2
	Log10
	Sqrt
	Rsqrt
	Reciprocal
	Sin
	Cos
	Tan
	Sinh
	Cosh
	Tanh
	Asin
	Acos
	Atan
	Asinh
	Acosh
	Atanh
	Erf
	Round
	Floor
	Ceil
	Trunc
	IsNaN
	IsInf
	Neg
	Abs
	Sign

	Add
	Sub
	Mul
	Div
	FloorDivide
	Remainder
	Fmod
	Pow
	Maximum
	Minimum
	Atan2
	Hypot

	Eq
	Ne
	Lt
	Le
	Gt
	Ge

	BitwiseAnd
	BitwiseOr
	BitwiseXor
	BitwiseNot
	ShiftLeft
	ShiftRight

	Where
	Clamp
	Cast
	Contiguous

	Relu
	LeakyRelu
	Prelu
	Elu
	Gelu
	Sigmoid
	LogSigmoid
	Silu
	HardSigmoid
	HardSwish
	Softplus
	Mish
	Softmax
	LogSoftmax
	SoftmaxBackward

	ReluBackward
	GeluBackward
	SigmoidBackward
	LogSigmoidBackward

	Sum
	Prod
	Mean
	Var
	Amax
	Amin
	Any
	All
	ArgMax
	ArgMin

	CumSum
	CumProd
	CumMax
	CumMin

	Sort
	TopK

	Cat
	Gather
	IndexSelect
	Scatter
	IndexAssign
	GatherND
	ScatterND

	Pad
	Tril
	Triu

	Interpolate
	InterpolateBackward
	GridSample

	MatMul
	Linear
	LinearBackward
	LayerNorm
	LayerNormBackward
	RMSNorm
	BatchNorm
	GroupNorm
	Attention
	Rope

	MaxPool
	AvgPool
	AdaptiveAvgPool
	MaxPoolBackward
	AvgPoolBackward
	AdaptiveAvgPoolBackward

	Quantize
	Dequantize

	Conv
	ConvBackward
	ConvTranspose
	ConvTransposeBackward
	DeformConv2D
	DeformConv2DBackward
	Im2Col
	Col2Im

	CTCLoss
	CTCLossBackward

	RFFT
	IRFFT
	FFT

	// NumOps is the length of an array indexed by Op.
	NumOps = int(iota + 1)
)

// Ops yields every operation.
func Ops() iter.Seq[Op] {
	return func(yield func(Op) bool) {
		for op := Op(1); int(op) < NumOps && yield(op); op++ {
		}
	}
}

// ParseOp returns the operation with the given name, such as "layer_norm".
func ParseOp(name string) (Op, error) {
	for op := range Ops() {
		if op.String() == name {
			return op, nil
		}
	}
	return 0, Errorf(ErrArgument, "unknown operation %q", name)
}

func (op Op) String() string {
	if name := op.spec().name; name != "" {
		return name
	}
	return fmt.Sprintf("Op(%d)", uint8(op))
}

// MarshalText writes the operation's name.
func (op Op) MarshalText() ([]byte, error) { return []byte(op.String()), nil }

// UnmarshalText reads an operation's name.
func (op *Op) UnmarshalText(text []byte) (err error) {
	*op, err = ParseOp(string(text))
	return err
}

// DTypes is the dtypes that the operation is defined for; see [Call.DType].
func (op Op) DTypes() DTypeSet { return op.spec().dtypes }

// Elementwise reports whether each element of the result depends only on the
// inputs' elements at the same index, after broadcasting.
func (op Op) Elementwise() bool { return op.spec().elementwise }

// Signature writes the inputs and attributes: "linear(x, weight, bias?, residual?){activation}".
func (op Op) Signature() string {
	spec := op.spec()
	signature := op.String() + "(" + strings.Join(spec.inputs, ", ") + ")"
	if spec.attrSet != 0 {
		signature += "{" + spec.attrSet.String() + "}"
	}
	return signature
}

// FullSupport accepts every call of op. It grows with Kiln, so it is for backends
// that are built and released with it.
func (op Op) FullSupport() Support {
	spec := op.spec()
	return Support{
		DTypes: spec.dtypes, Optional: len(spec.inputs) - spec.required, Attrs: spec.attrSet,
		Strided: true, InPlace: spec.elementwise, Mixed: true, Quantized: true,
	}
}

func (op Op) spec() *opSpec {
	if int(op) >= NumOps {
		op = 0
	}
	return &opTable[op]
}
