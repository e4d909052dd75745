package api

import (
	"cmp"
	"math"
	"math/bits"
	"strconv"
)

// Number is the value of an attribute that stands for an element of any dtype.
// Integers of 64 bits stay exact in it. The zero Number is 0.
type Number struct {
	form DType
	bits uint64
}

// NumberOf returns x as a Number.
func NumberOf[T float64 | int64 | uint64](x T) Number {
	if form := DTypeOf[T](); form != F64 {
		return Number{form, uint64(x)}
	}
	return Number{F64, math.Float64bits(float64(x))}
}

// Bits returns the number as an element of F64, I64 or U64.
func (n Number) Bits() (DType, uint64) { return cmp.Or(n.form, F64), n.bits }

// fits reports whether an element of d can stand for n. A float may round it.
func (n Number) fits(d DType) bool {
	if Floats.Has(d) {
		return true
	}
	negative, magnitude := false, n.bits
	switch x := math.Float64frombits(n.bits); {
	case n.form == I64 && int64(n.bits) < 0:
		negative, magnitude = true, -n.bits
	case n.form != F64:
	case x != math.Trunc(x) || math.Abs(x) >= 1<<64:
		return false
	default:
		negative, magnitude = x < 0, uint64(math.Abs(x))
	}
	switch width := 8 * d.Size(); {
	case negative:
		return Signed.Has(d) && bits.Len64(magnitude-1) < width
	case d == Bool:
		return magnitude <= 1
	case Signed.Has(d):
		return bits.Len64(magnitude) < width
	default:
		return bits.Len64(magnitude) <= width
	}
}

func (n Number) String() string {
	switch n.form {
	case I64:
		return strconv.FormatInt(int64(n.bits), 10)
	case U64:
		return strconv.FormatUint(n.bits, 10)
	}
	return strconv.FormatFloat(math.Float64frombits(n.bits), 'g', -1, 64)
}

// MarshalJSON writes a number that reads back as the same.
func (n Number) MarshalJSON() ([]byte, error) {
	if x := math.Float64frombits(n.bits); n.form == F64 && (x != x || math.IsInf(x, 0)) {
		return jsonFloat(x).MarshalJSON()
	}
	return []byte(n.String()), nil
}

// UnmarshalJSON reads a number as case files spell an element.
func (n *Number) UnmarshalJSON(data []byte) error {
	text := string(data)
	if integer, err := strconv.ParseInt(text, 10, 64); err == nil && text != "-0" {
		*n = NumberOf(integer)
		return nil
	}
	if integer, err := strconv.ParseUint(text, 10, 64); err == nil {
		*n = NumberOf(integer)
		return nil
	}
	if truth, ok := map[string]int64{"false": 0, "true": 1}[text]; ok {
		*n = NumberOf(truth)
		return nil
	}
	var x jsonFloat
	err := x.UnmarshalJSON(data)
	*n = NumberOf(float64(x))
	return err
}
