package kernels

import (
	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

var pairSignature = signature(blockPointers, blockCounts, "second unsafe.Pointer")

func init() {
	Families["pairs"] = func(s *Family) {
		add := func(op string, t api.DType, rows, columns func(*vec.Func)) {
			s.add("rows"+op, t, pairSignature, rows, entry("PairRows[api."+op+"][%s]", t))
			s.add("columns"+op, t, pairSignature, columns, entry("PairColumns[api."+op+"][%s]", t))
		}
		for t := range arithmetic.All() {
			high, low := extremeSearch{maximum(t), vec.Vec.Le}, extremeSearch{minimum(t), vec.Vec.Ge}
			add("ArgMax", t, high.rows, high.columns)
			add("ArgMin", t, low.rows, low.columns)
		}
		for t := range wideFloats.All() {
			add("Var", t, deviationsOfRows(t), deviationsOfColumns(t))
			s.add("spread", t, mapSignature, mapBody(t, []api.DType{t, t, t}, func(_ vec.Step, x []vec.Vec) vec.Vec {
				return x[1].Sub(x[0].Mul(x[0].Div(x[2]))).Max(0)
			}), entry("Spread[%s]", t))
		}
	}
}

// secondOf is the address of the second result that goes with the first at dst.
func secondOf(f *vec.Func, dst vec.Int) vec.Int { return dst.Sub(f.Arg("dst")).Add(f.Arg("second")) }

// extremeSearch finds where an extreme first occurs.
type extremeSearch struct {
	fold
	// loses is true where x is a number that does not beat best.
	loses func(x vec.Vec, best any) vec.Mask
}

// rows finds a row's extreme and then, with the row in the nearest cache, its position.
func (e extremeSearch) rows(f *vec.Func) {
	cols, u := f.Arg("cols"), vec.Unsigned(e.t)
	eachRow(f, e.t, func(dst, src vec.Int) {
		found := e.over(f, cols, func(s vec.Step) vec.Vec { return s.Load(e.t, src) })
		found.Store(dst.At(0))
		best, next := found.Spread(), src.Add(f.Arg("srcStride").Mul(e.t.Size()))
		f.Sweep(cols, e.t, func(s vec.Step) {
			prefetchStep(f, e.t, s, next)
			x := s.Load(e.t, src)
			hit := x.Eq(best)
			if api.Floats.Has(e.t) {
				hit = hit.Or(x.IsNaN())
			}
			// Lanes past the end may hit too, but only after one that counts.
			f.If(hit.Any().Is(vec.NotEqual, 0), func() {
				lane := hit.Select(laneNumbers(f, u, s.Lanes), -1).Reduce(vec.Vec.Minimum)
				lane.Add(s.Index.Splat(u)).Store(secondOf(f, dst).At(0))
				s.Index.Set(cols)
			})
		})
	})
}

// laneNumbers counts through the lanes of whole registers.
func laneNumbers(f *vec.Func, t api.DType, lanes int) vec.Vec {
	var parts []vec.Vec
	for first := 0; first < lanes; first += f.Lanes(t) {
		parts = append(parts, f.Table(t, func(lane int) any { return first + lane }).First(f.Lanes(t)))
	}
	return vec.Join(parts...)
}

func (e extremeSearch) columns(f *vec.Func) {
	u := vec.Unsigned(e.t)
	eachPatch(f, e.t, patchRows, func(p patch) {
		best, position, row := p.resume(e.t, e.neutral, "dst"), p.resume(u, 0, "second"), p.first.Var()
		p.down(func(x vec.Vec) {
			stays := e.loses(x, best)
			if api.Floats.Has(e.t) {
				stays = stays.Or(best.IsNaN())
			}
			best.Set(stays.Select(best, x))
			position.Set(stays.Select(position, row.Splat(u)))
			row.Advance(1)
		})
		p.Store(f.Arg("dst"), best)
		p.Store(f.Arg("second"), position)
	})
}

func deviationsOfRows(t api.DType) func(*vec.Func) {
	return func(f *vec.Func) {
		cols, lanes := f.Arg("cols"), f.Unroll*f.Lanes(t)
		eachRow(f, t, func(dst, src vec.Int) {
			centre, sums, squares := f.Broadcast(t, dst.At(0)), f.Const(t, 0).Var(lanes), f.Const(t, 0).Var(lanes)
			f.Sweep(cols, t, func(s vec.Step) {
				deviation := s.Fill(s.Load(t, src).Sub(centre), 0)
				s.Update(sums, func(old vec.Vec) vec.Vec { return old.Add(deviation) })
				s.Update(squares, func(old vec.Vec) vec.Vec { return deviation.MulAdd(deviation, old) })
			})
			sums.Reduce(add).Store(dst.At(0))
			squares.Reduce(add).Store(secondOf(f, dst).At(0))
		})
	}
}

// deviationsOfColumns goes down whole bands, since its sums take the centres' place.
func deviationsOfColumns(t api.DType) func(*vec.Func) {
	return func(f *vec.Func) {
		f.Sweep(f.Arg("cols"), t, func(s vec.Step) {
			centres, sums, squares := s.Load(t, f.Arg("dst")), f.Const(t, 0).Var(s.Lanes), f.Const(t, 0).Var(s.Lanes)
			patch{s, f, t, f.Int(0), f.Arg("rows")}.down(func(x vec.Vec) {
				deviation := x.Sub(centres)
				sums.Set(sums.Add(deviation))
				squares.Set(deviation.MulAdd(deviation, squares))
			})
			s.Store(f.Arg("dst"), sums)
			s.Store(f.Arg("second"), squares)
		})
	}
}
