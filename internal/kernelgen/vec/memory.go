package vec

import (
	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/ir"
)

// The words that read Word.At.
const (
	// Broadcast loads one element into every lane.
	Broadcast Op = "broadcast"
	// LoadMasked loads the lanes that a mask holds, and clears the rest.
	LoadMasked Op = "masked load"
	// InsertPiece replaces piece Imm of a register.
	InsertPiece Op = "insert piece"
	// MulAddLane is MulAdd by lane 0 of the second register. A target that has it
	// need not broadcast a factor.
	MulAddLane Op = "multiply-add by lane"
)

func (f *Func) uniform(t api.DType, reg *ir.Reg) Vec { return Vec{f: f, Type: t, regs: []*ir.Reg{reg}} }

// Load reads consecutive elements: whole registers of them, or a power of two.
func (f *Func) Load(t api.DType, lanes int, at ir.Addr) Vec {
	v, width := Vec{f: f, Type: t, lanes: lanes}, f.target.Width
	count := f.registersFor(t, lanes)
	if count > 1 {
		at = f.emit.Settle(at)
	}
	for i := range count {
		v.regs = append(v.regs, f.emit.Load(at.Plus(i*width), min(width, lanes*t.Size())))
	}
	return v
}

// Store writes v's lanes.
func (v Vec) Store(at ir.Addr) {
	if v.lanes == 0 {
		panic("a uniform Vec has no length to store")
	}
	width := v.f.target.Width
	if len(v.regs) > 1 {
		at = v.f.emit.Settle(at)
	}
	for i, reg := range v.regs {
		v.f.emit.Store(at.Plus(i*width), reg, min(width, v.lanes*v.Type.Size()))
	}
}

// Broadcast returns a uniform Vec of one element.
func (f *Func) Broadcast(t api.DType, at ir.Addr) Vec {
	return f.uniform(t, f.lower(Word{Op: Broadcast, Type: t, At: at}))
}

// WithPiece returns the register v with one of its pieces read from memory.
func (v Vec) WithPiece(piece int, at ir.Addr) Vec {
	return must(Word{Op: InsertPiece, Type: v.Type, Imm: piece, At: at}, v.Type, v.First(v.f.Lanes(v.Type)))
}

// MulAddFrom returns v * (the element at factor) + addend.
func (v Vec) MulAddFrom(factor ir.Addr, addend Vec) Vec {
	f := v.f
	lane := f.uniform(v.Type, f.emit.Load(factor, v.Type.Size()))
	if out, ok := try(Word{Op: MulAddLane, Type: v.Type}, v.Type, v, lane, addend); ok {
		return out
	}
	return v.MulAdd(f.Broadcast(v.Type, factor), addend)
}

// Prefetch asks for a cache line. The address need not be valid.
func (f *Func) Prefetch(at ir.Addr) { f.emit.Prefetch(at) }
