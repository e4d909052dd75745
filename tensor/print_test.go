package tensor_test

import (
	"encoding/hex"
	"encoding/json"
	"os"
	"slices"
	"testing"

	"github.com/kiln/kiln/tensor"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPrintsAsNumPyDoes(t *testing.T) {
	file, err := os.ReadFile("testdata/printing.json")
	require.NoError(t, err)
	var cases []struct {
		DType     tensor.DType
		Shape     []int
		Hex, Text string
	}
	require.NoError(t, json.Unmarshal(file, &cases))
	require.NotEmpty(t, cases)
	for _, c := range cases {
		data, err := hex.DecodeString(c.Hex)
		require.NoError(t, err)
		assert.Equal(t, c.Text, tensor.FromBytes(c.DType, data, c.Shape...).String())
	}
}

func TestPrintsViewsAndErrors(t *testing.T) {
	x := tensor.Arange(tensor.I32, 0, 4, 1).Reshape(2, 2)
	assert.Equal(t, "[[1 3]\n [0 2]]", x.Transpose(0, 1).Flip(0).String())
	assert.Equal(t, "[0.1 3. ]", tensor.FromSlice([]float32{0.1, 3}).Cast(tensor.BF16).String())
	assert.Contains(t, x.Transpose(0, 5).String(), "axis 5 is out of range")
	assert.Less(t, len(tensor.Scalar[int8](1).Expand(slices.Repeat([]int{3}, 16)...).String()), 1<<20)
}
