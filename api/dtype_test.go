package api_test

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/kiln/kiln/api"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDTypesAndTheirSpellings(t *testing.T) {
	tests := []struct {
		dtype, ofElement api.DType
		size             int
		kind, spellings  string
	}{
		{api.F64, api.DTypeOf[float64](), 8, "float", "f64 float64 torch.double"},
		{api.F32, api.DTypeOf[float32](), 4, "float", "f32 float32 torch.float Flex32"},
		{api.F16, api.DTypeOf[api.Float16](), 2, "float", "f16 float16 torch.half"},
		{api.BF16, api.DTypeOf[api.BFloat16](), 2, "float", "bf16 bfloat16 torch.bfloat16"},
		{api.I64, api.DTypeOf[int64](), 8, "int", "i64 int64 torch.long"},
		{api.I32, api.DTypeOf[int32](), 4, "int", "i32 int32 torch.int"},
		{api.I16, api.DTypeOf[int16](), 2, "int", "i16 int16 torch.short"},
		{api.I8, api.DTypeOf[int8](), 1, "int", "i8 int8"},
		{api.U64, api.DTypeOf[uint64](), 8, "int", "u64 uint64"},
		{api.U32, api.DTypeOf[uint32](), 4, "int", "u32 uint32"},
		{api.U16, api.DTypeOf[uint16](), 2, "int", "u16 uint16"},
		{api.U8, api.DTypeOf[uint8](), 1, "int", "u8 uint8"},
		{api.Bool, api.DTypeOf[bool](), 1, "bool", "bool torch.bool"},
	}
	require.Len(t, slices.Collect(api.AllDTypes.All()), len(tests))
	for _, test := range tests {
		spellings := strings.Fields(test.spellings + " " + strings.ToUpper(test.spellings))
		assert.Equal(t, test.dtype, test.ofElement)
		assert.Equal(t, spellings[0], test.dtype.String())
		assert.Equal(t, test.size, test.dtype.Size())
		assert.Equal(t, test.kind, test.dtype.Kind().String())
		for _, spelling := range spellings {
			var got api.DType
			require.NoError(t, json.Unmarshal([]byte(`" `+spelling+`"`), &got))
			assert.Equal(t, test.dtype, got, spelling)
		}
	}
}

func TestWhatIsNoDType(t *testing.T) {
	for _, name := range []string{"", "none", "f8", "complex64", "\x1b[2J"} {
		_, err := api.ParseDType(name)
		require.ErrorIs(t, err, api.ErrDType)
		assert.ErrorContains(t, err, "the dtypes are f64, f32, f16, bf16, i64")
		assert.NotContains(t, err.Error(), "\x1b")
	}
	for d, name := range map[api.DType]string{0: "none", 14: "DType(14)", 255: "DType(255)"} {
		assert.False(t, d.Valid())
		assert.Zero(t, d.Size())
		assert.Zero(t, d.Kind())
		assert.Equal(t, name, d.String())
	}
}

// Every pair of neighbours is checked at its midpoint and one f64 step to each
// side, where rounding through an f32 would go wrong.
func TestHalvesRoundOnceToEven(t *testing.T) {
	for name, format := range map[string]struct {
		fractionBits, bias int
		infinity           uint16
		round              func(float64) uint16
	}{
		"f16":  {10, 15, 0x7c00, func(x float64) uint16 { return api.NewFloat16(x).Bits() }},
		"bf16": {7, 127, 0x7f80, func(x float64) uint16 { return uint16(api.NewBFloat16(x)) }},
	} {
		value := func(bits uint16) float64 {
			exponent, fraction := int(bits)>>format.fractionBits, int(bits)&(1<<format.fractionBits-1)
			if exponent > 0 {
				fraction += 1 << format.fractionBits
			}
			return math.Ldexp(float64(fraction), max(exponent, 1)-format.bias-format.fractionBits)
		}
		check := func(x float64, want uint16) {
			if up, down := format.round(x), format.round(-x); up != want || down != want|0x8000 {
				t.Fatalf("%s of ±%x is %#x and %#x, want %#x", name, x, up, down, want)
			}
		}
		for bits := range format.infinity {
			middle := (value(bits) + value(bits+1)) / 2
			check(value(bits), bits)
			check(math.Nextafter(middle, 0), bits)
			check(middle, bits+bits&1)
			check(math.Nextafter(middle, math.Inf(1)), bits+1)
		}
		check(math.SmallestNonzeroFloat64, 0)
		check(math.MaxFloat64, format.infinity)
		check(math.Inf(1), format.infinity)
		assert.Greater(t, format.round(math.NaN())&0x7fff, format.infinity, name)
	}
}

func TestBFloat16(t *testing.T) {
	assert.Equal(t, "-1.5", api.BFloat16(0xbfc0).String())
	for _, nan := range []uint32{0x7f800001, 0x7fffffff, 0xffffffff} {
		assert.True(t, math.IsNaN(float64(api.BFloat16From32(math.Float32frombits(nan)).Float32())), "%#x", nan)
	}
}
