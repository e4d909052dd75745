package accuracy

import (
	"math"
	"math/big"
)

// precision leaves an f64's worth of bits after a cancellation of as many, and some to spare.
const precision = 128

// A number is an immutable float of high precision and vast range. It is never
// NaN. An operand of type any is a number, a float64 or an int.
type number struct{ big *big.Float }

func num(x any) number {
	switch x := x.(type) {
	case int:
		return number{new(big.Float).SetInt64(int64(x))}
	case float64:
		return number{big.NewFloat(x)}
	}
	return x.(number)
}

func fresh() *big.Float { return new(big.Float).SetPrec(precision) }

func (x number) add(y any) number { return number{fresh().Add(x.big, num(y).big)} }
func (x number) sub(y any) number { return number{fresh().Sub(x.big, num(y).big)} }
func (x number) mul(y any) number { return number{fresh().Mul(x.big, num(y).big)} }
func (x number) div(y any) number { return number{fresh().Quo(x.big, num(y).big)} }
func (x number) neg() number      { return number{fresh().Neg(x.big)} }
func (x number) abs() number      { return number{fresh().Abs(x.big)} }
func (x number) sqrt() number     { return number{fresh().Sqrt(x.big)} }
func (x number) less(y any) bool  { return x.big.Cmp(num(y).big) < 0 }

// scale is x·2^n.
func (x number) scale(n int) number { return number{fresh().SetMantExp(x.big, n)} }

// exponent is the n for which |x|/2^n lies in [1/2, 1).
func (x number) exponent() int { return x.big.MantExp(nil) }

func (x number) float() float64 {
	rounded, _ := x.big.Float64()
	return rounded
}

// series adds first and the terms k = 1, 2, ... that next gives, until they no longer count.
func series(first number, next func(previous number, k int) number) number {
	sum, term := first, first
	for k := 1; term.big.Sign() != 0 && term.exponent() > sum.exponent()-precision; k++ {
		term = next(term, k)
		sum = sum.add(term)
	}
	return sum
}

// oddPowers is x + x·ratio/3 + x·ratio²/5 + ..., which is atanh x for a ratio of x², and atan x for -x².
func oddPowers(x, ratio number) number {
	power := x
	return series(x, func(_ number, k int) number {
		power = power.mul(ratio)
		return power.div(2*k + 1)
	})
}

var ln2 = oddPowers(num(1).div(3), num(1).div(9)).scale(1)

// exp treats arguments beyond ±2^20 as those, whose results are far outside f64.
func (x number) exp() number {
	const limit = 1 << 20
	if math.Abs(x.float()) > limit {
		x = num(math.Copysign(limit, x.float()))
	}
	n := int(math.Round(x.float() / math.Ln2))
	return x.sub(ln2.mul(n)).expm1().add(1).scale(n)
}

func (x number) expm1() number {
	if !x.abs().less(0.5) {
		return x.exp().sub(1)
	}
	return series(x, func(term number, k int) number { return term.mul(x).div(k + 1) })
}

func (x number) log() number {
	switch {
	case x.big.IsInf():
		return x
	case x.big.Sign() == 0:
		return num(math.Inf(-1))
	}
	n := x.mul(math.Sqrt2).exponent() - 1
	return x.scale(-n).sub(1).log1p().add(ln2.mul(n))
}

func (x number) log1p() number {
	if !x.abs().less(0.5) {
		return x.add(1).log()
	}
	s := x.div(x.add(2))
	return oddPowers(s, s.mul(s)).scale(1)
}
