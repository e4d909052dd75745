package vec

import (
	"math"

	"github.com/kiln/kiln/api"
)

// The words that change a lane's type, from Word.Type to Word.To.
const (
	// Widen doubles the size of the lanes in the low half of a register, or with Imm 1 the high half.
	Widen Op = "widen"
	// Narrow halves the size of the lanes of one register or two. Integers wrap; floats round to even.
	Narrow Op = "narrow"
	// Convert goes between an integer and a float of its size.
	Convert Op = "convert"
)

// To converts the lanes as Go would: integers wrap, floats round once, to even,
// and a float is truncated to an integer, which must be able to hold it.
func (v Vec) To(t api.DType) Vec {
	switch {
	case v.Type == t:
		return v
	case v.isFloat() && t.Kind() == api.KindFloat:
		return v.floatToFloat(t)
	case v.isFloat():
		return v.floatToInteger(t)
	case t.Kind() == api.KindFloat:
		return v.integerToFloat(t)
	case t.Size() > v.Type.Size():
		// The wider signed type holds every value, with a sign or without.
		return v.widenBy(Widen, Signed(unsignedOfSize(2*v.Type.Size()))).To(t)
	case t.Size() < v.Type.Size():
		return v.narrowBy(Narrow, unsignedOfSize(v.Type.Size()/2)).To(t)
	}
	return v.As(t)
}

func (v Vec) floatToFloat(t api.DType) Vec {
	switch from := v.Type; {
	case from == api.BF16:
		return v.As(api.U16).To(api.U32).ShiftLeft(16).As(api.F32).To(t)
	case from == api.F16:
		return v.widenBy(Widen, api.F32).To(t)
	case t == api.F64:
		return v.widenBy(Widen, t)
	case from == api.F64 && t != api.F32:
		// Thirteen digits are two more than f16 has, and few enough for f32 to
		// hold them even among the subnormals of bf16.
		return v.As(api.U64).roundToOdd(53 - 13).As(from).To(api.F32).To(t)
	case t == api.BF16:
		return v.toBFloat16()
	}
	return v.narrowBy(Narrow, t)
}

// roundToOdd clears the low bits, and sets the next one if any of them was set.
// Rounding that to at least two bits fewer gives what rounding v would.
func (v Vec) roundToOdd(bits int) Vec {
	low := Bits(1)<<bits - 1
	return v.Or(v.And(low).Add(low)).AndNot(low)
}

// wholeShift, added to a whole f64 below 2^51, leaves that number in the low bits.
const wholeShift = 0x1.8p52

func (v Vec) floatToInteger(t api.DType) Vec {
	switch size := v.Type.Size(); {
	case size == 2:
		return v.To(api.F32).To(t)
	case t.Size() > size:
		return v.To(api.F64).To(t)
	case t.Size() < size && v.Type == api.F64:
		return v.Trunc().Add(wholeShift).As(api.U64).To(t)
	case t.Size() < size:
		return v.To(api.I32).To(t)
	}
	if out, ok := try(Word{Op: Convert, Type: v.Type, To: t}, t, v); ok {
		return out
	}
	if t == api.U32 {
		return v.Sub(v.Ge(0x1p31).Keep(v.Like(0x1p32))).To(api.I32).As(t)
	}
	whole := v.Trunc()
	high := whole.Mul(0x1p-32).Floor()
	low := high.NegMulAdd(0x1p32, whole).Add(wholeShift).As(t).And(Bits(1<<32 - 1))
	return high.Add(wholeShift).As(t).ShiftLeft(32).Or(low)
}

func (v Vec) integerToFloat(t api.DType) Vec {
	size := v.Type.Size()
	switch {
	case t == api.F64 && size < 8:
		wide := v.To(api.I64)
		if out, ok := try(Word{Op: Convert, Type: api.I64, To: t}, t, wide); ok {
			return out
		}
		return wide.smallToFloat64()
	case size < 4:
		return v.To(api.I32).To(api.F32).To(t)
	case size == 4 && t.Size() < size:
		return v.To(api.F64).To(t)
	case t.Size() < size:
		return v.toOddFloat64().To(t)
	}
	if out, ok := try(Word{Op: Convert, Type: v.Type, To: t}, t, v); ok {
		return out
	}
	if t == api.F32 {
		return v.ShiftRight(16).As(api.I32).To(t).MulAdd(0x1p16, v.And(0xffff).As(api.I32).To(t))
	}
	// Each half of the integer becomes the fraction of a float, so only their sum rounds.
	const two52, two84 = 0x433 << 52, 0x453 << 52
	bits, high, excess := v.As(api.U64), Bits(two84), 0x1p84+0x1p52
	if v.Type == api.I64 {
		high, excess = high|1<<31, excess+0x1p63
	}
	return bits.ShiftRight(32).Xor(high).As(t).Sub(excess).Add(bits.And(Bits(1<<32 - 1)).Or(Bits(two52)).As(t))
}

// smallToFloat64 converts 64-bit integers whose size is below 2^51.
func (v Vec) smallToFloat64() Vec {
	return v.Add(Bits(math.Float64bits(wholeShift))).As(api.F64).Sub(wholeShift)
}

// toOddFloat64 converts 64-bit integers so that narrowing the result rounds only once. Large ones are rare.
func (v Vec) toOddFloat64() Vec {
	wide := v.smallToFloat64().Var(v.lanes)
	large := v.As(api.U64)
	if v.Type == api.I64 {
		large = large.Add(Bits(1 << 50))
	}
	v.f.If(large.ShiftRight(51).As(api.I64).Gt(0).Any().Is(NotEqual, 0), func() {
		exact := v.Abs().As(api.U64).ShiftRight(53).Eq(0)
		wide.Set(exact.Select(v, v.roundToOdd(64-53)).To(api.F64))
	})
	return wide
}

func (v Vec) widenBy(op Op, t api.DType) Vec {
	v = v.loaded()
	out := Vec{f: v.f, Type: t, lanes: v.lanes}
	for i := range v.f.registersFor(t, v.lanes) {
		out.regs = append(out.regs, v.f.lower(Word{Op: op, Type: v.Type, To: t, Imm: i % 2}, v.reg(i/2)))
	}
	return out
}

func (v Vec) narrowBy(op Op, t api.DType) Vec {
	v = v.loaded()
	out, regs := Vec{f: v.f, Type: t, lanes: v.lanes}, v.regs
	if v.lanes == 0 {
		regs = append(regs[:1:1], regs[0])
	}
	for i := 0; i < len(regs); i += 2 {
		out.regs = append(out.regs, v.f.lower(Word{Op: op, Type: v.Type, To: t}, regs[i:min(i+2, len(regs))]...))
	}
	return out
}

// toBFloat16 rounds in integers, since AVX512-BF16's instruction flushes subnormals.
func (v Vec) toBFloat16() Vec {
	const quiet = 0x00400000
	rounded := v.RoundHighHalf()
	return v.IsNaN().Select(v.As(api.U32).Or(quiet), rounded).ShiftRight(16).To(api.U16).As(api.BF16)
}

// RoundHighHalf returns a u32 whose high half is the f32 v as a bf16. A NaN must have no bits in its low half.
func (v Vec) RoundHighHalf() Vec {
	bits := v.As(api.U32)
	return bits.Add(bits.ShiftRight(16).And(1)).Add(0x7fff)
}
