package vec

import "github.com/kiln/kiln/api"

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
//
// It goes between integers, between f32 and another float, from an integer to a
// float that is at least as large, and from a float to an integer of its size.
func (v Vec) To(t api.DType) Vec {
	from, size := v.Type, v.Type.Size()
	switch {
	case from == t:
		return v
	case from == api.BF16 && t == api.F32:
		return v.As(api.U16).To(api.U32).ShiftLeft(16).As(t)
	case from == api.F32 && t == api.BF16:
		return v.toBFloat16()
	case v.isFloat() && t.Kind() == api.KindFloat && t.Size() == 2*size:
		return v.widen(t)
	case v.isFloat() && t.Kind() == api.KindFloat && 2*t.Size() == size:
		return v.narrow(t)
	case v.isFloat() != (t.Kind() == api.KindFloat) && t.Size() == size:
		return v.convert(t)
	case v.isFloat() || t.Kind() == api.KindFloat && t.Size() < size:
		panic("no conversion from " + from.String() + " to " + t.String())
	case t.Size() > size:
		// The wider signed type holds every value, with a sign or without.
		return v.widen(Signed(unsignedOfSize(2 * size))).To(t)
	case t.Size() < size:
		return v.narrow(unsignedOfSize(size / 2)).To(t)
	}
	return v.As(t)
}

func (v Vec) convert(t api.DType) Vec {
	word := Word{Op: Convert, Type: v.Type, To: t}
	if out, ok := try(word, t, v); ok {
		return out
	}
	if t != api.F64 {
		panic(&LackError{word})
	}
	// Each half of the integer becomes the fraction of a float, so only their sum rounds.
	const two52, two84 = 0x433 << 52, 0x453 << 52
	bits, high, excess := v.As(api.U64), Bits(two84), 0x1p84+0x1p52
	if v.Type == api.I64 {
		high, excess = high|1<<31, excess+0x1p63
	}
	return bits.ShiftRight(32).Xor(high).As(t).Sub(excess).Add(bits.And(Bits(1<<32 - 1)).Or(Bits(two52)).As(t))
}

func (v Vec) widen(t api.DType) Vec {
	v = v.loaded()
	out := Vec{f: v.f, Type: t, lanes: v.lanes}
	for i := range v.f.registersFor(t, v.lanes) {
		out.regs = append(out.regs, v.f.lower(Word{Op: Widen, Type: v.Type, To: t, Imm: i % 2}, v.reg(i/2)))
	}
	return out
}

func (v Vec) narrow(t api.DType) Vec {
	v = v.loaded()
	out, regs := Vec{f: v.f, Type: t, lanes: v.lanes}, v.regs
	if v.lanes == 0 {
		regs = append(regs[:1:1], regs[0])
	}
	for i := 0; i < len(regs); i += 2 {
		out.regs = append(out.regs, v.f.lower(Word{Op: Narrow, Type: v.Type, To: t}, regs[i:min(i+2, len(regs))]...))
	}
	return out
}

// toBFloat16 rounds in integers, since AVX512-BF16's instruction flushes subnormals.
func (v Vec) toBFloat16() Vec {
	const quiet = 0x00400000
	bits := v.As(api.U32)
	rounded := bits.Add(bits.ShiftRight(16).And(1)).Add(0x7fff)
	return v.IsNaN().Select(bits.Or(quiet), rounded).ShiftRight(16).To(api.U16).As(api.BF16)
}
