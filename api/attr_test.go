package api_test

import (
	"encoding/json"
	"math"
	"testing"

	"github.com/kiln/kiln/api"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const everyKindOfAttr = `{"causal":"top_left","dim":-2,"dims":[0,-1],"dtype":"bf16","eps":0.5,"keepdim":true,"scale":"-inf"}`

func TestAttrsJSON(t *testing.T) {
	var want api.Attrs
	want.SetText(api.AttrCausal, api.CausalTopLeft)
	want.SetInt(api.AttrDim, -2)
	want.SetInts(api.AttrDims, []int{0, -1})
	want.SetDType(api.AttrDType, api.BF16)
	want.SetFloat(api.AttrEps, 0.5)
	want.SetBool(api.AttrKeepDim, true)
	want.SetFloat(api.AttrScale, math.Inf(-1))
	requireRoundTrip(t, want, everyKindOfAttr)
	assert.Equal(t, -2, want.Int(api.AttrDim))

	require.NoError(t, json.Unmarshal([]byte(`{"dim":null,"dims":[]}`), &want))
	assert.False(t, want.Has(api.AttrDim) || want.Has(api.AttrEps))
	assert.True(t, want.Has(api.AttrDims))
	assert.Empty(t, want.Ints(api.AttrDims))
}

func TestBadAttrsAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		`{"axis":1}`:      `unknown attribute "axis"`,
		`{"dim":1.5}`:     "attribute dim: ",
		`{"dims":1}`:      "attribute dims: ",
		`{"keepdim":1}`:   "attribute keepdim: ",
		`{"eps":"small"}`: "attribute eps: ",
		`{"eps":1e999}`:   "attribute eps: ",
		`{"dtype":"f8"}`:  `attribute dtype: unknown dtype "f8"`,
	} {
		err := json.Unmarshal([]byte(text), new(api.Attrs))
		assert.ErrorIs(t, err, api.ErrArgument, text)
		assert.ErrorContains(t, err, want)
	}
}

func TestAttrsShareNoLists(t *testing.T) {
	var first, second api.Attrs
	dims := []int{1, 2}
	first.SetInts(api.AttrDims, dims)
	dims[0] = 7
	second.CopyFrom(&first)
	first.SetInts(api.AttrDims, []int{8, 9})
	assert.Equal(t, []int{1, 2}, second.Ints(api.AttrDims))
}

// Whatever parses must survive a round trip, and must not make Plan panic.
func FuzzAttrsJSON(f *testing.F) {
	for _, seed := range []string{
		everyKindOfAttr, `null`, `{"dims":[],"keepdim":false}`, `{"dim":0}`, `{"axes":2,"eps":"nan"}`, `{"softcap":-0.0}`, `[`,
	} {
		f.Add([]byte(seed))
	}
	x := input(api.F32, 2, 2, 2, 2)
	f.Fuzz(func(t *testing.T, text []byte) {
		var attrs, again api.Attrs
		if attrs.UnmarshalJSON(text) != nil {
			return
		}
		written, err := json.Marshal(attrs)
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(written, &again))
		rewritten, err := json.Marshal(again)
		require.NoError(t, err)
		require.Equal(t, string(written), string(rewritten))
		for op := range api.Ops() {
			for _, inputs := range [][]api.View{{x}, {x, input(api.I64, 2)}, {x, x, x}} {
				c := api.Call{Op: op, In: inputs}
				if c.Attrs.CopyFrom(&attrs); c.Plan() == nil {
					require.NoError(t, c.Out[0].Check(c.Out[0].Len()))
				}
			}
		}
	})
}
