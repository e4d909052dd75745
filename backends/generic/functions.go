package generic

import (
	"math"

	"github.com/kiln/kiln/api"
)

func init() {
	addFunction(api.Exp, shortExp, exponential)
	addFunction(api.Expm1, shortExpm1, expm1)
	addFunction(api.Log, shortLog, logarithm)
	addFunction(api.Log1p, shortLog1p, math.Log1p)
	addFunction(api.Log2, func(x float64) float64 { return shortLog(x) * math.Log2E }, binaryLog)
	addFunction(api.Log10, func(x float64) float64 { return shortLog(x) * math.Log10E }, decimalLog)
	addFunction(api.Sinh, shortSinh, sinh)
	addFunction(api.Cosh, shortCosh, cosh)
	addFunction(api.Tanh, shortTanh, tanh)
	addFunction(api.Asinh, shortAsinh, asinh)
	addFunction(api.Acosh, shortAcosh, acosh)
	addFunction(api.Atanh, shortAtanh, atanh)
}

// For f64, most of the math package's functions err by more than 2 ULP somewhere.

// ln2 has trailing zeros in its high part, so that the multiples of that are exact.
var ln2 = twofold{0x1.62e42feep-1, math.Ln2 - 0x1.62e42feep-1}

const (
	// beyondExp is an argument whose exponential, or its negation's, is out of range even after a modest scaling.
	beyondExp = 800
	// plainExp is one whose exponential and its negation's are normal numbers.
	plainExp = 700
	// expSteps is the entries of rootsOfTwo.
	expSteps = 256
)

// rootsOfTwo[i] is 2^(i/expSteps).
var rootsOfTwo = func() (roots [expSteps]twofold) {
	step := twofold{2, 0}
	for parts := 1; parts < expSteps; parts *= 2 {
		step = step.sqrt()
	}
	roots[0].high = 1
	for i := 1; i < expSteps; i++ {
		roots[i] = roots[i-1].times(step)
	}
	return roots
}()

// expParts writes exp(x) as root·(1 + rest.high + rest.low)·2^n, for |x| <= beyondExp. rest is below 1/700.
func expParts(x twofold) (root, rest twofold, n int) {
	rounded := x.high*(expSteps/math.Ln2) + rounder
	steps, whole := int32(math.Float64bits(rounded)), (rounded-rounder)*(1.0/expSteps)
	high, low := x.high-whole*ln2.high, x.low-whole*ln2.low
	r := high + low
	z := r * r
	return rootsOfTwo[steps&(expSteps-1)], twofold{high, low + z*(1.0/2+r*(1.0/6)+z*(1.0/24+r*(1.0/120)))}, int(steps &^ (expSteps - 1) / expSteps)
}

// powerOfTwo is 2^n, which must be a normal number.
func powerOfTwo(n int) float64 { return math.Float64frombits(uint64(n+1023) << 52) }

// scaledExp is factor·exp(x), which is not rounded to a subnormal number or to infinity on the way.
func scaledExp(factor float64, x twofold) float64 {
	if !(math.Abs(x.high) <= beyondExp) {
		return factor * math.Exp(x.high)
	}
	root, rest, n := expParts(x)
	y := factor * (root.high + (root.low + root.high*(rest.high+rest.low)))
	if math.Abs(x.high) > plainExp {
		return math.Ldexp(y, n)
	}
	return y * powerOfTwo(n)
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
	square := s.times(s)
	// The even and the odd terms are two chains, which halves the wait.
	z, zz := square.high, square.high*square.high
	tail := z*(2.0/5+zz*(2.0/9+zz*(2.0/13+zz*(2.0/17+zz*(2.0/21+zz*(2.0/25)))))) +
		zz*(2.0/7+zz*(2.0/11+zz*(2.0/15+zz*(2.0/19+zz*(2.0/23+zz*(2.0/27))))))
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
