package tensor_test

import (
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/tensor"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnErrorNamesTheFirstFailureAndItsPlace(t *testing.T) {
	_, file, line, _ := runtime.Caller(0)
	bad := counting(2, 3).Add(counting(4))
	end := counting(1).Mul(bad.Transpose(0, 1).Exp()).Chunk(3, 0)[2].Scoped((*tensor.Tensor).Relu)
	want := fmt.Sprintf("%s:%d: add(f32[2, 3], f32[4]): shapes [2, 3] and [4] do not broadcast", file, line+1)

	assert.EqualError(t, end.Err(), want)
	_, err := tensor.Values[float32](end)
	assert.EqualError(t, err, want)
	_, err = tensor.Item[float32](end)
	assert.EqualError(t, err, want)
	_, err = end.Bytes()
	assert.EqualError(t, err, want)
	assert.EqualError(t, counting(1).CopyFrom(end), want)
	assert.Equal(t, "error: "+want, end.String())
}

func TestWrongCallsNameTheirCause(t *testing.T) {
	x, bytes := counting(2, 3), tensor.Ones(tensor.U8, 2)
	deep := tensor.Ones(tensor.F32, slices.Repeat([]int{1}, tensor.MaxRank)...)
	vast := tensor.Scalar(1.0).Expand(api.MaxElements)
	for cause, results := range map[error][]*tensor.Tensor{
		tensor.ErrShape: {
			tensor.FromSlice([]float32{1, 2}, 3), tensor.Wrap([]float32{1, 2}, 1), tensor.Zeros(tensor.F32, -1),
			x.Reshape(4), x.Reshape(-1, -1), x.Reshape(0, -1), x.Transpose(0, 1).View(6), x.Transpose(0, 1).Flatten(0, 1),
			x.Expand(3), x.Expand(4, 3), x.Expand(-1, 2, 3), x.Unfold(1, 4, 1), x.Split([]int{4, -1}, 1)[1],
			x.AsStrided([]int{7}, []int{1}, 0), x.AsStrided([]int{2}, []int{-1}, 0), x.MatMul(x),
		},
		tensor.ErrAxis: {
			x.Transpose(0, 2), x.Permute(0), x.Permute(1, -1), x.Flip(-3), x.Squeeze(2), x.Unsqueeze(3),
			x.Diagonal(0, 1, 1), x.Flatten(1, 0), x.Chunk(2, 9)[1], x.Sum(2), x.Softmax(math.MinInt),
		},
		tensor.ErrDType: {
			x.Add(bytes), bytes.Exp(), x.Cast(0), tensor.Zeros(99, 1), tensor.Arange(0, 0, 1, 1),
			tensor.Linspace(tensor.I32, 0, 1, 2), tensor.Random.Normal(tensor.I8, 0, 1), tensor.Random.Integers(tensor.F32, 0, 2),
		},
		tensor.ErrIndex: {
			x.Select(0, 2), x.Narrow(1, 2, 2), x.Narrow(1, 1, math.MaxInt), x.IndexSelect(0, tensor.FromSlice([]int32{2})),
		},
		tensor.ErrArgument: {
			x.Add(nil), tensor.Cat(0), x.Slice(0, 0, 1, 0), x.Unfold(0, 1, 0), x.Chunk(0, 0)[0], x.AddScalar("1"), x.AddScalar(nil),
			bytes.AddScalar(256), bytes.AddScalar(-1), bytes.MulScalar(0.5), tensor.Full(tensor.I8, -129, 1),
			tensor.Full(tensor.I64, math.NaN(), 1), tensor.Arange(tensor.F32, 0, 1, 0), tensor.Arange(tensor.U8, 0, 257, 1),
			tensor.Random.Uniform(tensor.F16, 0, 1e6), tensor.Random.Normal(tensor.F32, 0, -1),
			tensor.Random.Bernoulli(tensor.Bool, 1.5), tensor.Random.Integers(tensor.I8, 0, 129), tensor.Random.Integers(tensor.I8, 1, 1),
			tensor.Apply(200, nil, x)[0], x.LinearWith(x, nil, tensor.LinearOptions{Activation: "swish"}),
		},
		tensor.ErrDivideByZero: {bytes.DivScalar(0)},
		tensor.ErrTooLarge: {
			tensor.Zeros(tensor.F32, math.MaxInt, 2), tensor.Zeros(tensor.F64, api.MaxElements), vast.Exp(), vast.PrepareLinear(),
			vast.Unfold(0, 1000, 1), deep.Unsqueeze(0), deep.Unfold(0, 1, 1), x.Expand(math.MaxInt, 2, 3),
			tensor.Arange(tensor.F32, 0, 1e30, 1), tensor.Arange(tensor.I64, int64(math.MinInt64), int64(math.MaxInt64), 1),
		},
	} {
		for i, result := range results {
			assert.ErrorIs(t, result.Err(), cause, "call %d", i)
		}
	}
	_, err := tensor.Values[float64](vast)
	assert.ErrorIs(t, err, tensor.ErrTooLarge)
}

// Finding the methods by reflection covers each new operation as it is added.
func TestEveryMethodSurvivesAnUnusableTensor(t *testing.T) {
	cause := errors.New("the cause")
	released := counting(2, 2)
	released.Release()
	for _, x := range []*tensor.Tensor{tensor.Failed(cause), nil, {}, released} {
		for method, function := range reflect.ValueOf(x).Methods() {
			for _, result := range function.Call(argumentsFor(function.Type(), x)) {
				tensors, _ := result.Interface().([]*tensor.Tensor)
				if one, ok := result.Interface().(*tensor.Tensor); ok {
					tensors = append(tensors, one)
				}
				for _, y := range tensors {
					require.Error(t, y.Err(), method.Name)
					assert.Equal(t, errors.Is(x.Err(), cause), errors.Is(y.Err(), cause), method.Name)
				}
			}
		}
	}
}

func argumentsFor(function reflect.Type, x *tensor.Tensor) (arguments []reflect.Value) {
	for i := range function.NumIn() {
		switch in := function.In(i); {
		case function.IsVariadic() && i == function.NumIn()-1:
		case in == reflect.TypeOf(x):
			arguments = append(arguments, reflect.ValueOf(x))
		case in == reflect.TypeFor[io.Writer]():
			arguments = append(arguments, reflect.ValueOf(io.Discard))
		case in.Kind() == reflect.Func:
			arguments = append(arguments, reflect.ValueOf((*tensor.Tensor).Exp))
		case in.Kind() == reflect.Int || in.Kind() == reflect.Interface:
			arguments = append(arguments, reflect.ValueOf(1))
		default:
			arguments = append(arguments, reflect.Zero(in))
		}
	}
	return arguments
}

func TestModelCodeSurvivesAFailedTensor(t *testing.T) {
	bad := counting(2).Reshape(3)
	assert.Equal(t, 1, bad.Dim(2))
	assert.Len(t, bad.Chunk(3, -1), 3)
	assert.Len(t, bad.Split([]int{1, 2}, 0), 2)
	assert.Equal(t, 0, counting(2).Dim(1))
}

func TestABackendsPanicBecomesAnError(t *testing.T) {
	s := tensor.NewScope(t.Context(), spying(t, func(*api.Call) { panic("out of order") }))
	assert.ErrorContains(t, s.Ones(tensor.F32, 2).Exp().Err(), "exp(f32[2]): backend generic panicked: out of order")
}
