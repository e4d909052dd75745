package kernels

import (
	"fmt"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

func init() {
	// The name sorts after "product", whose entry of the table this adds to.
	Families["product_window"] = func(s *Family) {
		for t := range wideFloats.All() {
			for rows := 1; rows <= floatStripRows; rows++ {
				kernel := s.add(fmt.Sprint("windows", rows), t, signature("s *api.WindowStrip"), func(f *vec.Func) {
					windowStrip{record[api.WindowStrip]{f, t}, rows}.emit(panelRegisters(s.Target))
				})
				kernel.Install = entry("k.Product[%s].Windows = append(k.Product[%[1]s].Windows, $)", t)
			}
		}
	}
}

// windowStrip emits the kernel that [api.WindowStrip] describes.
type windowStrip struct {
	record[api.WindowStrip]
	rows int
}

func (k windowStrip) emit(panel int) {
	f, lanes := k.f, k.f.Lanes(k.t)
	f.IfElse(k.field("N").Is(vec.Equal, panel*lanes), func() { k.tile(span{panel, lanes, nil}) }, func() {
		for registers := 1; registers <= panel; registers++ {
			last := k.field("N").Sub((registers - 1) * lanes)
			f.If(last.Sub(1).And(-lanes).Is(vec.Equal, 0), func() { k.tile(span{registers, lanes, f.Tail(k.t, last)}) })
		}
	})
}

func (k windowStrip) tile(columns span) {
	sums := make([]vec.Vec, k.rows)
	for r := range sums {
		sums[r] = k.f.Const(k.t, 0).Var(columns.registers * columns.lanes)
	}
	// These rows are often far away, and arrive while the sums are made.
	fetch := func(_ int, row vec.Int) { columns.prefetch(k.f, k.t, row) }
	k.ifGiven("Add", func() { k.down("Add", fetch) })
	k.down("C", fetch)
	k.accumulate(sums, columns)
	k.finish(sums, columns)
}

// down visits the start of each row of an operand.
func (k windowStrip) down(name string, visit func(r int, row vec.Int)) {
	stepping(k.field(name), k.stride(name+"Row"), k.rows, visit)
}

func (k windowStrip) load(start vec.Int, columns span) vec.Vec {
	var parts []vec.Vec
	for i := range columns.registers {
		if at := start.At(i * columns.lanes * k.t.Size()); columns.tail != nil && i == columns.registers-1 {
			parts = append(parts, columns.tail.Load(k.t, at))
		} else {
			parts = append(parts, k.f.Load(k.t, columns.lanes, at))
		}
	}
	return vec.Join(parts...)
}

// accumulate counts a run's bytes up to zero, which spares a register for its end.
func (k windowStrip) accumulate(sums []vec.Vec, columns span) {
	f, size := k.f, k.t.Size()
	b, ahead, run := k.field("B"), k.field("Ahead"), f.Int(0)
	f.Loop(func() vec.Cond { return run.Is(vec.Less, k.field("RunCount")) }, func() {
		end := f.LoadInt(k.field("Runs").Index(run, 8)).Add(k.field("K")).Mul(size).Add(k.field("A"))
		ends := make([]vec.Int, k.rows)
		for r := range ends {
			ends[r] = f.LoadInt(k.field("Starts").At(8 * r)).Mul(size).Add(end)
		}
		next, at := k.stride("K").Mul(8).Add(k.field("Next")), f.Int(0).Sub(k.stride("K"))
		bStep, aheadStep := k.field("BBytes"), k.field("AheadStep")
		f.DoWhile(at.Is(vec.Less, 0), func() {
			f.Prefetch(ahead.At(0))
			f.Prefetch(next.Index(at, 8))
			row := k.load(b, columns)
			for r, sum := range sums {
				sum.Set(row.MulAddFrom(ends[r].Index(at, 1), sum))
			}
			b.Advance(bStep)
			ahead.Advance(aheadStep)
			at.Advance(size)
		})
		run.Advance(1)
	})
}

func (k windowStrip) finish(sums []vec.Vec, columns span) {
	k.ifGiven("Bias", func() {
		bias := k.load(k.field("Bias"), columns)
		for _, sum := range sums {
			sum.Set(sum.Add(bias))
		}
	})
	k.ifGiven("Add", func() { k.down("Add", func(r int, row vec.Int) { sums[r].Set(sums[r].Add(k.load(row, columns))) }) })
	k.ifGiven("Rectify", func() {
		for _, sum := range sums {
			for _, part := range sum.Split() {
				part.Set(part.Max(0))
			}
		}
	})
	k.down("C", func(r int, row vec.Int) {
		for i, part := range sums[r].Split() {
			if at := row.At(i * columns.lanes * k.t.Size()); columns.tail != nil && i == columns.registers-1 {
				columns.tail.Store(at, part)
			} else {
				part.Store(at)
			}
		}
	})
}
