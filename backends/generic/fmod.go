package generic

import (
	"math"
	"math/bits"

	"github.com/kiln/kiln/api"
)

func init() {
	addFunctionOfTwo(api.Fmod, fmod, fmod)
	addFunctionOfTwo(api.Remainder, floatRemainder, floatRemainder)
	addFunctionOfTwo(api.FloorDivide, floatFloorDivide, floatFloorDivide)
}

// fmod is math.Mod, but takes 64 bits of the quotient at a step, and not one.
func fmod(a, b float64) float64 {
	// A divisor of 26 bits, as any f32 is, has exact multiples. With those, a quotient that was rounded up shows.
	if whole := math.Trunc(a / b); math.Abs(whole) < 0x1p26 && math.Float64bits(b)<<37 == 0 {
		if rest := math.Abs(a) - math.Abs(whole*b); rest >= 0 {
			return math.Copysign(rest, a)
		}
	}
	switch {
	case math.Abs(a) < math.Abs(b):
		return a
	case b == 0 || math.IsNaN(b) || math.IsNaN(a) || math.IsInf(a, 0):
		return math.NaN()
	}
	rest, exponent := wholeAndExponent(a)
	divisor, last := wholeAndExponent(b)
	for rest %= divisor; exponent > last; exponent -= 64 {
		step := min(exponent-last, 64)
		_, rest = bits.Div64(rest>>(64-step), rest<<step, divisor)
	}
	return math.Copysign(math.Ldexp(float64(rest), last), a)
}

// wholeAndExponent writes |x| as whole·2^exponent, where whole has 53 bits.
func wholeAndExponent(x float64) (whole uint64, exponent int) {
	fraction, exponent := math.Frexp(math.Abs(x))
	return uint64(fraction * 0x1p53), exponent - 53
}

// fallsShort reports whether a quotient that left rest was rounded up, toward zero.
func fallsShort(rest, divisor float64) bool { return rest != 0 && (rest < 0) != (divisor < 0) }

func floatRemainder(a, b float64) float64 {
	rest := fmod(a, b)
	return pick(fallsShort(rest, b), rest+b, rest)
}

// floatFloorDivide is not floor(a/b), since a/b can be rounded up to a whole number.
func floatFloorDivide(a, b float64) float64 {
	if b == 0 {
		return a / b
	}
	rest := fmod(a, b)
	whole := (a - rest) / b
	if fallsShort(rest, b) {
		whole--
	}
	// The division can leave whole a little off. Halves go down, as in PyTorch.
	floor := math.Floor(whole)
	return math.Copysign(choose(whole-floor > 0.5, floor+1, floor), a/b)
}
