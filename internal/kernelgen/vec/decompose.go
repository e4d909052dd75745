package vec

import "math"

// The words that take a float apart.
const (
	// Mantissa is the first result of [Vec.Decompose], and NaN for a negative number.
	Mantissa Op = "mantissa"
	// Exponent is the floor of log2 |x|, as a float.
	Exponent Op = "exponent"
)

// Decompose writes v, subnormal or not, as mantissa·2^exponent with a mantissa in
// [3/4, 3/2). Where v has no finite logarithm, exponent is that infinity or NaN.
func (v Vec) Decompose() (mantissa, exponent Vec) {
	if mantissa, ok := try(Word{Op: Mantissa, Type: v.Type}, v.Type, v); ok {
		return mantissa, v.apply(Exponent).Sub(mantissa.apply(Exponent))
	}
	fraction, bias := FloatFormat(v.Type)
	mantissa, exponent = v.decomposeNormal()
	mantissa, exponent = mantissa.Var(v.lanes), exponent.Var(v.lanes)

	// Adding one to the exponent's field leaves all but positive normal numbers below two.
	unit := Bits(1) << fraction
	v.f.If(v.As(Signed(v.Type)).Add(unit).Lt(2*unit).Any().Is(NotEqual, 0), func() {
		subnormal := v.Lt(math.Ldexp(1, 1-bias))
		m, e := subnormal.Select(v.Mul(float64(unit)), v).decomposeNormal()
		e = subnormal.Select(e.Sub(fraction), e)
		e = v.Lt(math.Inf(1)).Select(e, v)
		e = v.Lt(0).Select(v.Like(math.NaN()), e)
		mantissa.Set(m)
		exponent.Set(v.Eq(0).Select(v.Like(math.Inf(-1)), e))
	})
	return mantissa, exponent
}

func (v Vec) decomposeNormal() (mantissa, exponent Vec) {
	fraction, bias := FloatFormat(v.Type)
	unit, least := Bits(1)<<fraction, Bits(bitsOf(v.Type, 0.75))
	// Half a unit carries the mantissas from 3/2 up into the next exponent.
	carried := v.As(Unsigned(v.Type)).Add(unit / 2)
	mantissa = carried.And(unit - 1).Add(least).As(v.Type)
	// The field becomes the low bits of the float 2^fraction.
	return mantissa, carried.ShiftRight(fraction).As(v.Type).Or(float64(unit)).Sub(float64(unit) + float64(bias))
}
