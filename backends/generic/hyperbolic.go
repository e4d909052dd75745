package generic

import "math"

const (
	// Below tinyArgument, a function x + O(x³) rounds to x.
	tinyArgument = 0x1p-27
	// Above oneSided, exp(-x) is nothing beside exp(x).
	oneSided = 22
	// Above hugeArgument, 1 is nothing beside x².
	hugeArgument = 0x1p28
)

// longExpm1 is exp(x) - 1, for a moderate x that is not negative.
func longExpm1(x float64) twofold {
	root, rest, n := expParts(twofold{x, 0})
	high, low := root.high*powerOfTwo(n), root.low*powerOfTwo(n)
	lead := exactSum(high-1, rest.high)
	return exactSum(lead.high, lead.low+low+(high-1)*rest.high+high*rest.low)
}

func sinh(x float64) float64 {
	size := math.Abs(x)
	switch {
	case size < tinyArgument:
		return x
	case size < oneSided:
		t := longExpm1(size)
		return math.Copysign(0.5*t.plus(t.over(t.plus(twofold{1, 0}))).high, x)
	}
	return scaledExp(math.Copysign(0.5, x), twofold{size, 0})
}

func cosh(x float64) float64 {
	half := scaledExp(0.5, twofold{math.Abs(x), 0})
	return half + 0.25/half
}

func tanh(x float64) float64 {
	size := math.Abs(x)
	if !(size > tinyArgument && size < oneSided) {
		return math.Tanh(x)
	}
	t := longExpm1(2 * size)
	divisor := exactSum(t.high, 2)
	rough := t.high / divisor.high
	return math.Copysign(rough+(t.low-rough*(divisor.low+t.low))/divisor.high, x)
}

func asinh(x float64) float64 {
	size := math.Abs(x)
	if !(size > tinyArgument) {
		return x
	}
	return math.Copysign(logOfSumWithRoot(size, 1), x)
}

func acosh(x float64) float64 {
	if !(x > 1) {
		return math.Acosh(x)
	}
	return logOfSumWithRoot(x, -1)
}

// logOfSumWithRoot is log(x + √(x² + addend)).
func logOfSumWithRoot(x, addend float64) float64 {
	if x > hugeArgument {
		return math.Log(x) + math.Ln2
	}
	long := twofold{x, 0}
	return longLog(long.times(long).plus(twofold{addend, 0}).sqrt().plus(long)).high
}

func atanh(x float64) float64 {
	if size := math.Abs(x); !(size > tinyArgument && size < 1) {
		return math.Atanh(x)
	}
	return 0.5 * longLog(exactSum(1, x).over(exactSum(1, -x))).high
}
