package generic

import "math"

// exponential is math.Exp, whose amd64 assembly overflows from 709.44 on, and
// not from 709.78.
func exponential(x float64) float64 {
	if x > 709 {
		return math.Exp(x-1) * math.E
	}
	return math.Exp(x)
}

// logarithm is math.Log, whose amd64 assembly misreads subnormal numbers.
func logarithm(x float64) float64 {
	if x < 0x1p-1022 {
		return math.Log(x*0x1p52) - 52*math.Ln2
	}
	return math.Log(x)
}

// gelu is x * (1 + erf(x/√2)) / 2, in a form that does not cancel for negative x.
func gelu(x float64) float64 { return 0.5 * x * math.Erfc(-x/math.Sqrt2) }

// geluTanh is x * (1 + tanh(u)) / 2, written as x * sigmoid(2u) for the same reason.
func geluTanh(x float64) float64 {
	u := math.Sqrt2 / math.SqrtPi * (x + float64(0.044715*x*x*x))
	return x / (1 + exponential(-2*u))
}

func silu(x float64) float64 { return x / (1 + exponential(-x)) }
