package kernels

import (
	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

func init() {
	Families["integer"] = func(s *Family) {
		for t := range api.Unsigned.All() {
			s.integerDivision("Div", t, truncatedQuotient)
			s.alsoServes("FloorDivide", api.DTypesOf(t))
			s.integerDivision("Fmod", t, truncatedRest)
			s.alsoServes("Remainder", api.DTypesOf(t))
		}
		for t := range api.Signed.All() {
			s.integerDivision("Div", t, truncatedQuotient)
			s.integerDivision("Fmod", t, truncatedRest)
			s.integerDivision("FloorDivide", t, func(a, b vec.Vec) vec.Vec {
				quotient := truncatedQuotient(a, b)
				return quotient.Add(wasRoundedUp(a.Sub(quotient.Mul(b)), b).Keep(a.Like(-1)))
			})
			s.integerDivision("Remainder", t, func(a, b vec.Vec) vec.Vec {
				rest := truncatedRest(a, b)
				return rest.Add(wasRoundedUp(rest, b).Keep(b))
			})
		}
		s.binary("Pow", api.Integers, integerPower)
	}
}

// integerDivision defines a kernel that fails if a divisor is zero.
func (s *Family) integerDivision(op string, t api.DType, divide func(a, b vec.Vec) vec.Vec) {
	s.add(kernelName(op), t, mapSignature, func(f *vec.Func) {
		// The divider sets the pace, so more unrolling would only add code.
		f.Unroll = min(f.Unroll, 2)
		ok := f.Int(1)
		mapBodyIn(dividedIn(t), []api.DType{t, t}, func(step vec.Step, x []vec.Vec) vec.Vec {
			f.If(step.Within(x[1].Eq(0)).Any().Is(vec.NotEqual, 0), func() { ok.Set(f.Int(0)) })
			return divide(x[0], x[1])
		})(f)
		f.Result(ok)
	}, entry("Map[api."+op+"][%s]", t))
}

// dividedIn is the float in which integers of t are divided.
func dividedIn(t api.DType) api.DType {
	if t.Size() < api.F32.Size() {
		return api.F32
	}
	return api.F64
}

// truncatedQuotient divides in a float. If that holds both numbers exactly, its
// rounding cannot carry the quotient to the next whole number.
func truncatedQuotient(a, b vec.Vec) vec.Vec {
	switch t := a.Type; t {
	case api.U64:
		return quotient64(a, b)
	case api.I64:
		size := quotient64(a.Abs().As(api.U64), b.Abs().As(api.U64)).As(t)
		return a.Xor(b).Lt(0).Select(size.Neg(), size)
	default:
		// Narrowing wraps the one quotient that is too large: the least number's by -1.
		return a.To(dividedIn(t)).Div(b.To(dividedIn(t))).To(t)
	}
}

// quotient64 divides u64, in one step if all lanes fit the fraction of an f64.
func quotient64(a, b vec.Vec) vec.Vec {
	const two52 = vec.Bits(0x433 << 52)
	toFloat := func(x vec.Vec) vec.Vec { return x.Or(two52).As(api.F64).Sub(two52) }
	quotient := a.Var(a.Lanes())
	a.Func().IfElse(a.Or(b).ShiftRight(52).Ne(0).Any().Is(vec.Equal, 0),
		func() { quotient.Set(toFloat(a).Div(toFloat(b)).Trunc().Add(two52).As(api.U64).Xor(two52)) },
		func() { quotient.Set(longQuotient(a, b)) })
	return quotient
}

// longQuotient divides u64 by two estimates that are never too large. The first
// is less than 2^15 short, and the second, of what is left, at most 1.
func longQuotient(a, b vec.Vec) vec.Vec {
	// Falling 8 units of roundoff short outweighs the four roundings of an estimate.
	inverse := a.Func().Const(api.F64, 1-0x1p-50).Div(b.To(api.F64))
	estimate := func(x vec.Vec) vec.Vec { return x.To(api.F64).Mul(inverse).To(api.U64) }
	first := estimate(a)
	rest := a.Sub(first.Mul(b))
	second := estimate(rest)
	return first.Add(second).Sub(rest.Sub(second.Mul(b)).Ge(b).Keep(a.Like(-1)))
}

func truncatedRest(a, b vec.Vec) vec.Vec { return a.Sub(truncatedQuotient(a, b).Mul(b)) }

// wasRoundedUp is true where a truncated division that left rest gave more than the true quotient.
func wasRoundedUp(rest, divisor vec.Vec) vec.Mask { return rest.Xor(divisor).Lt(0).AndNot(rest.Eq(0)) }

// integerPower squares and multiplies until every lane's exponent is used up.
func integerPower(base, exponent vec.Vec) vec.Vec {
	f, t, lanes := base.Func(), base.Type, base.Lanes()
	first := base.Like(1)
	if api.Signed.Has(t) {
		// A negative power is 0, except that those of 1 and -1 go by the lowest bit.
		negative := exponent.Lt(0)
		first, exponent = negative.AndNot(base.Abs().Eq(1)).Not().Keep(first), negative.Select(exponent.And(1), exponent)
	}
	power, square, bits, more := first.Var(lanes), base.Var(lanes), exponent.As(vec.Unsigned(t)).Var(lanes), f.Int(1)
	f.DoWhile(more.Is(vec.NotEqual, 0), func() {
		power.Set(bits.And(1).Eq(0).Select(power, power.Mul(square)))
		square.Set(square.Mul(square))
		bits.Set(bits.ShiftRight(1))
		more.Set(bits.Ne(0).Any())
	})
	return power
}
