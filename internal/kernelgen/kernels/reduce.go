package kernels

import (
	"math"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

func init() {
	Families["reduce"] = func(s *Family) {
		for _, r := range folds() {
			s.add("rows"+r.op, r.t, blockSignature, r.rows, r.entries("ReduceRows")...)
			s.add("columns"+r.op, r.t, blockSignature, r.columns, r.entries("ReduceColumns")...)
		}
	}
}

// folds lists the reductions. The engine widens the terms of smaller integers' sums and products.
func folds() (all []namedFold) {
	for t := range (wideFloats | api.DTypesOf(api.U64)).All() {
		all = append(all, namedFold{sum(t), "Sum"}, namedFold{fold{t, 1, func(a, b vec.Vec) vec.Vec { return a.Mul(b) }}, "Prod"})
	}
	for t := range arithmetic.All() {
		all = append(all, namedFold{maximum(t), "Amax"}, namedFold{minimum(t), "Amin"})
	}
	return all
}

// namedFold is a fold with the name of its operation's constant.
type namedFold struct {
	fold
	op string
}

// entries lists the places in a table that the fold's kernel serves.
func (r namedFold) entries(table string) []string {
	served := api.DTypesOf(r.t)
	if r.t == api.U8 {
		served |= api.DTypesOf(api.Bool)
	} else if r.t == api.U64 && (r.op == "Sum" || r.op == "Prod") {
		served |= api.DTypesOf(api.I64)
	}
	return entries(table+"[api."+r.op+"][%s]", served)
}

// fold is a reduction of one dtype.
type fold struct {
	t       api.DType
	neutral any
	combine func(a, b vec.Vec) vec.Vec
}

func sum(t api.DType) fold { return fold{t, 0, add} }

func maximum(t api.DType) fold { return fold{t, lowest(t), vec.Vec.Maximum} }

func minimum(t api.DType) fold { return fold{t, highest(t), vec.Vec.Minimum} }

func highest(t api.DType) any {
	switch {
	case api.Floats.Has(t):
		return math.Inf(1)
	case api.Signed.Has(t):
		return vec.SignBit(t) - 1
	}
	return -1
}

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

func (r fold) rows(f *vec.Func) {
	cols := f.Arg("cols")
	eachRow(f, r.t, func(dst, src vec.Int) {
		r.over(f, cols, func(s vec.Step) vec.Vec { return s.Load(r.t, src) }).Store(dst.At(0))
	})
}

func (r fold) columns(f *vec.Func) {
	eachPatch(f, r.t, patchRows, func(p patch) {
		total := p.resume(r.t, r.neutral, "dst")
		p.down(func(x vec.Vec) { total.Set(r.combine(total, x)) })
		p.Store(f.Arg("dst"), total)
	})
}
