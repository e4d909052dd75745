package tensor_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/quant"
	"github.com/kiln/kiln/tensor"
)

func init() {
	methodChecks = append(methodChecks, func(s *tensor.Scope, check checker) {
		x, ternary := tensor.FromSliceIn(s, []float32{4, -1, 3, 0}), quant.Scheme{Encoding: api.Q2S}
		check(x.Quantize(ternary).Dequantize(), []int{4}, 4, 0, 4, 0)
		check(x.QuantizeWith(ternary, tensor.QuantizeOptions{Mean: true}), []int{4}, 2, -2, 2, 0)
		check(x.QuantizeWith(ternary, tensor.QuantizeOptions{Scales: vector(7)}), []int{4}, 7, 0, 0, 0)
	})
}

func randomScheme(source *rand.Rand, rank int) quant.Scheme {
	s := quant.Scheme{
		Encoding: api.Q8F + api.Encoding(source.IntN(6)), Granularity: api.Granularity(source.IntN(4)),
		Scale: api.ScaleType(source.IntN(4)), TwoLevel: source.IntN(2) == 0,
	}
	switch s.Granularity {
	case api.PerChannel:
		s.Axis = source.IntN(rank)
	case api.PerBlock:
		s.Block = [2]int{1 + source.IntN(2), 1 + source.IntN(40)}
	}
	return s
}

func TestQuantizedTensorsActAsTheirValues(t *testing.T) {
	source := rand.New(rand.NewPCG(7, 7))
	for round := range 100 {
		shape := []int{3 + source.IntN(5), 1 + source.IntN(70), 1 + source.IntN(90)}[:1+source.IntN(3)]
		scheme := randomScheme(source, len(shape))
		if round%10 == 0 {
			scheme, shape = []quant.Scheme{quant.GGUFQ80, quant.GGUFQ40}[round/10%2], append(shape, 64)
		}
		values := make([]float32, (&api.Layout{Shape: shape}).Len())
		for i := range values {
			values[i] = 200*source.Float32() - 100
		}
		q := tensor.FromSlice(values, shape...).Quantize(scheme)
		about, plain := fmt.Sprint(scheme, shape), q.Dequantize()
		same := func(got, want *tensor.Tensor) {
			t.Helper()
			require.Equal(t, valuesOf[float32](t, want), valuesOf[float32](t, got), about)
		}
		// A step is at most an eighth above its ideal, for the rounding of an E4M3 scale.
		low, high := scheme.Encoding.Range()
		allowed := 1.13 * 100 / float64(high-low)
		if scheme == quant.GGUFQ40 {
			allowed *= 2 // Its range is not centred on the values.
		}
		require.InDeltaSlice(t, values, valuesOf[float32](t, plain), allowed, about)

		index := tensor.FromSlice([]int32{1, 0, 1})
		for _, part := range []func(*tensor.Tensor) *tensor.Tensor{
			func(x *tensor.Tensor) *tensor.Tensor { return x },
			func(x *tensor.Tensor) *tensor.Tensor { return x.Narrow(0, 1, 2) },
			func(x *tensor.Tensor) *tensor.Tensor { return x.Narrow(0, 1, 2).IndexSelect(0, index) },
			func(x *tensor.Tensor) *tensor.Tensor { return x.Flip(0).Transpose(0, -1) },
			func(x *tensor.Tensor) *tensor.Tensor { return x.Prepare(api.Add).Neg() },
		} {
			got := part(q)
			same(got, part(plain))
			if got.Scheme() == scheme {
				data, err := got.QuantizedBytes()
				require.NoError(t, err)
				require.Len(t, data, got.Descriptor().ByteSize())
				same(tensor.FromQuantized(scheme, data, got.Shape()...), got)
			}
		}
	}
}

func TestRowsAndViewsStayQuantized(t *testing.T) {
	q := counting(4, 32).Quantize(quant.Q4Block)
	assert.Equal(t, "q4f-block32-f16[3, 32]", q.IndexSelect(0, tensor.FromSlice([]uint8{3, 3, 0})).Descriptor().String())
	assert.Equal(t, 2*(16+2), q.Narrow(0, 1, 2).Descriptor().ByteSize())
	assert.True(t, q.Transpose(0, 1).IsQuantized())
	assert.False(t, q.Embedding(tensor.FromSlice([]uint8{3})).IsQuantized())
	assert.ErrorIs(t, q.IndexSelect(0, tensor.FromSlice([]uint8{4})).Err(), tensor.ErrIndex)
	assert.ErrorIs(t, q.Fill(0), tensor.ErrReadOnly)
	assert.Equal(t, tensor.F16, tensor.Ones(tensor.F16, 32).Linear(q, nil).DType())
	assert.NoError(t, tensor.Zeros(tensor.F16, 0, 3).Quantize(quant.Scheme{Encoding: api.Q4S, TwoLevel: true}).Dequantize().Err())
	q.Release()
	assert.ErrorIs(t, q.Dequantize().Err(), tensor.ErrReleased)
}

func TestManyQuantizedRowsAreSelectedInParts(t *testing.T) {
	g := tensor.NewGenerator(1)
	for scheme, length := range map[quant.Scheme]int{quant.GGUFQ40: 64, quant.Q4Block: 32, {Encoding: api.Q2S, Granularity: api.PerRow}: 37, quant.Q8Channel: 5} {
		q, index := g.Uniform(tensor.F32, -1, 1, 50, length).Quantize(scheme).Narrow(0, 4, 40), g.Integers(tensor.I32, 0, 40, 300_001/length)
		rows := q.IndexSelect(0, index)
		require.True(t, rows.IsQuantized(), scheme)
		assert.True(t, slices.Equal(valuesOf[float32](t, q.Dequantize().IndexSelect(0, index)), valuesOf[float32](t, rows)), scheme)
	}
}

func TestQuantizedOperationsFailOnceTheContextIsDone(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	q := tensor.NewScope(ctx).Use(counting(4, 32).Quantize(quant.Q4Block))
	index := tensor.FromSlice([]int64{1})
	for i, result := range []*tensor.Tensor{
		q.IndexSelect(0, index), q.IndexSelect(1, index), q.Embedding(index), q.Dequantize(), q.Quantize(quant.Q8Row), q.PrepareLinear(), q.Linear(q, nil),
	} {
		assert.ErrorIs(t, result.Err(), context.Canceled, i)
	}
}

func TestQuantizeRefusesWhatNoCodeHolds(t *testing.T) {
	assert.ErrorContains(t, vector(1, float32(math.NaN())).Quantize(quant.Q8Row).Err(), "element 1 is NaN")
	assert.ErrorContains(t, vector(math.MaxFloat32).Quantize(quant.Scheme{Encoding: api.Q8F}).Err(), "overflow")
	assert.ErrorContains(t, vector(1).Quantize(quant.Scheme{}).Err(), "not valid")
	assert.ErrorContains(t, tensor.FromQuantized(quant.GGUFQ40, make([]byte, 17), 32).Err(), "takes 18")
}

func TestQuantizedWeightsTakeTheDTypeOfTheirInput(t *testing.T) {
	source, values := rand.New(rand.NewPCG(7, 8)), make([]float32, 70*96)
	for i := range values {
		values[i] = source.Float32()
	}
	q := tensor.FromSlice(values, 70, 96).Quantize(quant.GGUFQ40)
	ones := make([]float32, 2*96)
	ones[5], ones[96+90] = 1, 1
	for _, dtype := range []api.DType{tensor.F16, tensor.BF16, tensor.F32, tensor.F64} {
		x, plain := tensor.FromSlice(ones, 2, 96).Cast(dtype).MulScalar(3), q.Dequantize().Cast(dtype)
		for _, weight := range []*tensor.Tensor{q, q.PrepareLinear()} {
			require.Equal(t, valuesOf[float64](t, x.Linear(plain, nil).Cast(tensor.F64)), valuesOf[float64](t, x.Linear(weight, nil).Cast(tensor.F64)), dtype)
			require.Equal(t, valuesOf[float64](t, plain.Add(plain).Cast(tensor.F64)), valuesOf[float64](t, plain.Add(weight).Cast(tensor.F64)), dtype)
		}
	}
}
