package kernels

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/ir"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

// stripRows by two or four registers is 12 or 24 sums: enough to hide the
// latency of every multiply-add unit, with room left for the factors.
const stripRows = 6

func init() {
	Families["product"] = func(s *Family) {
		registers := len(s.Target.Registers[ir.Vector]) / 8
		for t := range wideFloats.All() {
			product := entry("k.Product[%s]", t)
			for rows := 1; rows <= stripRows; rows++ {
				kernel := s.add(fmt.Sprintf("strip%d", rows), t, signature("s *api.Strip"), func(f *vec.Func) {
					(&strip{f: f, t: t, rows: rows, registers: registers}).emit()
				})
				if rows == 1 {
					kernel.Install = fmt.Sprintf("%s = api.ProductKernels{Panel: %d}\n", product, registers*s.Target.Width/t.Size())
				}
				kernel.Install += fmt.Sprintf("%s.Strips = append(%[1]s.Strips, $)", product)
			}
		}
	}
}

// strip emits the kernel that [api.Strip] describes. Its sums stay in registers
// for the whole depth, one panel at a time.
type strip struct {
	f *vec.Func
	t api.DType
	// rows by registers is the tile of sums.
	rows, registers int
	// column is the tile's first, and panel where B holds it.
	column, panel vec.Int
}

// field loads a field of the argument. All of them take 8 bytes.
func (s *strip) field(name string) vec.Int {
	field, _ := reflect.TypeFor[api.Strip]().FieldByName(name)
	return s.f.LoadInt(s.f.Arg("s").At(8 * field.Index[0]))
}

// stride loads a stride, in bytes.
func (s *strip) stride(name string) vec.Int { return s.field(name).Mul(s.t.Size()) }

func (s *strip) emit() {
	f, lanes := s.f, s.f.Lanes(s.t)
	s.column, s.panel = f.Int(0), s.field("B")
	left := s.field("N")
	f.While(left.Is(vec.GreaterOrEqual, s.registers*lanes), func() {
		s.tile(s.registers, nil)
		s.column.Advance(s.registers * lanes)
		s.panel.Advance(s.stride("BPanel"))
		left.Set(s.field("N").Sub(s.column))
	})
	for registers := 1; registers <= s.registers; registers++ {
		// Worked out afresh, since no general register is free to keep it.
		last := s.field("N").Sub(s.column).Sub((registers - 1) * lanes)
		f.If(last.Sub(1).And(-lanes).Is(vec.Equal, 0), func() { s.tile(registers, f.Tail(s.t, last)) })
	}
}

// tile computes the given registers' worth of columns. If tail is not nil, it is the last of them.
func (s *strip) tile(registers int, tail *vec.Tail) {
	f := s.f
	sums := make([]vec.Vec, s.rows)
	for r := range sums {
		sums[r] = f.Const(s.t, 0).Var(registers * f.Lanes(s.t))
	}
	s.accumulate(sums, tail)

	offset := s.column.Mul(s.t.Size())
	addRows := func(pointer string, step func() vec.Int) {
		start := s.field(pointer)
		f.If(start.Is(vec.NotEqual, 0), func() {
			s.eachRow(start.Add(offset), step(), func(r int, row vec.Int) { sums[r].Set(sums[r].Add(s.load(row, registers, tail))) })
		})
	}
	addRows("Bias", func() vec.Int { return f.Int(0) })
	addRows("Add", func() vec.Int { return s.stride("AddRow") })
	s.eachRow(s.field("C").Add(offset), s.stride("CRow"), func(r int, row vec.Int) {
		for i, part := range sums[r].Split() {
			if at := row.At(i * part.Lanes() * s.t.Size()); tail != nil && i == registers-1 {
				tail.Store(at, part)
			} else {
				part.Store(at)
			}
		}
	})
}

func (s *strip) eachRow(row, step vec.Int, visit func(r int, row vec.Int)) {
	for r := range s.rows {
		if r > 0 {
			row = row.Add(step)
		}
		visit(r, row)
	}
}

func (s *strip) accumulate(sums []vec.Vec, tail *vec.Tail) {
	a, b := s.field("A"), s.panel.Var()
	factors := slices.Repeat([]ir.Addr{a.At(0)}, s.rows)
	for r := 1; r < s.rows; r++ {
		factors[r] = a.Index(s.field("ARow").Mul(r*s.t.Size()), 1)
	}
	aStep, bStep := s.stride("AStep"), s.stride("BStep")
	s.f.Times(s.field("K"), func() {
		row := s.load(b, len(sums[0].Split()), tail)
		for r, sum := range sums {
			sum.Set(row.MulAddFrom(factors[r], sum))
		}
		a.Advance(aStep)
		b.Advance(bStep)
	})
}

func (s *strip) load(start vec.Int, registers int, tail *vec.Tail) vec.Vec {
	lanes := s.f.Lanes(s.t)
	parts := make([]vec.Vec, registers)
	for i := range parts {
		if at := start.At(i * lanes * s.t.Size()); tail != nil && i == registers-1 {
			parts[i] = tail.Load(s.t, at)
		} else {
			parts[i] = s.f.Load(s.t, lanes, at)
		}
	}
	return vec.Join(parts...)
}
