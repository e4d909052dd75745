package api_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kiln/kiln/api"
)

func TestSchemesGiveTheTrueSize(t *testing.T) {
	for name, bytes := range map[string]int{
		"q8s": 2560 + 4, "q4f-channel-f16": 1280 + 10*2, "q2s-channel1-e4m3": 640 + 256, "q8f-row-bf16": 2560 + 10*2,
		"q4s-block100": 1280 + 30*4, "q4s-block4x64-e4m3-twolevel": 1280 + 12 + 4, "q4_0": 80 * 18, "q6_k": 10 * 210,
	} {
		scheme, err := api.ParseScheme(name)
		require.NoError(t, err)
		d, err := api.DescribeQuantized(scheme, 10, 256)
		require.NoError(t, err)
		assert.Equal(t, name+"[10, 256]", d.String())
		assert.Equal(t, bytes, d.ByteSize(), name)

		text, err := json.Marshal(d)
		require.NoError(t, err)
		var read api.Descriptor
		require.NoError(t, json.Unmarshal(text, &read))
		assert.Equal(t, d, read)
	}
}

func TestWrongSchemesSayWhy(t *testing.T) {
	for name, why := range map[string]string{
		"": "must start with one of q8f", "int8": "unknown scheme", "q8s-f16-row": `unexpected "row"`, "q8s-blockx": `unexpected "blockx"`,
		"q4s-block0": "at least one row", "q4_0-f16": "take no options",
	} {
		_, err := api.ParseScheme(name)
		assert.ErrorContains(t, err, why)
	}
	_, err := api.DescribeQuantized(api.Scheme{Encoding: api.GGUFQ80}, 2, 33)
	assert.ErrorContains(t, err, "multiple of 32")
}

func FuzzParseScheme(f *testing.F) {
	for _, seed := range []string{" Q8_0", "q4f-block16x2-e4m3-twolevel", "q2s-channel3", "q8s-tensor-f32"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, name string) {
		if scheme, err := api.ParseScheme(name); err == nil {
			again, err := api.ParseScheme(scheme.String())
			require.NoError(t, err)
			require.Equal(t, scheme, again)
		}
	})
}
