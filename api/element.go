package api

import (
	"math"
	"strconv"

	"github.com/x448/float16"
)

// Element is the Go types that hold one element of a tensor.
type Element interface {
	float64 | float32 | Float16 | BFloat16 |
		int64 | int32 | int16 | int8 | uint64 | uint32 | uint16 | uint8 | bool
}

// DTypeOf returns the dtype whose elements are of type T.
func DTypeOf[T Element]() DType {
	switch any((*T)(nil)).(type) {
	case *float64:
		return F64
	case *float32:
		return F32
	case *Float16:
		return F16
	case *BFloat16:
		return BF16
	case *int64:
		return I64
	case *int32:
		return I32
	case *int16:
		return I16
	case *int8:
		return I8
	case *uint64:
		return U64
	case *uint32:
		return U32
	case *uint16:
		return U16
	case *uint8:
		return U8
	default:
		return Bool
	}
}

// Float16 is an IEEE 754 half-precision number, held as its bits.
type Float16 = float16.Float16

// NewFloat16 rounds x once to the nearest Float16, ties to even.
func NewFloat16(x float64) Float16 { return float16.Fromfloat32(roundToOdd(x)) }

// BFloat16 is a brain float, held as its bits: the upper half of a float32.
type BFloat16 uint16

// NewBFloat16 rounds x once to the nearest BFloat16, ties to even.
func NewBFloat16(x float64) BFloat16 { return BFloat16From32(roundToOdd(x)) }

// BFloat16From32 rounds x to the nearest BFloat16, ties to even.
func BFloat16From32(x float32) BFloat16 {
	const quietBit = 0x40
	b := math.Float32bits(x)
	if x != x {
		return BFloat16(b>>16 | quietBit)
	}
	return BFloat16((b + 0x7fff + b>>16&1) >> 16)
}

// Float32 returns b's exact value.
func (b BFloat16) Float32() float32 { return math.Float32frombits(uint32(b) << 16) }

func (b BFloat16) String() string { return strconv.FormatFloat(float64(b.Float32()), 'g', -1, 32) }

// roundToOdd narrows x and sets the last bit if that lost anything, so that a
// second rounding, to fewer bits, gives what rounding x directly would.
func roundToOdd(x float64) float32 {
	nearest := float32(x)
	if float64(nearest) == x || x != x {
		return nearest
	}
	b := math.Float32bits(nearest)
	if math.Abs(float64(nearest)) > math.Abs(x) {
		b--
	}
	return math.Float32frombits(b | 1)
}
