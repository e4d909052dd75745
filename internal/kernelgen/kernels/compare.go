package kernels

import (
	"math"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

func init() {
	Families["compare"] = func(s *Family) {
		for t := range (api.Floats | api.Unsigned).All() {
			s.comparison("Eq", t, sameEquality(t), vec.Vec.Eq)
			s.comparison("Ne", t, sameEquality(t), vec.Vec.Ne)
		}
		for t := range (arithmetic | api.Halves).All() {
			s.ordering("Lt", "Gt", t, vec.Vec.Lt)
			s.ordering("Le", "Ge", t, vec.Vec.Le)
		}
		for t := range wideFloats.All() {
			s.predicate("IsNaN", t, vec.Vec.IsNaN)
			s.predicate("IsInf", t, func(x vec.Vec) vec.Mask { return x.Abs().Eq(math.Inf(1)) })
		}
	}
	Families["choice"] = func(s *Family) {
		for t := range arithmetic.All() {
			s.binary("Maximum", api.DTypesOf(t), vec.Vec.Maximum)
			s.alsoServes("Maximum", sameOrder(t)&^api.DTypesOf(t))
			s.binary("Minimum", api.DTypesOf(t), vec.Vec.Minimum)
			s.alsoServes("Minimum", sameOrder(t)&^api.DTypesOf(t))
		}
		s.mapOp("Clamp", arithmetic, 3, func(x []vec.Vec) vec.Vec { return x[0].Maximum(x[1]).Minimum(x[2]) })
		for t := range api.Unsigned.All() {
			body := mapBody(t, []api.DType{api.U8, t, t}, func(_ vec.Step, x []vec.Vec) vec.Vec { return x[0].Eq(0).For(t).Select(x[2], x[1]) })
			s.add("where", t, mapSignature, body, entries("Map[api.Where][%s]", sameSize(t)&^api.Halves)...)
		}
	}
}

// sameEquality is the dtypes whose bits are equal when those of t are.
func sameEquality(t api.DType) api.DTypeSet {
	if api.Floats.Has(t) {
		return api.DTypesOf(t)
	}
	return sameSize(t) &^ api.Floats
}

// sameOrder is the dtypes whose values are values of t, with the same bits.
func sameOrder(t api.DType) api.DTypeSet {
	if t == api.U8 {
		return api.DTypesOf(t, api.Bool)
	}
	return api.DTypesOf(t)
}

func (s *Family) predicate(op string, t api.DType, holds func(x vec.Vec) vec.Mask) {
	body := unaryBody(api.Bool, t, func(x vec.Vec) vec.Vec { return holds(x).Bool() })
	s.add(kernelName(op), t, mapSignature, body, entry("Map[api."+op+"][%s]", t))
}

func (s *Family) comparison(op string, t api.DType, serves api.DTypeSet, holds func(a vec.Vec, b any) vec.Mask) *Kernel {
	wide := t.Compute()
	body := mapBodyIn(wide, []api.DType{t, t}, func(_ vec.Step, x []vec.Vec) vec.Vec { return holds(x[0].To(wide), x[1].To(wide)).Bool() })
	return s.add(kernelName(op), t, mapSignature, body, entries("Map[api."+op+"][%s]", serves)...)
}

// ordering is a comparison whose kernel, with its inputs exchanged, is that of mirror too.
func (s *Family) ordering(op, mirror string, t api.DType, holds func(a vec.Vec, b any) vec.Mask) {
	kernel := s.comparison(op, t, sameOrder(t), holds)
	for _, place := range entries("Map[api."+mirror+"][%s]", sameOrder(t)) {
		kernel.Install += "\nk." + place + " = engine.Swapped($)"
	}
}
