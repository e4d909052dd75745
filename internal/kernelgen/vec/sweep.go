package vec

import (
	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/ir"
)

// Step is the part of a run of elements that one round of a loop handles.
type Step struct {
	f *Func
	// Index is the first element, and Lanes how many there are, or at most.
	Index Int
	Lanes int
	// tail is nil if all lanes count.
	tail *Tail
}

// Sweep runs body over n elements: first Unroll registers of the type widest at
// a time, then one, and then the tail.
func (f *Func) Sweep(n Int, widest api.DType, body func(s Step)) {
	f.SweepBy(f.Unroll, n, widest, body)
}

// SweepBy is [Func.Sweep] with a given number of registers at a time.
func (f *Func) SweepBy(registers int, n Int, widest api.DType, body func(s Step)) {
	index, one := f.Int(0), f.Lanes(widest)
	whole := func(lanes int) {
		f.While(index.Is(LessOrEqual, n.Sub(lanes)), func() {
			body(Step{f: f, Index: index, Lanes: lanes})
			index.Advance(lanes)
		})
	}
	if registers > 1 {
		whole(registers * one)
	}
	whole(one)
	f.If(index.Is(Less, n), func() {
		body(Step{f: f, Index: index, Lanes: one, tail: f.Tail(widest, n.Sub(index))})
	})
}

// SweepFixed is [Func.Sweep] without a loop, for a power of two of elements that fill whole registers.
func (f *Func) SweepFixed(n int, widest api.DType, body func(s Step)) {
	lanes := min(n, f.Unroll*f.Lanes(widest))
	for index := 0; index < n; index += lanes {
		body(Step{f: f, Index: f.Int(index), Lanes: lanes})
	}
}

// Load reads the step's elements of the array at base. Lanes past the end are zero.
func (s Step) Load(t api.DType, base Int) Vec { return s.LoadAt(t, base.Index(s.Index, t.Size())) }

// LoadAt is Load from the address of the step's first element.
func (s Step) LoadAt(t api.DType, at ir.Addr) Vec {
	if s.tail != nil {
		return s.tail.Load(t, at)
	}
	return s.f.Load(t, s.Lanes, at)
}

// Store writes the step's elements of the array at base.
func (s Step) Store(base Int, v Vec) { s.StoreAt(base.Index(s.Index, v.Type.Size()), v) }

// StoreAt is Store to the address of the step's first element.
func (s Step) StoreAt(at ir.Addr, v Vec) {
	if s.tail != nil {
		s.tail.Store(at, v)
	} else {
		v.First(s.Lanes).Store(at)
	}
}

// Fill returns v with value in the lanes past the end.
func (s Step) Fill(v Vec, value any) Vec {
	if s.tail == nil {
		return v
	}
	return s.tail.Active(v.Type).Select(v, value)
}

// Within returns m with false in the lanes past the end.
func (s Step) Within(m Mask) Mask {
	if s.tail == nil {
		return m
	}
	return m.And(s.tail.Active(m.bits.Type))
}

// Update changes the step's lanes of a variable that has at least as many.
func (s Step) Update(variable Vec, next func(old Vec) Vec) {
	part := variable.First(s.Lanes)
	part.Set(next(part))
}
