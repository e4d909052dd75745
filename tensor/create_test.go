package tensor_test

import (
	"encoding/json"
	"math"
	"slices"
	"testing"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/tensor"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFromSliceCopiesAndWrapShares(t *testing.T) {
	values := []int16{1, 2, 3, 4}
	copied, shared := tensor.FromSlice(values, 2, 2), tensor.Wrap(values)
	values[0] = 9
	holds(t, copied, []int{2, 2}, 1, 2, 3, 4)
	holds(t, shared, []int{4}, 9, 2, 3, 4)
	holds(t, tensor.Scalar(true), nil, 1)
	holds(t, tensor.FromSlice([]uint8{7}, tensor.Scalar(true).Shape()...), nil, 7)
	holds(t, tensor.FromSlice([]float32(nil), 0, 3), []int{0, 3})
}

func TestBytesRoundTrip(t *testing.T) {
	raw := api.Bytes([]uint16{1, 2, 3, 4, 5, 6})
	holds(t, tensor.WrapBytes(tensor.U16, raw, 6), []int{6}, 1, 2, 3, 4, 5, 6)
	got, err := tensor.FromBytes(tensor.U16, raw, 2, 3).Transpose(0, 1).Bytes()
	require.NoError(t, err)
	assert.Equal(t, api.Bytes([]uint16{1, 4, 2, 5, 3, 6}), got)
	assert.ErrorContains(t, tensor.WrapBytes(tensor.U16, raw[1:5], 2).Err(), "not aligned")
	assert.ErrorIs(t, tensor.FromBytes(tensor.U16, raw[:5], 2).Err(), tensor.ErrShape)
	assert.ErrorContains(t, tensor.FromBytes(tensor.Bool, []byte{0, 2}, 2).Err(), "byte 1 is 2")
}

func TestFilledTensorsOfEveryDType(t *testing.T) {
	for dtype := range api.AllDTypes.All() {
		holds(t, tensor.Zeros(dtype, 3), []int{3}, 0, 0, 0)
		holds(t, tensor.Ones(dtype, 1, 3), []int{1, 3}, 1, 1, 1)
		holds(t, tensor.Eye(dtype, 2, 3), []int{2, 3}, 1, 0, 0, 0, 1, 0)
		holds(t, tensor.Eye(dtype, 3, 2), []int{3, 2}, 1, 0, 0, 1, 0, 0)
		if dtype != tensor.Bool {
			holds(t, tensor.Full(dtype, 7, 2), []int{2}, 7, 7)
			holds(t, tensor.Arange(dtype, 9, 2, -3), []int{3}, 9, 6, 3)
			holds(t, tensor.Arange(dtype, 2, 2, 1), []int{0})
		}
	}
	assert.True(t, math.Signbit(valuesOf[float64](t, tensor.Full(tensor.F64, math.Copysign(0, -1), 1))[0]))
}

func TestLargeFillsCoverEveryElement(t *testing.T) {
	const n = 100_003
	assert.Equal(t, slices.Repeat([]int32{-5}, n), valuesOf[int32](t, tensor.Full(tensor.I32, -5, n)))
	for i, x := range valuesOf[int64](t, tensor.Arange(tensor.I64, 0, n, 1)) {
		require.Equal(t, int64(i), x)
	}
}

func TestRanges(t *testing.T) {
	holds(t, tensor.Arange(tensor.F32, 0.5, 1.3, 0.25), []int{4}, 0.5, 0.75, 1, 1.25)
	holds(t, tensor.Arange(tensor.U8, 254, 256, 1), []int{2}, 254, 255)
	const big = int64(1<<62 + 1)
	assert.Equal(t, []int64{big, big + 1}, valuesOf[int64](t, tensor.Arange(tensor.I64, big, big+2, 1)))
	holds(t, tensor.Linspace(tensor.F32, 1, -1, 5), []int{5}, 1, 0.5, 0, -0.5, -1)
	holds(t, tensor.Linspace(tensor.F64, 3, 9, 1), []int{1}, 3)
	assert.Equal(t, 0.7, valuesOf[float64](t, tensor.Linspace(tensor.F64, 0.1, 0.7, 14))[13])
}

func TestDescriptor(t *testing.T) {
	d := counting(2, 3).Transpose(0, 1).Descriptor()
	assert.True(t, d == tensor.Zeros(tensor.F32, 3, 2).Descriptor())
	text, err := json.Marshal(d.Named("w"))
	require.NoError(t, err)
	assert.JSONEq(t, `{"name":"w","kind":"float","dtype":"f32","shape":[3,2],"rank":2,"elements":6,"bytes":24}`, string(text))
}

func TestItem(t *testing.T) {
	item, err := tensor.Item[float32](counting(2, 3).Narrow(0, 1, 1).Select(1, 2))
	require.NoError(t, err)
	assert.Equal(t, float32(5), item)
	_, err = tensor.Item[float32](counting(2))
	assert.ErrorIs(t, err, tensor.ErrShape)
	_, err = tensor.Item[int32](counting(1))
	assert.ErrorIs(t, err, tensor.ErrDType)
}
