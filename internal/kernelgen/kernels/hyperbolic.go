package kernels

import (
	"math"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

// The hyperbolic functions and their inverses are within 2 ULP.
func init() {
	Families["hyperbolic"] = func(s *Family) {
		s.longChains()
		s.unary("Sinh", wideFloats, sinh)
		s.unary("Cosh", wideFloats, cosh)
		s.unary("Tanh", api.DTypesOf(api.F64), tanh64)
		s.unary("Tanh", api.DTypesOf(api.F32), tanh32)
		s.unary("Asinh", wideFloats, asinh)
		s.unary("Acosh", wideFloats, acosh)
		s.unary("Atanh", wideFloats, atanh)
	}
}

// sinhTail is (sinh(x) - x) / x³ as a function of x², for |x| <= 1. Its error,
// relative to x, is 3.8e-10 for f32 and 3e-19 for f64.
var sinhTail = fitted{
	api.F32: {0.16666667, 0.008333316, 0.0001984142, 2.7915382e-6},
	api.F64: {
		0.16666666666666669, 0.00833333333333297, 0.00019841269841531204, 2.755731913037768e-6,
		2.5052126856430806e-8, 1.6057000490215657e-10, 7.765898616742313e-13,
	},
}

// tanhTail is the same for tanh: in f32 within 5.6e-10 for |x| <= 0.352, and in f64 within 9.6e-18 for |x| <= 5/8.
var tanhTail = fitted{
	api.F32: {-0.3333332, 0.13332257, -0.053707693, 0.019349476},
	api.F64: {
		-0.33333333333332876, 0.13333333333264727, -0.0539682539324074, 0.02186948760045555, -0.008863221301532618,
		0.003591991440694498, -0.0014549698629002241, 0.0005863506236479664, -0.0002286297308419691,
		7.721543143047584e-5, -1.6105816163751507e-5,
	},
}

// oddSeries is x + x³·tail(x²).
func oddSeries(x vec.Vec, tail fitted) vec.Vec {
	square := x.Mul(x)
	return tail.at(square).Mul(square).MulAdd(x, x)
}

// halfExp is exp(size) / 2 for size >= 0, which is finite a little further than exp.
func halfExp(size vec.Vec) vec.Vec {
	quarter := expTimesPower(size.Min(expRange[size.Type].high+0.6), -2)
	return quarter.Add(quarter)
}

func cosh(x vec.Vec) vec.Vec {
	half := halfExp(x.Abs())
	return half.Add(x.Like(0.25).Div(half))
}

// sinh takes a series where the exponentials would cancel.
func sinh(x vec.Vec) vec.Vec {
	size := x.Abs()
	half := halfExp(size)
	far := half.Sub(x.Like(0.25).Div(half))
	return size.Lt(1).Select(oddSeries(size, sinhTail), far).Or(signBits(x))
}

// tanh32 writes |x| as n·ln 2 / 2 + r, with r >= 0. With d = 2^-n and t = tanh r, the result is
// a / (a + 2d·(1 - t)) for a = 1 - d + (1 + d)·t. That is t itself if n is 0, and the rounding of a
// cancels as n grows. The bound holds so narrowly that f64, which cannot be swept, does not use this.
func tanh32(x vec.Vec) vec.Vec {
	const saturated, almostHalfStep = 10, 0.49 * math.Ln2 / 2
	size := x.Abs().Min(saturated)
	minusN, d := nearestPower(size.Sub(almostHalfStep), -2*math.Log2E, 0)
	t := oddSeries(minusN.MulAdd(math.Ln2/2, size), tanhTail)
	a := d.Add(1).MulAdd(t, x.Like(1).Sub(d))
	return a.Div(d.NegMulAdd(t, d).MulAdd(2, a)).Or(signBits(x))
}

// tanh64 is 1 - 2 / (exp(2x) + 1), or a series where that would cancel.
func tanh64(x vec.Vec) vec.Vec {
	const saturated = 20
	size := x.Abs().Min(saturated)
	n, power := nearestPower(size, 2*math.Log2E, 0)
	// One part of ln 2 is enough, since the exponential counts for less as n grows.
	sum := expNearZero(n.NegMulAdd(math.Ln2, size.Add(size))).MulAdd(power, 1)
	far := x.Like(1).Sub(x.Like(2).Div(sum))
	return size.Lt(0.625).Select(oddSeries(size, tanhTail), far).Or(signBits(x))
}

// asinh is log(x + √(x² + 1)).
func asinh(x vec.Vec) vec.Vec {
	size := x.Abs()
	square := size.MulAdd(size, 1)
	root := square.Sqrt()
	excess := root.NegMulAdd(root, square).Add(size.MulAdd(size, x.Like(1).Sub(square)))
	return orTiny(logOfSumWithRoot(size, root, excess).Or(signBits(x)), x)
}

// acosh is log(x + √(x² - 1)).
func acosh(x vec.Vec) vec.Vec {
	x = x.Max(0)
	square := x.MulAdd(x, -1)
	root := square.Sqrt()
	return logOfSumWithRoot(x, root, root.NegMulAdd(root, square))
}

// logOfSumWithRoot is log(x + √(root² + excess)), where the root is that of x² ± 1,
// and excess what its rounding left. For a huge x, whose square may overflow, it is log 2x.
func logOfSumWithRoot(x, root, excess vec.Vec) vec.Vec {
	fraction, _ := vec.FloatFormat(x.Type)
	sum, twice := x.Add(root), root.Add(root)
	lost := x.Max(root).Sub(sum).Add(x.Min(root))
	relative := lost.MulAdd(twice, excess).Div(twice.Mul(sum))
	huge := x.Gt(math.Ldexp(1, fraction/2))
	return correctedLog(huge.Select(x, sum), huge.Select(x.Like(0), relative), huge.Select(x.Like(1), 0))
}

// atanh is log((1 + x) / (1 - x)) / 2, corrected for the quotient's three roundings.
func atanh(x vec.Vec) vec.Vec {
	size, one := x.Abs(), x.Like(1)
	above, below := one.Add(size), one.Sub(size)
	quotient := above.Div(below)
	lost := quotient.NegMulAdd(one.Sub(below).Sub(size), one.Sub(above).Add(size))
	relative := quotient.NegMulAdd(below, above).Add(lost).Div(above)
	return orTiny(correctedLog(quotient, relative).Mul(0.5).Or(signBits(x)), x)
}
