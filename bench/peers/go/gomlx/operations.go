package main

import (
	"math"
	"slices"
	"strings"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"

	"github.com/kiln/kiln/bench/peers/go/internal/peer"
)

type node = graph.Node

// args is a row with its operands as nodes.
type args struct {
	peer.Row
	in []*node
}

// optional returns operand i, or nil if it is absent.
func (a args) optional(i int) *node {
	if a.Input(i) == nil {
		return nil
	}
	return a.in[i]
}

// require refuses a row that asks for what GoMLX does not have.
func require(has bool, feature string) {
	if !has {
		panic(peer.Lacks("GoMLX has no " + feature))
	}
}

// lookup returns what builds an operation's results, or nil.
func lookup(op string) func(args) []*node {
	if f, ok := unary[op]; ok {
		return func(a args) []*node { return []*node{f(a.in[0])} }
	}
	if f, ok := binary[op]; ok {
		return func(a args) []*node { return []*node{f(alignRanks(a.in[0], a.in[1]))} }
	}
	if f, ok := general[op]; ok {
		return func(a args) []*node { return []*node{f(a)} }
	}
	if forward, ok := strings.CutSuffix(op, "_backward"); ok && lookup(forward) != nil {
		return backward(lookup(forward))
	}
	return ordering[op]
}

var unary = map[string]func(*node) *node{
	"exp": graph.Exp, "expm1": graph.Expm1, "log": graph.Log, "log1p": graph.Log1p,
	"sqrt": graph.Sqrt, "rsqrt": graph.Rsqrt, "reciprocal": graph.Reciprocal,
	"sin": graph.Sin, "cos": graph.Cos, "sinh": graph.Sinh, "cosh": graph.Cosh, "tanh": graph.Tanh,
	"asinh": graph.Asinh, "acosh": graph.Acosh, "atanh": graph.Atanh, "erf": graph.Erf,
	"round": graph.Round, "floor": graph.Floor, "ceil": graph.Ceil, "isnan": graph.IsNaN,
	"neg": graph.Neg, "abs": graph.Abs, "sign": graph.Sign,
	"relu": activation.Relu, "silu": activation.Swish, "hardswish": activation.HardSwish, "softplus": activation.Softplus,
	"sigmoid":     func(x *node) *node { return activation.Apply(activation.TypeSigmoid, x) },
	"bitwise_not": func(x *node) *node { return ifBool(x, graph.LogicalNot, graph.BitwiseNot)(x) },
	"contiguous":  func(x *node) *node { return x }, // The operand's view has made the copy.
}

var binary = map[string]func(x, y *node) *node{
	"add": graph.Add, "sub": graph.Sub, "mul": graph.Mul, "div": graph.Div, "fmod": graph.Rem,
	"pow": graph.Pow, "maximum": graph.Max, "minimum": graph.Min, "atan2": graph.Atan2,
	"eq": graph.Equal, "ne": graph.NotEqual, "lt": graph.LessThan, "le": graph.LessOrEqual,
	"gt": graph.GreaterThan, "ge": graph.GreaterOrEqual,
	"bitwise_and": func(x, y *node) *node { return ifBool(x, graph.LogicalAnd, graph.BitwiseAnd)(x, y) },
	"bitwise_or":  func(x, y *node) *node { return ifBool(x, graph.LogicalOr, graph.BitwiseOr)(x, y) },
	"bitwise_xor": func(x, y *node) *node { return ifBool(x, graph.LogicalXor, graph.BitwiseXor)(x, y) },
	"shift_left":  graph.BitwiseShiftLeft, "shift_right": shiftRight,
}

var general = map[string]func(args) *node{
	"where": where, "clamp": clamp, "gelu": gelu,
	"cast": func(a args) *node { return graph.ConvertDType(a.in[0], dtypeByName[peer.Attr(a.Row, "dtype", "")]) },
	"leaky_relu": func(a args) *node {
		return activation.LeakyReluWith(a.in[0], peer.Attr(a.Row, "negative_slope", 0.01))
	},
	"hardsigmoid": func(a args) *node {
		return activation.HardSigmoidWith(a.in[0], peer.Attr(a.Row, "alpha", 1.0/6), peer.Attr(a.Row, "beta", 0.5))
	},
	"softmax":     func(a args) *node { return graph.Softmax(a.in[0], a.Axis()) },
	"log_softmax": func(a args) *node { return graph.LogSoftmax(a.in[0], a.Axis()) },

	"sum": reduction(widening(graph.ReduceSum)), "prod": reduction(widening(graph.ReduceMultiply)),
	"amax": reduction(graph.ReduceMax), "amin": reduction(graph.ReduceMin),
	"any": reduction(graph.LogicalAny), "all": reduction(graph.LogicalAll),
	"mean": mean, "var": variance, "argmax": argExtreme(graph.ArgMax), "argmin": argExtreme(graph.ArgMin),
	"cumsum": func(a args) *node { return graph.CumSum(widen(a.in[0]), a.Axis()) },
	"cummax": func(a args) *node { return graph.CumMax(a.in[0], a.Axis()) },

	"cat":          func(a args) *node { return graph.Concatenate(a.in, a.Axis()) },
	"index_select": func(a args) *node { return graph.GatherAxis(a.in[0], a.in[1], a.Axis()) },
	"gather_nd":    func(a args) *node { return graph.Gather(a.in[0], a.in[1]) },
	"scatter_nd":   func(a args) *node { return scatterAt(a, a.in[1]) },
	"tril":         func(a args) *node { return graph.TakeLowerTriangular(a.in[0], peer.Attr(a.Row, "diagonal", 0)) },
	"triu":         func(a args) *node { return graph.TakeUpperTriangular(a.in[0], peer.Attr(a.Row, "diagonal", 0)) },
	"gather":       gather, "scatter": scatter, "index_assign": indexAssign, "pad": pad,

	"matmul": matmul, "linear": linear, "attention": attend, "layer_norm": layerNorm, "rms_norm": rmsNorm,
	"batch_norm": batchNorm, "group_norm": groupNorm,
	"conv": conv, "conv_transpose": convTranspose, "interpolate": interpolate,
	"max_pool": maxPool, "avg_pool": avgPool, "adaptive_avg_pool": adaptiveAvgPool,
}

var ordering = map[string]func(args) []*node{
	"topk": func(a args) []*node { return topK(a, peer.Attr(a.Row, "k", 1), peer.Attr(a.Row, "largest", true)) },
	// graph.Sort gives no indices, and graph.SortFunc runs a graph for each comparison.
	"sort": func(a args) []*node {
		return topK(a, a.in[0].Shape().Dim(a.Axis()), peer.Attr(a.Row, "descending", false))
	},
}

func topK(a args, k int, largest bool) []*node {
	pick := graph.BottomK
	if largest {
		pick = graph.TopK
	}
	values, indices := pick(a.in[0], k, a.Axis())
	return []*node{values, graph.ConvertDType(indices, dtypes.Int64)}
}

// backward differentiates an operation. The compiler drops the forward pass
// where no gradient needs it.
func backward(forward func(args) []*node) func(args) []*node {
	return func(a args) []*node {
		grad := a.in[0]
		a.in, a.Inputs = a.in[1:], a.Inputs[1:]
		floats := slices.DeleteFunc(slices.Clone(a.in), func(x *node) bool { return x == nil || !x.DType().IsFloat() })
		output := graph.IdentityWithCustomGradient(forward(a)[0], func(_, _ *node) *node { return grad })
		return autodiff.Gradient(graph.ReduceAllSum(output), floats...)
	}
}

// alignRanks lets GoMLX broadcast, which it does only for scalars and between equal ranks.
func alignRanks(x, y *node) (*node, *node) {
	if x.IsScalar() || y.IsScalar() {
		return x, y
	}
	rank := max(x.Rank(), y.Rank())
	return graph.ExpandLeftToRank(x, rank), graph.ExpandLeftToRank(y, rank)
}

func ifBool[F any](x *node, logical, bitwise F) F {
	if x.DType() == dtypes.Bool {
		return logical
	}
	return bitwise
}

func shiftRight(x, count *node) *node {
	if x.DType().IsUnsigned() {
		return graph.BitwiseShiftRightLogical(x, count)
	}
	return graph.BitwiseShiftRightArithmetic(x, count)
}

func where(a args) *node {
	var shape []int
	for _, x := range a.in {
		for len(shape) < x.Rank() {
			shape = slices.Insert(shape, 0, 1)
		}
		for axis, size := range x.Shape().Dimensions {
			at := len(shape) - x.Rank() + axis
			shape[at] = max(shape[at], size)
		}
	}
	full := func(x *node) *node { return graph.BroadcastToDims(graph.ExpandLeftToRank(x, len(shape)), shape...) }
	fullOrScalar := func(x *node) *node {
		if x.IsScalar() {
			return x
		}
		return full(x)
	}
	return graph.Where(full(a.in[0]), fullOrScalar(a.in[1]), fullOrScalar(a.in[2]))
}

func clamp(a args) *node {
	x, low, high := a.in[0], a.optional(1), a.optional(2)
	if low != nil && high != nil && low.IsScalar() && high.IsScalar() {
		return graph.Clamp(low, x, high)
	}
	if low != nil {
		x = graph.Max(alignRanks(x, low))
	}
	if high != nil {
		x = graph.Min(alignRanks(x, high))
	}
	return x
}

func gelu(a args) *node {
	if peer.Attr(a.Row, "approximate", "none") == "tanh" {
		return activation.GeluApproximate(a.in[0])
	}
	return activation.Gelu(a.in[0])
}

type reducer func(x *node, axes ...int) *node

func reduction(reduce reducer) func(args) *node {
	return func(a args) *node { return graph.Reshape(reduce(a.in[0], a.ReducedAxes()...), a.ReducedShape()...) }
}

func widening(reduce reducer) reducer {
	return func(x *node, axes ...int) *node { return reduce(widen(x), axes...) }
}

// widen gives integers the dtype in which they are summed.
func widen(x *node) *node {
	if x.DType().IsFloat() || x.DType() == dtypes.Uint64 {
		return x
	}
	return graph.ConvertDType(x, dtypes.Int64)
}

func mean(a args) *node {
	return graph.ConvertDType(reduction(widening(graph.ReduceMean))(a), a.in[0].DType())
}

func variance(a args) *node {
	biased := reduction(graph.ReduceVariance)(a)
	count := float64(a.in[0].Shape().Size() / biased.Shape().Size())
	return graph.MulScalar(biased, count/math.Max(0, count-peer.Attr(a.Row, "correction", 1.0)))
}

func argExtreme(find func(*node, int, ...dtypes.DType) *node) func(args) *node {
	return reduction(func(x *node, axes ...int) *node {
		if len(axes) == 1 {
			return find(x, axes[0], dtypes.Int64)
		}
		return find(graph.Reshape(x, -1), 0, dtypes.Int64)
	})
}
