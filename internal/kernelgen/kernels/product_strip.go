package kernels

import (
	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/ir"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

const (
	// floatStripRows by two or four registers is 12 or 24 sums: enough to hide the
	// latency of every multiply-add unit, with room left for the factors.
	floatStripRows = 6
	// integerStripRows leaves room for the products too.
	integerStripRows = 4

	cacheLine = 64
)

// panelRegisters is the registers that a row of a panel fills.
func panelRegisters(target *vec.Target) int { return len(target.Registers[ir.Vector]) / 8 }

// strip emits the kernel that [api.Strip] describes. Its sums stay in registers
// for the whole depth.
type strip struct {
	productKernel
	// registers is the width of a panel.
	registers int
	mulAdd    func(row vec.Vec, factor ir.Addr, sum vec.Vec) vec.Vec
	// column is the tile's first, and panel where B holds it.
	column, panel vec.Int
}

func (s *strip) emit() {
	s.column, s.panel = s.f.Int(0), s.field("B")
	// A low strip takes several panels, for enough sums and enough streams from memory.
	if panels := map[int]int{1: 4, 2: 2, 3: 2}[s.rows]; panels > 0 && s.isFloat() {
		s.wholePanels(panels)
	}
	s.wholePanels(1)
	if wideFloats.Has(s.b) {
		s.restAtOnce()
	} else {
		s.restByRegisters()
	}
}

func (s *strip) isFloat() bool { return api.Floats.Has(s.sum) }

// columnsLeft is worked out afresh, since no general register is free to keep it.
func (s *strip) columnsLeft() vec.Int { return s.field("N").Sub(s.column) }

func (s *strip) wholePanels(panels int) {
	lanes := s.f.Lanes(s.sum)
	s.f.Loop(func() vec.Cond { return s.columnsLeft().Is(vec.GreaterOrEqual, panels*s.registers*lanes) }, func() {
		s.tile(panels, span{s.registers, lanes, nil})
		s.column.Advance(panels * s.registers * lanes)
		s.panel.Advance(s.field("BPanel").Mul(panels * s.b.Size()))
	})
}

// restAtOnce has a tile for each width that a part of a panel can have.
func (s *strip) restAtOnce() {
	f, lanes := s.f, s.f.Lanes(s.sum)
	for registers := 1; registers <= s.registers; registers++ {
		last := s.columnsLeft().Sub((registers - 1) * lanes)
		f.If(last.Sub(1).And(-lanes).Is(vec.Equal, 0), func() { s.tile(1, span{registers, lanes, f.Tail(s.sum, last)}) })
	}
}

// restByRegisters is slower than restAtOnce, and far less code.
func (s *strip) restByRegisters() {
	f, lanes, left := s.f, s.f.Lanes(s.sum), s.columnsLeft()
	f.While(left.Is(vec.GreaterOrEqual, lanes), func() {
		s.tile(1, span{1, lanes, nil})
		s.column.Advance(lanes)
		s.panel.Advance(lanes * s.b.Size())
		left.Advance(-lanes)
	})
	f.If(left.Is(vec.Greater, 0), func() { s.tile(1, span{1, lanes, f.Tail(s.sum, left)}) })
}

// tile computes the given columns of each of the panels.
func (s *strip) tile(panels int, columns span) {
	f := s.f
	sums := make([][]vec.Vec, panels)
	for p := range sums {
		for range s.rows {
			sums[p] = append(sums[p], f.Const(s.sum, 0).Var(columns.registers*columns.lanes))
		}
	}
	plain := func() { s.accumulate(sums, columns, func() {}) }
	// Only a strip that is one of several has time to fetch ahead.
	if s.isFloat() && s.rows > floatStripRows/2 && columns.registers == s.registers && columns.tail == nil {
		s.fetchResults(columns)
		step := s.field("AheadStep")
		f.IfElse(step.Is(vec.Equal, 0), plain, func() { s.accumulate(sums, columns, s.fetcher()) })
	} else {
		plain()
	}
	for p, panel := range sums {
		s.finish(panel, s.column.Add(p*s.registers*columns.lanes), columns)
	}
}

// fetchResults asks for the tile's part of C, which then arrives while the sums are made.
func (s *strip) fetchResults(columns span) {
	row, step := s.field("C").Add(s.column.Mul(s.t.Size())), s.stride("CRow", s.t)
	for range s.rows {
		columns.prefetch(s.f, s.t, row)
		row.Advance(step)
	}
}

// fetcher returns what prefetches, at each step of the depth, up to half a row of a panel.
func (s *strip) fetcher() func() {
	ahead, step := s.field("Ahead").Add(s.panel), s.field("AheadStep")
	return func() {
		for offset := 0; offset < s.registers*s.f.Lanes(s.sum)*s.b.Size()/2; offset += cacheLine {
			s.f.Prefetch(ahead.At(offset))
		}
		ahead.Advance(step)
	}
}

func (s *strip) accumulate(sums [][]vec.Vec, columns span, eachStep func()) {
	// A pointer serves three rows, which spares general registers.
	const perPointer = 3
	aRow := s.stride("ARow", s.t)
	a, twoRows := []vec.Int{s.field("A")}, aRow.Mul(2)
	if s.rows > perPointer {
		a = append(a, a[0].Add(aRow).Add(twoRows))
	}
	var factors []ir.Addr
	for _, pointer := range a {
		factors = append(factors, pointer.At(0), pointer.Index(aRow, 1), pointer.Index(twoRows, 1))
	}
	b := []vec.Int{s.panel.Var()}
	for len(b) < len(sums) {
		b = append(b, b[len(b)-1].Add(s.stride("BPanel", s.b)))
	}
	aStep, bStep := s.stride("AStep", s.t), s.stride("BStep", s.b)
	s.f.Times(s.field("K"), func() {
		eachStep()
		for p, panel := range sums {
			var row []vec.Vec
			for i := range columns.registers {
				row = append(row, s.load(s.b, b[p], columns, i))
			}
			for r, sum := range panel {
				sum.Set(s.step(vec.Join(row...), factors[r], sum))
			}
			b[p].Advance(bStep)
		}
		for _, pointer := range a {
			pointer.Advance(aStep)
		}
	})
}

func (s *strip) step(row vec.Vec, factor ir.Addr, sum vec.Vec) vec.Vec {
	if s.t != s.sum {
		return row.MulAdd(s.f.Broadcast(s.t, factor).As(s.sum), sum)
	}
	return s.mulAdd(row, factor, sum)
}
