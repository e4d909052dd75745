package tensor

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/kiln/kiln/api"
)

// maxDecimals is NumPy's default precision.
const maxDecimals = 8

// formatElements writes the elements at the given positions, all to one width.
func formatElements(v *api.View, positions []int) []string {
	words, floats, width := make([]string, len(positions)), make([]float64, len(positions)), 0
	for i, position := range positions {
		value := elementAt(v, position)
		n, _ := readNumber(value)
		words[i], floats[i] = fmt.Sprint(value), n.float
	}
	switch {
	case v.DType.Kind() == KindFloat && v.Rank() == 0:
		words[0] = formatScalar(v.DType, floats[0])
	case v.DType.Kind() == KindFloat:
		words = formatFloats(v.DType, floats)
	case v.DType == Bool && v.Rank() > 0:
		width = len("false")
	}
	for _, word := range words {
		width = max(width, len(word))
	}
	for i, word := range words {
		words[i] = fmt.Sprintf("%*s", width, word)
	}
	return words
}

func elementAt(v *api.View, position int) Number {
	return elementReaders[v.DType](v, position)
}

var elementReaders = [api.NumDTypes]func(*api.View, int) Number{
	F64: readAt[float64], F32: readAt[float32], F16: readAt[Float16], BF16: readAt[BFloat16],
	I64: readAt[int64], I32: readAt[int32], I16: readAt[int16], I8: readAt[int8],
	U64: readAt[uint64], U32: readAt[uint32], U16: readAt[uint16], U8: readAt[uint8], Bool: readAt[bool],
}

func readAt[T Element](v *api.View, position int) Number { return api.Storage[T](v)[position] }

// shortest is the decimal number with the fewest digits that rounds to x in dtype.
func shortest(dtype DType, x float64) float64 {
	for decimals := 0; ; decimals++ {
		near, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'e', decimals, 64), 64)
		if roundTo(dtype, near) == x {
			return near
		}
	}
}

// exponentFrom is the size from which a dtype's values are written with an exponent.
var exponentFrom = [...]float64{F64: 1e8, F32: 1e6, F16: 1e3, BF16: 1e3}

func formatScalar(dtype DType, x float64) string {
	if !isFinite(x) {
		return formatSpecial(x)
	}
	if size := math.Abs(x); size != 0 && (size < 1e-4 || size >= exponentFrom[dtype]) {
		return strconv.FormatFloat(shortest(dtype, x), 'e', -1, 64)
	}
	text := strconv.FormatFloat(shortest(dtype, x), 'f', -1, 64)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return text
}

func formatSpecial(x float64) string {
	return strings.ToLower(strings.TrimPrefix(strconv.FormatFloat(x, 'g', -1, 64), "+"))
}

// formatFloats gives all finite values as many characters after the point.
func formatFloats(dtype DType, values []float64) []string {
	format := chooseNotation(dtype, values)
	split := func(x float64, decimals int) (whole, fraction, exponent string) {
		mantissa, exponent, _ := strings.Cut(strconv.FormatFloat(x, format, decimals, 64), "e")
		whole, fraction, _ = strings.Cut(mantissa, ".")
		return whole, fraction, exponent
	}
	needed, decimals, exponentWidth := make([]int, len(values)), 0, 0
	for i, x := range values {
		if !isFinite(x) {
			continue
		}
		_, fraction, exponent := split(shortest(dtype, x), -1)
		if len(fraction) > maxDecimals {
			_, fraction, exponent = split(x, maxDecimals)
		}
		needed[i] = len(strings.TrimRight(fraction, "0"))
		decimals, exponentWidth = max(decimals, needed[i]), max(exponentWidth, len(exponent))
	}
	words := make([]string, len(values))
	for i, x := range values {
		switch {
		case !isFinite(x):
			words[i] = formatSpecial(x)
		case format == 'f':
			whole, fraction, _ := split(x, needed[i])
			words[i] = fmt.Sprintf("%s.%-*s", whole, decimals, fraction)
		default:
			whole, fraction, exponent := split(x, decimals)
			words[i] = whole + "." + fraction + "e" + exponent[:1] + strings.Repeat("0", max(exponentWidth-len(exponent), 0)) + exponent[1:]
		}
	}
	return words
}

// chooseNotation returns 'e' for values that are large, small or far apart, and otherwise 'f'.
func chooseNotation(dtype DType, values []float64) byte {
	smallest, largest := math.Inf(1), 0.0
	for _, x := range values {
		if x != 0 && isFinite(x) {
			smallest, largest = min(smallest, math.Abs(x)), max(largest, math.Abs(x))
		}
	}
	if largest >= exponentFrom[dtype] || smallest < roundTo(dtype, 1e-4) || largest/smallest > 1000 {
		return 'e'
	}
	return 'f'
}
