package kernels

import (
	"math"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

func init() {
	Families["reduce"] = func(s *Family) {
		// The engine widens the terms of smaller integers' sums.
		for t := range (wideFloats | api.DTypesOf(api.I64, api.U64)).All() {
			s.reduction("Sum", t, sum(t))
		}
		for t := range arithmetic.All() {
			s.reduction("Amax", t, fold{t, lowest(t), vec.Vec.Maximum})
		}
	}
}

// fold is a reduction of one dtype.
type fold struct {
	t       api.DType
	neutral any
	combine func(a, b vec.Vec) vec.Vec
}

func sum(t api.DType) fold { return fold{t, 0, add} }

func lowest(t api.DType) any {
	switch {
	case api.Floats.Has(t):
		return math.Inf(-1)
	case api.Signed.Has(t):
		return vec.SignBit(t)
	}
	return 0
}

// over combines the terms of a run of n elements into one lane.
func (r fold) over(f *vec.Func, n vec.Int, term func(s vec.Step) vec.Vec) vec.Vec {
	total := f.Const(r.t, r.neutral).Var(f.Unroll * f.Lanes(r.t))
	f.Sweep(n, r.t, func(s vec.Step) {
		x := s.Fill(term(s), r.neutral)
		s.Update(total, func(old vec.Vec) vec.Vec { return r.combine(old, x) })
	})
	return total.Reduce(r.combine)
}

func (s *Family) reduction(op string, t api.DType, r fold) {
	s.add("rows"+op, t, blockSignature, r.rows, entry("ReduceRows[api."+op+"][%s]", t))
	s.add("columns"+op, t, blockSignature, r.columns, entry("ReduceColumns[api."+op+"][%s]", t))
}

func (r fold) rows(f *vec.Func) {
	cols := f.Arg("cols")
	eachRow(f, r.t, func(dst, src vec.Int) {
		r.over(f, cols, func(s vec.Step) vec.Vec { return s.Load(r.t, src) }).Store(dst.At(0))
	})
}

func (r fold) columns(f *vec.Func) {
	eachColumnStep(f, r.t, func(s vec.Step, down func(func(dst, src vec.Int))) {
		total := f.Const(r.t, r.neutral).Var(s.Lanes)
		down(func(_, src vec.Int) { total.Set(r.combine(total, s.LoadAt(r.t, src.At(0)))) })
		s.Store(f.Arg("dst"), total)
	})
}
