package generic

import (
	"math"

	"github.com/kiln/kiln/api"
)

func init() { families = append(families, addExponentials) }

// addExponentials gives f32 the math package's functions, which have digits to
// spare for it. For f64 most of them err by more than 2 ULP somewhere.
func addExponentials(k *api.Kernels) {
	for op, f := range map[api.Op]struct{ quick, careful func(float64) float64 }{
		api.Exp:   {math.Exp, exponential},
		api.Expm1: {math.Expm1, expm1},
		api.Log:   {math.Log, logarithm},
		api.Log1p: {math.Log1p, math.Log1p},
		api.Log2:  {math.Log2, binaryLog},
		api.Log10: {math.Log10, decimalLog},
		api.Sinh:  {math.Sinh, sinh},
		api.Cosh:  {math.Cosh, cosh},
		api.Tanh:  {math.Tanh, tanh},
		api.Asinh: {math.Asinh, asinh},
		api.Acosh: {math.Acosh, acosh},
		api.Atanh: {math.Atanh, atanh},
	} {
		k.Map[op][api.F32], k.Map[op][api.F64] = inFloat64[float32](f.quick), inFloat64[float64](f.careful)
	}
}

// ln2 has trailing zeros in its high part, so that the multiples of that are exact.
var ln2 = twofold{0x1.62e42feep-1, math.Ln2 - 0x1.62e42feep-1}

// beyondExp is an argument whose exponential, or its negation's, is out of range even after a modest scaling.
const beyondExp = 800

// expParts writes exp(x) as (1 + rest)·2^n, for |x| <= beyondExp. rest is within a fifth of a ULP.
func expParts(x twofold) (rest twofold, n int) {
	whole := math.RoundToEven(x.high * math.Log2E)
	r := exactSum(x.high-whole*ln2.high, x.low-whole*ln2.low)
	tail := 0.0
	for i := len(inverseFactorials) - 1; i >= 2; i-- {
		tail = tail*r.high + inverseFactorials[i]
	}
	return exactSum(r.high, r.low+r.high*(r.low+r.high*tail)), int(whole)
}

var inverseFactorials = func() (all [15]float64) {
	factorial := 1.0
	for i := range all {
		all[i] = 1 / factorial
		factorial *= float64(i + 1)
	}
	return all
}()

// scaledExp is factor·exp(x), which is not rounded to a subnormal number or to infinity on the way.
func scaledExp(factor float64, x twofold) float64 {
	if !(math.Abs(x.high) <= beyondExp) {
		return factor * math.Exp(x.high)
	}
	rest, n := expParts(x)
	return math.Ldexp(factor*rest.plus(twofold{1, 0}).high, n)
}

func exponential(x float64) float64 { return scaledExp(1, twofold{x, 0}) }

// expm1 is math.Expm1, which overflows one number too soon.
func expm1(x float64) float64 {
	if x > 709 {
		return exponential(x)
	}
	return math.Expm1(x)
}

// longLog is log x to about 65 bits, for a positive finite x. It writes x as
// m·2^k, and sums the odd series of log m = 2·atanh s, where s = (m - 1) / (m + 1).
func longLog(x twofold) twofold {
	m, k := math.Frexp(x.high)
	if m < 1/math.Sqrt2 {
		m, k = 2*m, k-1
	}
	s := twofold{m - 1, 0}.over(exactSum(m, 1))
	square, tail := s.times(s), 0.0
	for odd := 27.0; odd >= 5; odd -= 2 {
		tail = (tail + 2/odd) * square.high
	}
	const twoThirds = 0x1.5555555555555p-1
	series := square.times(twofold{twoThirds, 2.0/3 - twoThirds}.plus(twofold{tail, 0})).plus(twofold{2, 0}).times(s)
	return series.plus(exactSum(float64(k)*ln2.high, float64(k)*ln2.low+x.low/x.high))
}

// scaledLog is factor·log x, for a positive factor.
func scaledLog(factor twofold, x float64) float64 {
	if !(x > 0 && x <= math.MaxFloat64) {
		return math.Log(x)
	}
	return longLog(twofold{x, 0}).times(factor).high
}

// logarithm is math.Log, whose amd64 assembly misreads subnormal numbers.
func logarithm(x float64) float64 {
	if x < 0x1p-1022 {
		return scaledLog(twofold{1, 0}, x)
	}
	return math.Log(x)
}

func binaryLog(x float64) float64 {
	const high = 0x1.71547652b82fep0
	return scaledLog(twofold{high, math.Log2E - high}, x)
}

func decimalLog(x float64) float64 {
	const high = 0x1.bcb7b1526e50ep-2
	return scaledLog(twofold{high, math.Log10E - high}, x)
}
