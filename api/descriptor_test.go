package api_test

import (
	"encoding/json"
	"testing"

	"github.com/kiln/kiln/api"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func describe(t *testing.T, dtype api.DType, shape ...int) api.Descriptor {
	t.Helper()
	d, err := api.Describe(dtype, shape...)
	require.NoError(t, err)
	return d
}

func TestDescriptorsCompareAndPrint(t *testing.T) {
	d := describe(t, api.BF16, 2, 3)
	d.Shape()[0] = 9
	assert.True(t, d == describe(t, api.BF16, 2, 3))
	assert.False(t, d == describe(t, api.F16, 2, 3))
	assert.False(t, d == describe(t, api.BF16, 2, 3, 0))
	assert.Equal(t, "bf16[2, 3]", d.String())
	assert.Equal(t, `"fc\n.bias": bf16[2, 3]`, d.Named("fc\n.bias").String())
}

func TestDescriptorJSON(t *testing.T) {
	for want, d := range map[string]api.Descriptor{
		`"kind":"float","dtype":"bf16","shape":[2,3],"rank":2,"elements":6,"bytes":12}`: describe(t, api.BF16, 2, 3),
		`"kind":"int","dtype":"u64","shape":[],"rank":0,"elements":1,"bytes":8}`:        describe(t, api.U64),
		`"kind":"bool","dtype":"bool","shape":[4,0],"rank":2,"elements":0,"bytes":0}`:   describe(t, api.Bool, 4, 0),
	} {
		requireRoundTrip(t, d, "{"+want)
		requireRoundTrip(t, d.Named("w"), `{"name":"w",`+want)
	}
}

func requireRoundTrip[T any](t *testing.T, value T, want string) {
	t.Helper()
	text, err := json.Marshal(value)
	require.NoError(t, err)
	require.JSONEq(t, want, string(text))
	var back T
	require.NoError(t, json.Unmarshal(text, &back))
	require.Equal(t, value, back)
}

func TestBadDescriptorsAreRefused(t *testing.T) {
	for text, want := range map[string]error{
		`{"shape":[1]}`:                api.ErrDType,
		`{"dtype":"f31"}`:              api.ErrDType,
		`{"dtype":"f32","shape":[-1]}`: api.ErrShape,
		`{"dtype":"f32","shape":[0,2000000000,2000000000,2000000000]}`: api.ErrTooLarge,
		`{"dtype":"f32","shape":[1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1]}`:  api.ErrTooLarge,
	} {
		assert.ErrorIs(t, json.Unmarshal([]byte(text), new(api.Descriptor)), want, text)
	}
}
