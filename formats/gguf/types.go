package gguf

import (
	"reflect"

	"github.com/kiln/kiln/api"
)

const (
	magic            = "GGUF"
	version          = 3
	alignmentKey     = "general.alignment"
	defaultAlignment = 32
	// maxNesting is how deep arrays may lie in arrays.
	maxNesting = 8
	maxKeys    = 1 << 16
)

// tensorType is a dtype, and the encoding if it is quantized.
type tensorType struct {
	dtype    api.DType
	encoding api.Encoding
}

// tensorTypes are ggml's, by their numbers.
var tensorTypes = map[uint32]tensorType{
	0: {dtype: api.F32}, 1: {dtype: api.F16}, 28: {dtype: api.F64}, 30: {dtype: api.BF16},
	24: {dtype: api.I8}, 25: {dtype: api.I16}, 26: {dtype: api.I32}, 27: {dtype: api.I64},
	2: {api.F32, api.GGUFQ40}, 3: {api.F32, api.GGUFQ41}, 6: {api.F32, api.GGUFQ50}, 7: {api.F32, api.GGUFQ51},
	8: {api.F32, api.GGUFQ80}, 10: {api.F32, api.GGUFQ2K}, 11: {api.F32, api.GGUFQ3K}, 12: {api.F32, api.GGUFQ4K},
	13: {api.F32, api.GGUFQ5K}, 14: {api.F32, api.GGUFQ6K},
}

var lackedTypes = map[uint32]string{
	9: "Q8_1", 15: "Q8_K", 16: "IQ2_XXS", 17: "IQ2_XS", 18: "IQ3_XXS", 19: "IQ1_S", 20: "IQ4_NL", 21: "IQ3_S",
	22: "IQ2_S", 23: "IQ4_XS", 29: "IQ1_M", 34: "TQ1_0", 35: "TQ2_0", 39: "MXFP4", 40: "NVFP4", 41: "Q1_0",
}

// valueTypes are those of metadata, by their numbers.
var valueTypes = []reflect.Type{
	reflect.TypeFor[uint8](), reflect.TypeFor[int8](), reflect.TypeFor[uint16](), reflect.TypeFor[int16](),
	reflect.TypeFor[uint32](), reflect.TypeFor[int32](), reflect.TypeFor[float32](), reflect.TypeFor[bool](),
	stringType: reflect.TypeFor[string](), arrayType: reflect.TypeFor[any](),
	reflect.TypeFor[uint64](), reflect.TypeFor[int64](), reflect.TypeFor[float64](),
}

const (
	stringType = 8
	arrayType  = 9
)

// padding is how far offset is short of a multiple of alignment.
func padding(offset, alignment int64) int64 { return (alignment - offset%alignment) % alignment }
