package generic

import "math"

// A twofold is a finite number of about twice a float64's precision: high is its
// rounding, and low what that leaves.
type twofold struct{ high, low float64 }

func exactSum(a, b float64) twofold {
	sum := a + b
	share := sum - a
	return twofold{sum, (a - (sum - share)) + (b - share)}
}

// settled is exactSum for a rest that is no larger than the number which it corrects.
func settled(number, rest float64) twofold {
	sum := number + rest
	return twofold{sum, rest - (sum - number)}
}

func (a twofold) plus(b twofold) twofold {
	sum := exactSum(a.high, b.high)
	return exactSum(sum.high, sum.low+a.low+b.low)
}

func (a twofold) times(b twofold) twofold {
	// The conversion keeps the compiler from fusing the product into a later sum.
	product := float64(a.high * b.high)
	return settled(product, math.FMA(a.high, b.high, -product)+a.high*b.low+a.low*b.high)
}

func (a twofold) over(b twofold) twofold {
	quotient := a.high / b.high
	return settled(quotient, (math.FMA(-quotient, b.high, a.high)+a.low-quotient*b.low)/b.high)
}

// sqrt is for a positive number.
func (a twofold) sqrt() twofold {
	root := math.Sqrt(a.high)
	return settled(root, (math.FMA(-root, root, a.high)+a.low)/(2*root))
}
