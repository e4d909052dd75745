package kernels

import (
	"fmt"
	"math"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

func init() {
	Families["pow"] = func(s *Family) {
		s.longChains()
		s.binary("Pow", wideFloats, pow)
		for t := range wideFloats.All() {
			for i, exponent := range api.FixedExponents {
				power := fixedPowers[exponent]
				s.add(power.name, t, mapSignature, unaryBody(t, t, power.of), fmt.Sprintf("FixedPower[%d]", i)+entry("[%s]", t))
			}
		}
	}
}

// fixedPowers round twice at most, and nothing overflows on the way to a finite result.
var fixedPowers = map[float64]struct {
	name string
	of   func(x vec.Vec) vec.Vec
}{
	2:    {"powSquare", func(x vec.Vec) vec.Vec { return x.Mul(x) }},
	3:    {"powCube", func(x vec.Vec) vec.Vec { return x.Mul(x).Mul(x) }},
	0.5:  {"powRoot", powRoot},
	-0.5: {"powInverseRoot", func(x vec.Vec) vec.Vec { return x.Like(1).Div(powRoot(x)) }},
	-1:   {"powInverse", func(x vec.Vec) vec.Vec { return x.Like(1).Div(x) }},
	-2:   {"powInverseSquare", func(x vec.Vec) vec.Vec { return x.Like(1).Div(x).Div(x) }},
}

// powRoot differs from a square root in giving +0 for -0, and +Inf for -Inf.
func powRoot(x vec.Vec) vec.Vec { return x.Eq(math.Inf(-1)).Select(x, x.Sqrt()).Abs() }

// pow is within 2 ULP, and has IEEE 754's special values. It is exp(y·log |x|),
// with the logarithm and the product in two parts each.
func pow(x, y vec.Vec) vec.Vec {
	high, low := longLog(x.Abs())
	product := high.Mul(y)
	result := longExp(product, low.MulAdd(y, high.MulAdd(y, product.Neg()))).Var(x.Lanes())

	negative := x.As(vec.Signed(x.Type)).Lt(0)
	f := x.Func()
	f.If(negative.Or(product.IsNaN()).Any().Is(vec.NotEqual, 0), func() {
		whole, half := y.Round().Eq(y), y.Mul(0.5)
		signed := whole.And(half.Round().Ne(half)).Select(result.Or(signBits(x)), result)
		signed = x.Lt(0).And(x.Gt(math.Inf(-1))).AndNot(whole).Select(x.Like(math.NaN()), signed)
		one := y.Eq(0).Or(x.Eq(1)).Or(x.Eq(-1).And(y.Abs().Eq(math.Inf(1))))
		result.Set(one.Select(x.Like(1), signed))
	})
	return result
}

var twoThirds = splitConstant{
	api.F32: {0x1.555556p-1, 2.0/3 - 0x1.555556p-1},
	api.F64: {0x1.5555555555555p-1, 2.0/3 - 0x1.5555555555555p-1},
}

// longAtanhTail is 2·(atanh(s) - s - s³/3) / s⁵ as a function of s², for |s| <= 1/5.
// Its error, relative to atanh s, is 4e-11 for f32 and 1.6e-21 for f64.
var longAtanhTail = fitted{
	api.F32: {0.4000039, 0.2852566, 0.23871721},
	api.F64: {
		0.39999999999999725, 0.2857142857157728, 0.22222222191259722, 0.18181821524702724,
		0.15384406721730406, 0.1334114243351617, 0.1159238783218856, 0.1257126181021158,
	},
}

// longLog is log x as high + low, with ten bits or so beyond the type's, which a
// product of up to 745 needs. If high is not finite, low means nothing.
func longLog(x vec.Vec) (high, low vec.Vec) {
	mantissa, k := x.Decompose()
	f, third := mantissa.Sub(1), twoThirds[x.Type]
	inverse := x.Like(1).Div(f.Add(2))
	s := f.Mul(inverse)
	twice := s.Add(s)
	sLow := s.NegMulAdd(f, f.Sub(twice)).Mul(inverse)

	// The logarithm is k·ln 2 + 2s + s³·factor. Each "over" is what a rounding added.
	square := s.Mul(s)
	low = k.MulAdd(ln2[x.Type].low, sLow.Mul(square.Polynomial(2, 2, 2)))
	cube := square.Mul(s)
	cubeOver := s.NegMulAdd(s, square).MulAdd(s, square.NegMulAdd(s, cube))
	tail := longAtanhTail.at(square)
	factor := square.MulAdd(tail, third.high)
	low = cube.MulAdd(square.MulAdd(tail, x.Like(third.high).Sub(factor)).Add(third.low), cubeOver.NegMulAdd(factor, low))

	head := k.MulAdd(ln2[x.Type].high, twice)
	low = low.Add(twice.Sub(k.NegMulAdd(ln2[x.Type].high, head)))
	high = cube.MulAdd(factor, head)
	return high, low.Add(cube.MulAdd(factor, head.Sub(high)))
}

// longExp is exp(high + low). It errs by less than half a ULP before its last
// rounding, so that a result which the type can hold comes out exactly.
func longExp(high, low vec.Vec) vec.Vec {
	limit := 1 - expRange[high.Type].low
	low = high.Abs().Lt(limit).Select(low, 0)
	high = high.Max(-limit).Min(limit)
	n := high.Mul(math.Log2E).Round()
	head := n.NegMulAdd(ln2[high.Type].high, high)
	return expm1NearZero(head, n.NegMulAdd(ln2[high.Type].low, low)).Add(head).Add(1).Scale(n)
}
