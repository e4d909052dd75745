package kernels

import (
	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

var scanSignature = signature(blockPointers, blockCounts, "carry lost unsafe.Pointer")

func init() {
	Families["scan"] = func(s *Family) {
		for _, r := range folds() {
			float := api.Floats.Has(r.t)
			sc := scan{r.fold, float && r.op == "Sum"}
			// A product of floats is taken in order, so only its columns go side by side.
			if !float || r.op != "Prod" {
				s.add("scanRows"+r.op, r.t, scanSignature, sc.rows, r.entries("ScanRows")...)
			}
			s.add("scanColumns"+r.op, r.t, scanSignature, sc.columns, r.entries("ScanColumns")...)
		}
	}
}

// scan is a fold that keeps every partial result.
type scan struct {
	fold
	// compensated says that a few terms at a time join what the carry has lost, and then the carry.
	compensated bool
}

// settle moves as much of rest into carry as it can hold, and leaves the remainder in lost.
func settle(carry, lost, rest vec.Vec) {
	total := carry.Add(rest)
	remainder := rest.Sub(total.Sub(carry))
	// A sum that is not finite loses nothing.
	lost.Set(remainder.Sub(remainder).IsNaN().Select(remainder.Like(0), remainder))
	carry.Set(total)
}

// within scans the lanes of x, in as many steps as their count has bits. It returns their total too.
func (sc scan) within(x vec.Vec) (running, total vec.Vec) {
	lanes := x.Func().Lanes(sc.t)
	for shift := 1; shift < lanes; shift *= 2 {
		x = sc.combine(x, x.Like(sc.neutral).Align(x, lanes-shift))
	}
	parts := x.Split()
	for i, part := range parts {
		last := part.Align(part, lanes-1).Spread()
		if i > 0 {
			parts[i], last = sc.combine(part, total), sc.combine(last, total)
		}
		total = last
	}
	return vec.Join(parts...), total
}

func (sc scan) rows(f *vec.Func) {
	cols, offset, lanes := f.Arg("cols"), f.Int(0), f.Lanes(sc.t)
	state := func(name string) vec.Int { return f.Arg(name).Add(offset) }
	eachRow(f, sc.t, func(dst, src vec.Int) {
		carry := f.Broadcast(sc.t, state("carry").At(0)).Var(lanes)
		var lost vec.Vec
		if sc.compensated {
			lost = f.Broadcast(sc.t, state("lost").At(0)).Var(lanes)
		}
		f.Sweep(cols, sc.t, func(s vec.Step) {
			running, total := sc.within(s.Fill(s.Load(sc.t, src), sc.neutral))
			parts := running.Split()
			for i := range parts {
				if sc.compensated {
					parts[i] = parts[i].Add(lost)
				}
				parts[i] = sc.combine(parts[i], carry)
			}
			s.Store(dst, vec.Join(parts...))
			if sc.compensated {
				settle(carry, lost, lost.Add(total))
			} else {
				carry.Set(sc.combine(carry, total))
			}
		})
		carry.First(1).Store(state("carry").At(0))
		if sc.compensated {
			lost.First(1).Store(state("lost").At(0))
		}
		offset.Advance(sc.t.Size())
	})
}

func (sc scan) columns(f *vec.Func) {
	// Each row is written too, and with the wrong stride all of them share one set of the cache.
	eachPatch(f, sc.t, patchRows/4, func(p patch) {
		carry := p.Load(sc.t, f.Arg("carry")).Var(p.Lanes)
		running := carry
		if sc.compensated {
			running = p.Load(sc.t, f.Arg("lost")).Var(p.Lanes)
		}
		dst, step := p.corner("dst")
		p.down(func(x vec.Vec) {
			running.Set(sc.combine(running, x))
			if sc.compensated {
				p.StoreAt(dst.At(0), carry.Add(running))
			} else {
				p.StoreAt(dst.At(0), running)
			}
			dst.Advance(step)
		})
		if sc.compensated {
			settle(carry, running, running)
			p.Store(f.Arg("lost"), running)
		}
		p.Store(f.Arg("carry"), carry)
	})
}
