package conformance

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"

	"github.com/kiln/kiln/api"
)

// floatFormat is the precision and range of a float dtype.
type floatFormat struct {
	fractionBits int
	minExponent  int // of the smallest normal number
}

var floatFormats = [api.NumDTypes]floatFormat{
	api.F64: {52, -1022}, api.F32: {23, -126}, api.F16: {10, -14}, api.BF16: {7, -126},
}

// epsilon is the distance from 1 to the next number.
func (f floatFormat) epsilon() float64 { return math.Ldexp(1, -f.fractionBits) }

// smallestNormal is the least positive number that has full precision.
func (f floatFormat) smallestNormal() float64 { return math.Ldexp(1, f.minExponent) }

// ulp is the distance between neighbouring numbers at x.
func (f floatFormat) ulp(x float64) float64 {
	_, exponent := math.Frexp(max(math.Abs(x), f.smallestNormal()))
	return math.Ldexp(1, exponent-1-f.fractionBits)
}

// bitsAt returns the bits of the element at a position of v's storage.
func bitsAt(v *api.View, position int) uint64 {
	switch v.DType.Size() {
	case 1:
		return uint64(v.Data[position])
	case 2:
		return uint64(api.Storage[uint16](v)[position])
	case 4:
		return uint64(api.Storage[uint32](v)[position])
	}
	return api.Storage[uint64](v)[position]
}

func setBits(v *api.View, position int, bits uint64) {
	switch v.DType.Size() {
	case 1:
		v.Data[position] = uint8(bits)
	case 2:
		api.Storage[uint16](v)[position] = uint16(bits)
	case 4:
		api.Storage[uint32](v)[position] = uint32(bits)
	default:
		api.Storage[uint64](v)[position] = bits
	}
}

// decodeFloat returns the value of a float dtype's bits.
func decodeFloat(d api.DType, bits uint64) float64 {
	switch d {
	case api.F32:
		return float64(math.Float32frombits(uint32(bits)))
	case api.F16:
		return float64(api.Float16(bits).Float32())
	case api.BF16:
		return float64(api.BFloat16(bits).Float32())
	default:
		return math.Float64frombits(bits)
	}
}

// encodeFloat rounds x to a float dtype.
func encodeFloat(d api.DType, x float64) uint64 {
	switch d {
	case api.F32:
		return uint64(math.Float32bits(float32(x)))
	case api.F16:
		return uint64(api.NewFloat16(x))
	case api.BF16:
		return uint64(api.NewBFloat16(x))
	default:
		return math.Float64bits(x)
	}
}

// floatsOf returns the elements of a float view in row-major order.
func floatsOf(v *api.View) []float64 {
	values := make([]float64, 0, v.Len())
	for position := range v.Positions() {
		values = append(values, decodeFloat(v.DType, bitsAt(v, position)))
	}
	return values
}

func formatElement(d api.DType, bits uint64) string {
	switch {
	case api.Floats.Has(d):
		return strconv.FormatFloat(decodeFloat(d, bits), 'g', -1, 8*d.Compute().Size())
	case api.Signed.Has(d):
		unused := 64 - 8*d.Size()
		return strconv.FormatInt(int64(bits)<<unused>>unused, 10)
	case d == api.Bool && bits <= 1:
		return strconv.FormatBool(bits == 1)
	}
	return strconv.FormatUint(bits, 10)
}

// parseElement reads one JSON value of a data list.
func parseElement(d api.DType, text string) (uint64, error) {
	parse := parseInteger
	if api.Floats.Has(d) {
		parse = parseFloat
	}
	bits, ok := parse(d, text)
	if !ok {
		return 0, fmt.Errorf("%.40s is not a value of %v", text, d)
	}
	return bits, nil
}

func parseFloat(d api.DType, text string) (uint64, bool) {
	switch text {
	case `"nan"`:
		return encodeFloat(d, math.NaN()), true
	case `"inf"`:
		return encodeFloat(d, math.Inf(1)), true
	case `"-inf"`:
		return encodeFloat(d, math.Inf(-1)), true
	}
	x, err := strconv.ParseFloat(text, 64)
	bits := encodeFloat(d, x)
	return bits, err == nil && !math.IsInf(decodeFloat(d, bits), 0)
}

func parseInteger(d api.DType, text string) (uint64, bool) {
	width := 8 * d.Size()
	if d == api.Bool {
		switch text {
		case "true":
			return 1, true
		case "false":
			return 0, true
		}
		width = 1
	}
	// 3.0 and 1e3 are integers too, as far as a float64 holds them exactly.
	if x, err := strconv.ParseFloat(text, 64); err == nil && x == math.Trunc(x) && math.Abs(x) < 1<<53 {
		text = strconv.FormatInt(int64(x), 10)
	}
	if api.Signed.Has(d) {
		n, err := strconv.ParseInt(text, 10, width)
		return uint64(n), err == nil
	}
	n, err := strconv.ParseUint(text, 10, width)
	return n, err == nil
}

// checkRange returns an error unless d has values in [low, high) and none is out of its reach.
func checkRange(d api.DType, low, high float64) error {
	least, most, width := 0.0, 2.0, 8*d.Size()
	switch {
	case api.Floats.Has(d):
		most = decodeFloat(d, encodeFloat(d, math.Inf(1))-1)
		least = -most
	case api.Signed.Has(d):
		least, most = math.Ldexp(-1, width-1), math.Ldexp(1, width-1)
	case api.Unsigned.Has(d):
		most = math.Ldexp(1, width)
	}
	if !api.Floats.Has(d) {
		low, high = math.Ceil(low), math.Ceil(high)
	}
	if low < least || high > most || low >= high || math.IsInf(high-low, 0) {
		return fmt.Errorf("[%v, %v) is not a range of %v", low, high, d)
	}
	return nil
}

// fillUniform fills v's storage with values from [low, high).
func fillUniform(v *api.View, low, high float64, source *rand.Rand) {
	isFloat := api.Floats.Has(v.DType)
	if !isFloat {
		low, high = math.Ceil(low), math.Ceil(high)
	}
	for position := range len(v.Data) / v.DType.Size() {
		// The conversion keeps arm64 from fusing the product into the sum.
		x := low + float64(source.Float64()*(high-low))
		var bits uint64
		switch {
		case isFloat:
			if bits = encodeFloat(v.DType, x); decodeFloat(v.DType, bits) >= high {
				bits = encodeFloat(v.DType, low)
			}
		case x < 0:
			bits = uint64(int64(math.Floor(x)))
		default:
			bits = uint64(min(x, math.Nextafter(high, low)))
		}
		setBits(v, position, bits)
	}
}
