package vec

import "github.com/kiln/kiln/api"

// The words of arithmetic. Each means what the method of its name does.
const (
	Add        Op = "add"
	Sub        Op = "sub"
	Mul        Op = "mul"
	Div        Op = "div"
	MulAdd     Op = "multiply-add"
	NegMulAdd  Op = "negated multiply-add"
	Min        Op = "min"
	Max        Op = "max"
	Minimum    Op = "minimum"
	Maximum    Op = "maximum"
	Abs        Op = "abs"
	Sqrt       Op = "sqrt"
	Round      Op = "round"
	Floor      Op = "floor"
	Ceil       Op = "ceil"
	Trunc      Op = "trunc"
	Scale      Op = "scale"
	And        Op = "and"
	Or         Op = "or"
	Xor        Op = "xor"
	AndNot     Op = "and-not"
	ShiftLeft  Op = "shift left"
	ShiftRight Op = "shift right"
)

func (v Vec) isFloat() bool { return v.Type.Kind() == api.KindFloat }

// Add returns v + w. Integers wrap, here and below.
func (v Vec) Add(w any) Vec { return v.apply(Add, w) }

// Sub returns v - w.
func (v Vec) Sub(w any) Vec { return v.apply(Sub, w) }

// Mul returns v * w.
func (v Vec) Mul(w any) Vec {
	if v.Type.Size() > 1 {
		return v.apply(Mul, w)
	}
	return v.applyOr(func() Vec {
		a, b := v.As(api.U16), v.Like(w).As(api.U16)
		even, odd := a.Mul(b).And(0xff), a.ShiftRight(8).Mul(b.AndNot(0xff))
		return even.Or(odd).As(v.Type)
	}, Mul, w)
}

// Div returns v / w, for floats.
func (v Vec) Div(w any) Vec { return v.apply(Div, w) }

// MulAdd returns v*w + addend, rounded once.
func (v Vec) MulAdd(w, addend any) Vec {
	return v.applyOr(func() Vec { return v.Mul(w).Add(addend) }, MulAdd, w, addend)
}

// NegMulAdd returns addend - v*w, rounded once, for floats.
func (v Vec) NegMulAdd(w, addend any) Vec { return v.apply(NegMulAdd, w, addend) }

// Min returns the smaller. It is NaN where v is, and either where only w is.
func (v Vec) Min(w any) Vec {
	return v.applyOr(func() Vec { return v.Lt(w).Select(v, v.Like(w)) }, Min, w)
}

// Max returns the larger. It is NaN where v is, and either where only w is.
func (v Vec) Max(w any) Vec {
	return v.applyOr(func() Vec { return v.Gt(w).Select(v, v.Like(w)) }, Max, w)
}

// Minimum returns the smaller, and NaN where either is.
func (v Vec) Minimum(w Vec) Vec {
	if !v.isFloat() {
		return v.Min(w)
	}
	return v.applyOr(func() Vec { return w.IsNaN().Select(w, v.Min(w)) }, Minimum, w)
}

// Maximum returns the larger, and NaN where either is.
func (v Vec) Maximum(w Vec) Vec {
	if !v.isFloat() {
		return v.Max(w)
	}
	return v.applyOr(func() Vec { return w.IsNaN().Select(w, v.Max(w)) }, Maximum, w)
}

// Neg returns -v.
func (v Vec) Neg() Vec {
	if v.isFloat() {
		return v.Xor(SignBit(v.Type))
	}
	return v.Like(0).Sub(v)
}

// Abs returns |v|.
func (v Vec) Abs() Vec {
	if api.Unsigned.Has(v.Type) {
		return v
	}
	return v.applyOr(func() Vec {
		if v.isFloat() {
			return v.And(SignBit(v.Type) - 1)
		}
		return v.Max(v.Neg())
	}, Abs)
}

// Sqrt returns the square root, correctly rounded.
func (v Vec) Sqrt() Vec { return v.apply(Sqrt) }

// Round returns the nearest whole number, and the even one of two.
func (v Vec) Round() Vec { return v.apply(Round) }

// Floor rounds down.
func (v Vec) Floor() Vec { return v.apply(Floor) }

// Ceil rounds up.
func (v Vec) Ceil() Vec { return v.apply(Ceil) }

// Trunc rounds toward zero.
func (v Vec) Trunc() Vec { return v.apply(Trunc) }

// FloatFormat returns the number of stored fraction bits, and the exponent's bias, of F32 or F64.
func FloatFormat(t api.DType) (fraction, bias int) {
	if t == api.F64 {
		return 52, 1023
	}
	return 23, 127
}

// Scale returns v * 2^n, rounded once, for v near 1 and a whole n of up to
// nearly twice the largest exponent.
func (v Vec) Scale(n Vec) Vec {
	return v.applyOr(func() Vec {
		// Adding 2^fraction leaves the sum of two biased exponents in the low bits.
		fraction, bias := FloatFormat(v.Type)
		both := n.Add(float64(int64(1)<<fraction + int64(2*bias))).As(Unsigned(v.Type))
		first := both.ShiftRight(1).ShiftLeft(fraction)
		second := both.ShiftLeft(fraction).Sub(first)
		return v.Mul(first.As(v.Type)).Mul(second.As(v.Type))
	}, Scale, n)
}

// And returns v & w. Like the other words on bits, it takes floats too.
func (v Vec) And(w any) Vec { return v.apply(And, w) }

// Or returns v | w.
func (v Vec) Or(w any) Vec { return v.apply(Or, w) }

// Xor returns v ^ w.
func (v Vec) Xor(w any) Vec { return v.apply(Xor, w) }

// AndNot returns v &^ w.
func (v Vec) AndNot(w any) Vec { return v.apply(AndNot, w) }

// ShiftLeft returns v << count, for a count from 1 to below the lane's bits.
func (v Vec) ShiftLeft(count int) Vec {
	return must(Word{Op: ShiftLeft, Type: v.Type, Imm: count}, v.Type, v)
}

// ShiftRight returns v >> count, which keeps the sign of a signed type.
func (v Vec) ShiftRight(count int) Vec {
	if v.Type == api.U8 {
		return v.As(api.U16).ShiftRight(count).As(api.U8).And(0xff >> count)
	}
	return must(Word{Op: ShiftRight, Type: v.Type, Imm: count}, v.Type, v)
}

// Polynomial returns c[0] + c[1]*v + c[2]*v² + ..., by Horner's rule.
func (v Vec) Polynomial(c ...float64) Vec {
	sum := v.Like(c[len(c)-1])
	for i := len(c) - 2; i >= 0; i-- {
		sum = sum.MulAdd(v, c[i])
	}
	return sum
}
