package vec

import (
	"fmt"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/ir"
)

// The words that make and use masks. And, Or, Xor and AndNot take masks too.
const (
	Eq  Op = "equal"
	Ne  Op = "not equal"
	Lt  Op = "less"
	Le  Op = "less or equal"
	Not Op = "not"
	// Select takes a mask, the lanes for true, and the lanes for false.
	Select Op = "select"
	// Any gives a general register that is not zero if some lane is true.
	Any Op = "any"
	// WidenMask and NarrowMask are [Widen] and [Narrow] for masks.
	WidenMask  Op = "widen a mask"
	NarrowMask Op = "narrow a mask"
)

// Mask is a truth value for each lane of a Vec, and goes with any type of that
// size. It is in mask registers, or in vectors whose true lanes are all ones.
type Mask struct{ bits Vec }

func (v Vec) compare(op Op, w any, otherwise func() Mask) Mask {
	word := Word{Op: op, Type: v.Type}
	if out, ok := try(word, Unsigned(v.Type), v, v.Like(w)); ok {
		return Mask{out}
	}
	if otherwise == nil {
		panic(&LackError{word})
	}
	return otherwise()
}

// Eq returns v == w. Comparisons treat NaN as Go's do.
func (v Vec) Eq(w any) Mask { return v.compare(Eq, w, nil) }

// Ne returns v != w.
func (v Vec) Ne(w any) Mask { return v.compare(Ne, w, func() Mask { return v.Eq(w).Not() }) }

// Lt returns v < w.
func (v Vec) Lt(w any) Mask {
	return v.compare(Lt, w, func() Mask {
		signed := func(x Vec) Vec { return x.Xor(SignBit(x.Type)).As(Signed(x.Type)) }
		return signed(v).compare(Lt, signed(v.Like(w)), nil)
	})
}

// Le returns v <= w.
func (v Vec) Le(w any) Mask { return v.compare(Le, w, func() Mask { return v.Gt(w).Not() }) }

// Gt returns v > w.
func (v Vec) Gt(w any) Mask { return v.Like(w).Lt(v) }

// Ge returns v >= w.
func (v Vec) Ge(w any) Mask { return v.Like(w).Le(v) }

// IsNaN returns v != v.
func (v Vec) IsNaN() Mask { return v.Ne(v) }

// And returns m && other.
func (m Mask) And(other Mask) Mask { return Mask{m.bits.And(other.bits)} }

// Or returns m || other.
func (m Mask) Or(other Mask) Mask { return Mask{m.bits.Or(other.bits)} }

// Xor returns m != other.
func (m Mask) Xor(other Mask) Mask { return Mask{m.bits.Xor(other.bits)} }

// AndNot returns m && !other.
func (m Mask) AndNot(other Mask) Mask { return Mask{m.bits.AndNot(other.bits)} }

// Not returns !m.
func (m Mask) Not() Mask {
	return Mask{m.bits.applyOr(func() Vec { return m.bits.Xor(-1) }, Not)}
}

// Select returns yes where m is true and no elsewhere.
func (m Mask) Select(yes Vec, no any) Vec {
	if yes.Type.Size() != m.bits.Type.Size() {
		panic(fmt.Sprintf("a mask of %v selects %v", m.bits.Type, yes.Type))
	}
	return must(Word{Op: Select, Type: yes.Type}, yes.Type, m.bits, yes, yes.Like(no))
}

// For returns the same truth values, for lanes of t's size.
func (m Mask) For(t api.DType) Mask {
	switch size := m.bits.Type.Size(); {
	case t.Size() > size:
		return Mask{m.bits.widenBy(WidenMask, unsignedOfSize(2*size))}.For(t)
	case t.Size() < size:
		return Mask{m.bits.narrowBy(NarrowMask, unsignedOfSize(size/2))}.For(t)
	}
	return m
}

// Bool returns the mask as bytes that are 1 or 0.
func (m Mask) Bool() Vec { return m.For(api.U8).Keep(m.bits.f.Const(api.U8, 1)) }

// Keep returns v where m is true and 0 elsewhere.
func (m Mask) Keep(v Vec) Vec {
	if m.bits.regs[0].Class == ir.Mask {
		return m.Select(v, Bits(0))
	}
	return v.And(m.bits.As(v.Type))
}

// Any returns a number that is not zero if some lane is true.
func (m Mask) Any() Int {
	f, t := m.bits.f, m.bits.Type
	if lanes := m.bits.lanes; lanes > 0 && lanes < f.Lanes(t) {
		m = m.And(Mask{f.Iota(Signed(t)).Lt(lanes).bits.First(lanes)})
	}
	parts := m.bits.Split()
	for _, part := range parts[1:] {
		parts[0] = parts[0].Or(part)
	}
	return Int{f, f.lower(Word{Op: Any, Type: t}, parts[0].regs[0])}
}

// Iota returns a register whose lanes are 0, 1, 2 and so on.
func (f *Func) Iota(t api.DType) Vec { return f.Table(t, func(lane int) any { return lane }) }
