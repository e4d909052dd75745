package api_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/kiln/kiln/api"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func input(dtype api.DType, shape ...int) api.View {
	return api.View{DType: dtype, Layout: api.RowMajor(shape...)}
}

// parseCall reads a call such as `sum f32[2,3] {"dims":[0]}`.
func parseCall(t *testing.T, text string) *api.Call {
	t.Helper()
	c, words := new(api.Call), strings.Fields(text)
	require.NoError(t, c.Op.UnmarshalText([]byte(words[0])))
	for _, word := range words[1:] {
		switch dtype, shape, _ := strings.Cut(word, "["); {
		case word[0] == '{':
			require.NoError(t, json.Unmarshal([]byte(word), &c.Attrs))
		case word == "none":
			c.In = append(c.In, api.View{})
		default:
			var in api.View
			require.NoError(t, in.DType.UnmarshalText([]byte(dtype)))
			require.NoError(t, json.Unmarshal([]byte("["+shape), &in.Shape))
			c.In = append(c.In, input(in.DType, in.Shape...))
		}
	}
	return c
}

func plannedCall(t *testing.T, text string) *api.Call {
	t.Helper()
	c := parseCall(t, text)
	require.NoError(t, c.Plan(), text)
	return c
}

func TestResultShapes(t *testing.T) {
	for _, test := range [][2]string{
		{`exp bf16[]`, "bf16[]"},
		{`add i8[3,1] i8[2,1,4]`, "i8[2, 3, 4]"},
		{`add f32[1] f32[0]`, "f32[0]"},
		{`mul f32[] f16[2]`, "f16[2]"},
		{`mul bf16[2] f32[]`, "bf16[2]"},
		{`cast f32[2] {"dtype":"bool"}`, "bool[2]"},
		{`softmax f32[] {"dim":-1}`, "f32[]"},
		{`sum bool[2,3]`, "i64[]"},
		{`sum u64[2,3,4] {"dims":[-1,0]}`, "u64[3]"},
		{`sum u8[2,0] {"dims":[1],"keepdim":true}`, "i64[2, 1]"},
		{`mean i16[2,3] {"dims":[]}`, "i16[]"},
		{`amax f32[0,3] {"dims":[1]}`, "f32[0]"},
		{`argmax f16[2,3] {"dim":0}`, "i64[3]"},
		{`cat u8[2,3] u8[2,0] u8[2,4] {"dim":-1}`, "u8[2, 7]"},
		{`gather f32[2,3] u8[1,9] {"dim":1}`, "f32[1, 9]"},
		{`index_select f32[2,3] i32[5] {"dim":0}`, "f32[5, 3]"},
		{`matmul f32[3] f32[3]`, "f32[]"},
		{`matmul i32[3] i32[5,3,4]`, "i32[5, 4]"},
		{`matmul f32[5,2,3] f32[3]`, "f32[5, 2]"},
		{`matmul f32[7,1,2,3] f32[5,3,4]`, "f32[7, 5, 2, 4]"},
		{`linear f32[5,2,3] bf16[4,3] f16[4] f32[2,1]`, "f32[5, 2, 4]"},
		{`layer_norm f32[5,2,3] none f16[2,3] {"axes":2}`, "f32[5, 2, 3]"},
		{`attention f16[2,6,3,8] f16[2,2,5,8] f16[2,2,5,4] bool[2,1,1,5] f16[3,5]`, "f16[2, 6, 3, 4]"},
	} {
		out := &plannedCall(t, test[0]).Out[0]
		assert.Equal(t, test[1], out.String(), test[0])
		assert.True(t, out.IsContiguous(), test[0])
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	const qkv = `attention f32[1,2,3,8] f32[1,2,5,8] f32[1,2,5,8] `
	for cause, tests := range map[error][][2]string{
		api.ErrArgument: {
			{`add f32[]`, "b is missing"},
			{`cat`, "input 0 is missing"},
			{`exp f32[] f32[]`, "2 inputs are too many for exp(x)"},
			{`exp f32[] {"dim":0}`, "exp(x) has no attribute dim"},
			{`softmax f32[2]`, "attribute dim is missing"},
			{`gelu f32[] {"approximate":"fast"}`, `approximate is "fast", not one of none, tanh`},
			{`layer_norm f32[2] {"eps":-1}`, "eps is -1 but must be finite and not negative"},
			{qkv + `{"softcap":"nan"}`, "softcap is NaN"},
		},
		api.ErrDType: {
			{`exp i32[2]`, "exp does not take i32; cast to one of f64, f32, f16, bf16"},
			{`add f32[2] f64[2]`, "b is f64 but must be f32; dtypes are never promoted, so convert it with Cast(F32)"},
			{`add f16[2] f32[1]`, "b is f32 but must be f16"},
			{`cat u8[1] u8[1] i8[1]`, "input 2 is i8 but must be u8"},
			{`gather f32[2] f32[2] {"dim":0}`, "index is f32 but must have an integer dtype"},
			{`matmul f32[2] f16[2]`, "b is f16 but must be f32"},
			{`linear f16[3] f32[4,3]`, "weight is f32 but must be f16"},
			{`linear f32[3] f32[4,3] none f16[4]`, "residual is f16 but must be f32"},
			{qkv + `f32[3,5]`, "mask is f32 but must be bool; pass an additive mask as the bias"},
		},
		api.ErrAxis: {
			{`softmax f32[2,3] {"dim":2}`, "axis 2 is out of range for rank 2"},
			{`argmax f32[2,3] {"dim":-3}`, "axis -3 is out of range for rank 2"},
			{`sum f32[2,3] {"dims":[1,-1]}`, "axis 1 is named twice"},
			{`cat f32[]`, "axis 0 is out of range for rank 0"},
			{`layer_norm f32[2] {"axes":2}`, "the last 2 axes of shape [2]"},
		},
		api.ErrShape: {
			{`add f32[1,3] f32[2,4]`, "shapes [1, 3] and [2, 4] do not broadcast"},
			{`amax f32[2,0]`, "axis 1 is empty, so there is no amax"},
			{`mean i32[0]`, "axis 0 is empty, so there is no mean"},
			{`cat f32[2,3] f32[2,4]`, "shapes [2, 3] and [2, 4] differ outside axis 0"},
			{`gather f32[2,3] i64[2] {"dim":0}`, "index has rank 1"},
			{`gather f32[2,3] i64[2,4] {"dim":0}`, "index [2, 4] is larger than x [2, 3] along axis 1"},
			{`index_select f32[2] i64[1,1] {"dim":0}`, "index has shape [1, 1] but must be a vector"},
			{`matmul f32[] f32[1]`, "each needs at least one axis"},
			{`matmul f32[2,3] f32[4,5]`, "cannot multiply [2, 3] by [4, 5]: the inner sizes 3 and 4 differ"},
			{`matmul f32[2,1,1] f32[3,1,1]`, "the batch axes do not broadcast"},
			{`linear f32[2,3] f32[3,4]`, "x [2, 3] and weight [3, 4] must be [..., in] and [out, in]"},
			{`linear f32[3] f32[4,3] f32[3]`, "bias has shape [3] but must have [4]"},
			{`linear f32[3] f32[4,3] none f32[1,4]`, "residual has shape [1, 4], which does not broadcast to [4]"},
			{`layer_norm f32[2,3] f32[2]`, "weight has shape [2] but must have [3]"},
			{`attention f32[3,8] f32[5,8] f32[5,8]`, "q [3, 8], k [5, 8] and v [5, 8] must each be [batch, heads, length, dim]"},
			{`attention f32[2,1,1,1] f32[1,1,1,1] f32[1,1,1,1]`, "the same batch size"},
			{`attention f32[1,1,1,1] f32[1,1,2,1] f32[1,1,3,1]`, "the same heads and length"},
			{`attention f32[1,3,1,1] f32[1,2,1,1] f32[1,2,1,1]`, "q's heads must be a multiple of k's"},
			{`attention f32[1,3,1,1] f32[1,0,1,1] f32[1,0,1,1]`, "q's heads must be a multiple of k's"},
			{`attention f32[1,1,1,2] f32[1,1,1,3] f32[1,1,1,3]`, "the same last size"},
			{qkv + `bool[5,3]`, "mask has shape [5, 3], which does not broadcast to [1, 2, 3, 5]"},
		},
		api.ErrTooLarge: {
			{`add f32[200000000,1,1] f32[20000,10000000]`, "too many elements"},
		},
	} {
		for _, test := range tests {
			err := parseCall(t, test[0]).Plan()
			assert.ErrorIs(t, err, cause, test[0])
			assert.ErrorContains(t, err, test[1], test[0])
		}
	}
	assert.EqualError(t, (&api.Call{Op: 200}).Plan(), "Op(200) is not an operation")
}

func TestResultsKeepTheirInputsMemoryOrder(t *testing.T) {
	channelsLast := []int{0, 2, 3, 1}
	for text, want := range map[string][]int{
		`add f32[2,3,4,5] f32[3,1,1]`:                      {60, 1, 15, 3},
		`softmax f32[2,3,4,5] {"dim":1}`:                   {60, 1, 15, 3},
		`cat f32[2,3,4,5] f32[2,1,4,5] {"dim":1}`:          {80, 1, 20, 4},
		`sum f32[2,3,4,5] {"dims":[2]}`:                    {15, 1, 3},
		`contiguous f32[2,3,4,5]`:                          {60, 20, 5, 1},
		`attention f32[2,3,4,5] f32[2,3,4,5] f32[2,3,4,5]`: {60, 5, 15, 1},
	} {
		c := parseCall(t, text)
		c.In[0].SetDense(channelsLast)
		require.NoError(t, c.Plan())
		assert.Equal(t, want, c.Out[0].Strides, text)
	}
}

func TestPlanFillsInAttributes(t *testing.T) {
	for text, want := range map[string]string{
		`layer_norm f32[2]`:                                `{"axes":1,"eps":1e-5}`,
		`sum f32[2,3] {"dims":[-1]}`:                       `{"dims":[1],"keepdim":false}`,
		`attention f32[1,1,1,4] f32[1,1,1,4] f32[1,1,1,9]`: `{"causal":"none","scale":0.5,"softcap":0}`,
	} {
		got, err := json.Marshal(plannedCall(t, text).Attrs)
		require.NoError(t, err)
		assert.JSONEq(t, want, string(got))
	}
}

func TestSupportDeclinesWhatItDoesNotList(t *testing.T) {
	support := api.Support{DTypes: api.DTypesOf(api.F32), Optional: 1}
	for text, want := range map[string]bool{
		`linear f32[3] f32[4,3] f32[4]`:                true,
		`linear f32[3] f32[4,3] {"activation":"none"}`: true,
		`linear f32[3] f32[4,3] {"activation":"relu"}`: false,
		`linear f32[3] f32[4,3] none f32[4]`:           false,
		`linear f32[3] f16[4,3]`:                       false,
		`linear f64[3] f64[4,3]`:                       false,
	} {
		c := plannedCall(t, text)
		assert.Equal(t, want, support.Accepts(c), text)
		full := c.Op.FullSupport()
		assert.True(t, full.Accepts(c), text)
		c.In[1].Quant = new(api.Quantized)
		require.NoError(t, c.Plan())
		assert.True(t, full.Accepts(c), text)
		full.Quantized = false
		assert.False(t, full.Accepts(c), text)
	}
}

func TestReusedCallAllocatesNothing(t *testing.T) {
	var c api.Call
	x := input(api.F32, 2, 2, 2, 2)
	for op, inputs := range map[api.Op][]api.View{
		api.Add: {x, x}, api.Sum: {x}, api.Cat: {x, x}, api.MatMul: {x, x}, api.LayerNorm: {x},
		api.Linear: {x, input(api.F32, 3, 2)}, api.Attention: {x, x, x},
	} {
		var err error
		assert.Zero(t, testing.AllocsPerRun(10, func() {
			c.Reset(op)
			c.In = append(c.In, inputs...)
			err = c.Plan()
		}), op)
		assert.NoError(t, err)
	}
}

func TestOperationsPrintAndParse(t *testing.T) {
	for op := range api.Ops() {
		parsed, err := api.ParseOp(op.String())
		require.NoError(t, err)
		assert.Equal(t, op, parsed)
		assert.NotZero(t, op.DTypes(), op)
	}
	_, err := api.ParseOp("")
	assert.ErrorIs(t, err, api.ErrArgument)
	assert.Equal(t, "linear(x, weight, bias?, residual?){activation}", api.Linear.Signature())
	assert.Equal(t, "layer_norm(f32[2, 3], none, f32[3])", plannedCall(t, `layer_norm f32[2,3] none f32[3]`).String())
	assert.Equal(t, "layer_norm(f32[3])", plannedCall(t, `layer_norm f32[3]`).String())
}
