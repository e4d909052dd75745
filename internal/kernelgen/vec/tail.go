package vec

import (
	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/ir"
)

// Tail is the first lanes of a register: at least one, and as many as are known
// only at run time. It moves them by masks where the target can, and otherwise
// in pieces, one for each bit of the count.
type Tail struct {
	count Int
	// lanes is the most that count can be.
	lanes  int
	active Mask
}

// Tail returns the first count lanes of a register of t. It serves smaller types too.
func (f *Func) Tail(t api.DType, count Int) *Tail {
	tail := &Tail{count: count, lanes: f.Lanes(t)}
	tail.active = tail.mask(t)
	return tail
}

func (t *Tail) mask(lane api.DType) Mask {
	signed := Signed(lane)
	return t.count.f.Iota(signed).Lt(t.count.Splat(signed))
}

// Active is true in the tail's lanes.
func (t *Tail) Active(lane api.DType) Mask {
	if t.count.f.Lanes(lane) < t.lanes {
		panic("the tail is for types smaller than " + lane.String())
	}
	if lane.Size() == t.active.bits.Type.Size() {
		return t.active
	}
	return t.mask(lane)
}

// Load reads the tail's elements. The other lanes are zero.
func (t *Tail) Load(lane api.DType, at ir.Addr) Vec {
	f := t.count.f
	if v, ok := try(Word{Op: LoadMasked, Type: lane, At: at}, lane, t.Active(lane).bits); ok {
		return v.First(t.lanes)
	}
	// The smallest piece lies last, and each larger one pushes it up.
	v, start := f.Const(lane, Bits(0)).Var(t.lanes), f.pointerTo(at)
	for piece := 1; piece <= t.lanes; piece *= 2 {
		f.If(t.count.And(piece).Is(NotEqual, 0), func() {
			part := f.Load(lane, piece, start.Index(t.count.And(-2*piece), lane.Size())).First(t.lanes)
			if piece > 1 && piece < t.lanes {
				part = part.Or(v.SlideUp(piece))
			}
			v.Set(part)
		})
	}
	return v
}

// Store writes the tail's lanes of v.
func (t *Tail) Store(at ir.Addr, v Vec) {
	f := t.count.f
	if !f.inPieces && f.emit.StoreMasked(at, v.loaded().regs[0], t.Active(v.Type).bits.regs[0], v.Type) {
		return
	}
	rest, next := v.Var(t.lanes), f.pointerTo(at).Var()
	for piece := t.lanes; piece > 0; piece /= 2 {
		f.If(t.count.And(piece).Is(NotEqual, 0), func() {
			rest.First(piece).Store(next.At(0))
			if piece > 1 && piece < t.lanes {
				rest.Set(rest.Align(rest, piece))
				next.Advance(piece * v.Type.Size())
			}
		})
	}
}

func (f *Func) pointerTo(at ir.Addr) Int {
	pointer := Int{f, at.Base}
	if at.Index != nil {
		pointer = Int{f, at.Index}.Mul(at.Scale).Add(pointer)
	}
	if at.Offset != 0 {
		pointer = pointer.Add(at.Offset)
	}
	return pointer
}
