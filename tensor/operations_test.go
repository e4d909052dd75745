package tensor_test

import (
	"math"
	"testing"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/tensor"
	"github.com/stretchr/testify/assert"
)

// checker compares a result's shape and values.
type checker func(got *tensor.Tensor, shape []int, want ...float64)

// methodChecks is filled by the tests of each family. They make their operands in s.
var methodChecks []func(s *tensor.Scope, check checker)

// The conformance suite tests the arithmetic. This tests that each method
// reaches its operation with its operands and attributes in place.
func TestEachOperationHasAMethod(t *testing.T) {
	var reached [api.NumOps]bool
	s := tensor.NewScope(t.Context(), spying(t, func(c *api.Call) { reached[c.Op] = true }))
	x, four := tensor.FromSliceIn(s, []float32{1, -2, 4, 3}, 2, 2), s.Full(tensor.F32, 4, 1)
	index := tensor.FromSlice([]uint8{1, 0}, 2, 1)
	q, keys, values := s.Ones(tensor.F32, 1, 1, 1, 1), vector(0, 1).View(1, 1, 2, 1), vector(0, 10).View(1, 1, 2, 1)
	attend := func(o tensor.AttentionOptions) *tensor.Tensor { return tensor.Attention(q, keys, values, o).Squeeze() }
	sigmoid := func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }
	one, pair, square := []int{1}, []int{2}, []int{2, 2}
	check := func(got *tensor.Tensor, shape []int, want ...float64) {
		t.Helper()
		assert.InDeltaSlice(t, want, valuesOf[float64](t, got.Cast(tensor.F64)), 1e-5)
		assert.Equal(t, append([]int{}, shape...), got.Shape())
	}

	check(four.Exp(), one, math.Exp(4))
	check(four.Log(), one, math.Log(4))
	check(four.Sqrt(), one, 2)
	check(four.Sin(), one, math.Sin(4))
	check(four.Cos(), one, math.Cos(4))
	check(x.Neg(), square, -1, 2, -4, -3)
	check(x.Abs(), square, 1, 2, 4, 3)
	check(x.Add(four).AddScalar(1), square, 6, 3, 9, 8)
	check(x.Sub(four).SubScalar(1), square, -4, -7, -1, -2)
	check(x.Mul(four).MulScalar(0.5), square, 2, -4, 8, 6)
	check(x.Div(four).DivScalar(2), square, 0.125, -0.25, 0.5, 0.375)
	check(x.Maximum(vector(2, -3)).MaximumScalar(-1), square, 2, -1, 4, 3)
	check(x.Transpose(0, 1).Clone(), square, 1, 4, -2, 3)
	check(x.Relu(), square, 1, 0, 4, 3)
	check(q.Silu().Squeeze(), nil, sigmoid(1))
	check(q.Gelu().Squeeze(), nil, 0.5+0.5*math.Erf(1/math.Sqrt2))
	check(q.GeluTanh().Squeeze(), nil, 0.5+0.5*math.Tanh(math.Sqrt(2/math.Pi)*1.044715))
	check(x.Softmax(0), square, sigmoid(-3), sigmoid(-5), sigmoid(3), sigmoid(5))
	check(x.Select(0, 0).LogSoftmax(0), pair, math.Log(sigmoid(3)), math.Log(sigmoid(-3)))
	check(x.Sum(), nil, 6)
	check(x.SumKeepDim(-1), []int{2, 1}, -1, 7)
	check(x.Mean(0), pair, 2.5, 0.5)
	check(x.MeanKeepDim(), []int{1, 1}, 1.5)
	check(x.Amax(1), pair, 1, 4)
	check(x.AmaxKeepDim(0), []int{1, 2}, 4, 3)
	check(x.ArgMax(0), pair, 1, 1)
	check(x.ArgMaxKeepDim(1), []int{2, 1}, 0, 0)
	check(x.ArgMaxAll(), nil, 2)
	check(tensor.Cat(1, x, x.Narrow(1, 0, 1)), []int{2, 3}, 1, -2, 1, 4, 3, 4)
	check(x.Gather(1, index), []int{2, 1}, -2, 4)
	check(x.IndexSelect(1, index.View(2)), square, -2, 1, 3, 4)
	check(x.MatMul(vector(1, 2)), pair, -3, 10)
	check(vector(1, 2).Linear(x, vector(1, 1)), pair, -2, 11)
	check(vector(1, 2).LinearWith(x, nil, tensor.LinearOptions{Residual: vector(2), Activation: tensor.Relu}), pair, 0, 12)
	check(x.Select(0, 1).LayerNorm(vector(2, 4), vector(1, 0), 0.75), pair, 2, -2)
	check(x.LayerNormOver(2, nil, nil, 10.75), square, -0.125, -0.875, 0.625, 0.375)
	check(vector(1, 7).RMSNorm(vector(6, 12), 11), pair, 1, 14)
	check(x.RMSNormOver(2, nil, 17.5), square, 0.2, -0.4, 0.8, 0.6)
	check(x.BatchNorm(vector(1, 0), vector(3, 15), vector(2, 4), vector(1, 0), 1), square, 1, -2, 4, 3)
	check(x.Select(0, 1).Unsqueeze(0).GroupNorm(1, vector(2, 4), vector(1, 0), 0.75), []int{1, 2}, 2, -2)
	check(tensor.SoftmaxBackward(vector(1, 5), s.Ones(tensor.F32, 2), 0), pair, -1, 1)
	check(tensor.LayerNormBackward(vector(2, 6), x.Select(0, 1), vector(1, 1), nil, 0.75).Input, pair, -1.5, 1.5)
	check(tensor.LayerNormOverBackward(vector(2, 6), vector(4, 3), 1, vector(1, 1), nil, 0.75, tensor.OfWeight).Weight, pair, 1, -3)
	check(attend(tensor.AttentionOptions{}), nil, 10*sigmoid(1))
	check(attend(tensor.AttentionOptions{Scale: 2, Softcap: 1, Bias: vector(1, 0)}), nil, 10*sigmoid(math.Tanh(2)-1))
	check(attend(tensor.AttentionOptions{Mask: tensor.FromSlice([]bool{false, true})}), nil, 10)
	check(attend(tensor.AttentionOptions{Causal: tensor.CausalTopLeft}), nil, 0)

	for _, family := range methodChecks {
		family(s, check)
	}

	for op := range api.Ops() {
		assert.True(t, reached[op], "no method was tested for %v", op)
	}
	holds(t, x, square, 1, -2, 4, 3)
}

func TestScalarsAreNotRoundedEarly(t *testing.T) {
	// 70000 is infinite in f16, and 2^63+1 is not a float64.
	holds(t, tensor.Full(tensor.F16, 0.5, 1).MulScalar(70000), []int{1}, 35008)
	const large = uint64(1<<63 + 1)
	assert.Equal(t, []uint64{large + 1}, valuesOf[uint64](t, tensor.Ones(tensor.U64, 1).AddScalar(large)))
	holds(t, tensor.Ones(tensor.I8, 1).AddScalar(-128).MulScalar(tensor.NewFloat16(-1)), []int{1}, 127)
}

func TestApplyLeavesItsAttributesAlone(t *testing.T) {
	var attrs api.Attrs
	attrs.SetInts(api.AttrDims, []int{-1})
	results := tensor.Apply(api.Sum, &attrs, counting(2, 2))
	assert.Len(t, results, 1)
	holds(t, results[0], []int{2}, 1, 5)
	assert.Equal(t, []int{-1}, attrs.Ints(api.AttrDims))
}
