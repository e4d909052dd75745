package generic_test

import (
	"math"
	"testing"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/backends/generic"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var backend = generic.New()

// apply runs an operation of one input, which is a cast if To differs from From.
func apply[To, From api.Element](t *testing.T, op api.Op, values ...From) []To {
	t.Helper()
	c := &api.Call{Op: op, In: []api.View{api.ViewOf(values, len(values))}}
	if op == api.Cast {
		c.Attrs.SetDType(api.AttrDType, api.DTypeOf[To]())
	}
	require.NoError(t, c.Plan())
	results := make([]To, len(values))
	c.Out[0].Data = api.Bytes(results)
	require.NoError(t, backend.Run(c))
	return results
}

func TestFloatsSaturateAsIntegers(t *testing.T) {
	values := []float64{math.NaN(), math.Inf(-1), -1.9, 1.9, 0x1p63, math.Inf(1)}
	assert.Equal(t, []int8{0, -128, -1, 1, 127, 127}, apply[int8](t, api.Cast, values...))
	assert.Equal(t, []int64{0, math.MinInt64, -1, 1, math.MaxInt64, math.MaxInt64}, apply[int64](t, api.Cast, values...))
	assert.Equal(t, []uint64{0, 0, 0, 1, 1 << 63, math.MaxUint64}, apply[uint64](t, api.Cast, values...))
}

// An f64 would round the second and third values to the first, which is a tie.
func TestLargeIntegersRoundOnce(t *testing.T) {
	const tie, power = 1<<60 + 1<<52, (127 + 60) << 7
	assert.Equal(t, []api.BFloat16{power, power + 1, 0x8000 | power + 1}, apply[api.BFloat16, int64](t, api.Cast, tie, tie+1, -tie-1))
}

func TestExpAndLogAtTheEndsOfTheRange(t *testing.T) {
	assert.InEpsilon(t, 0x1p1023*1.75, apply[float64](t, api.Exp, 1023*math.Ln2+math.Log(1.75))[0], 1e-12)
	assert.InEpsilon(t, -1074*math.Ln2, apply[float64](t, api.Log, 0x1p-1074)[0], 1e-15)
}

func TestEveryOperationIsSupported(t *testing.T) {
	for op := range api.Ops() {
		assert.Equal(t, op.DTypes(), backend.Supports(op).DTypes, op)
	}
	assert.Zero(t, backend.Supports(api.Op(api.NumOps)))
}

// The values are mpmath's. The fifth angle is the float64 nearest to a multiple of π/2.
func TestSineAndCosineKeepTheirDigits(t *testing.T) {
	for _, test := range [][3]float64{
		{3.141592653589793, 1.2246467991473532e-16, -1.0},
		{-1.5707963267948966, -1.0, 6.123233995736766e-17},
		{1e+22, -0.8522008497671888, 0.523214785395139},
		{1.7976931348623157e+308, 0.004961954789184062, -0.9999876894265599},
		{5.319372648326541e+255, 1.0, -4.687165924254628e-19},
		{-100.0, 0.5063656411097588, 0.8623188722876839},
	} {
		assert.InEpsilon(t, test[1], apply[float64](t, api.Sin, test[0])[0], 0x1p-51, "sin %v", test[0])
		assert.InEpsilon(t, test[2], apply[float64](t, api.Cos, test[0])[0], 0x1p-51, "cos %v", test[0])
	}
}
