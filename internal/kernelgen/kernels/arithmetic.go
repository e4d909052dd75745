package kernels

import (
	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

func init() {
	Families["arithmetic"] = func(s *Family) {
		s.signless("Add", arithmetic, 2, func(x []vec.Vec) vec.Vec { return x[0].Add(x[1]) })
		s.signless("Sub", arithmetic, 2, func(x []vec.Vec) vec.Vec { return x[0].Sub(x[1]) })
		s.signless("Mul", arithmetic, 2, func(x []vec.Vec) vec.Vec { return x[0].Mul(x[1]) })
		s.signless("Neg", arithmetic, 1, func(x []vec.Vec) vec.Vec { return x[0].Neg() })
		s.binary("Div", wideFloats, func(a, b vec.Vec) vec.Vec { return a.Div(b) })
		for t := range api.Halves.All() {
			s.inF32("Add", t, vec.Vec.Add)
			s.inF32("Sub", t, vec.Vec.Sub)
			s.inF32("Mul", t, vec.Vec.Mul)
			s.inF32("Div", t, vec.Vec.Div)
		}
		s.unary("Abs", wideFloats|api.Signed, vec.Vec.Abs)
		for t := range api.Unsigned.All() {
			s.unary("Abs", api.DTypesOf(t), vec.Vec.Abs)
			s.alsoServes("Relu", api.DTypesOf(t))
		}
		s.unary("Sign", arithmetic, signum)
		s.unary("Sqrt", wideFloats, vec.Vec.Sqrt)
		s.unary("Relu", wideFloats|api.Signed, func(x vec.Vec) vec.Vec { return x.Max(0) })
	}
}

func add(a, b vec.Vec) vec.Vec { return a.Add(b) }

// inF32 widens 16-bit floats in registers, for an operation so cheap that a
// pass through the engine's buffers would cost more.
func (s *Family) inF32(op string, t api.DType, compute func(a vec.Vec, b any) vec.Vec) {
	body := mapBodyIn(api.F32, []api.DType{t, t}, func(_ vec.Step, x []vec.Vec) vec.Vec {
		return compute(x[0].To(api.F32), x[1].To(api.F32)).To(t)
	})
	if t == api.BF16 {
		body = mapBody(t, []api.DType{t, t}, func(_ vec.Step, x []vec.Vec) vec.Vec { return inPairs(x[0], x[1], compute) })
	}
	s.add(kernelName(op), t, mapSignature, body, entry("Map[api."+op+"][%s]", t))
}

// inPairs computes the two bf16 of each 32-bit lane where they lie.
// Arithmetic on them gives no NaN that rounding could spoil.
func inPairs(a, b vec.Vec, compute func(a vec.Vec, b any) vec.Vec) vec.Vec {
	const high = vec.Bits(0xffff0000)
	a, b = a.As(api.U32), b.As(api.U32)
	first := compute(a.ShiftLeft(16).As(api.F32), b.ShiftLeft(16).As(api.F32)).RoundHighHalf()
	second := compute(a.And(high).As(api.F32), b.And(high).As(api.F32)).RoundHighHalf()
	return first.ShiftRight(16).Or(second.And(high)).As(api.BF16)
}

func signum(x vec.Vec) vec.Vec {
	switch {
	case api.Unsigned.Has(x.Type):
		return x.Min(1)
	case api.Signed.Has(x.Type):
		return x.Min(1).Max(-1)
	}
	// Max and Min keep a NaN, and take all else to 1.
	unit := x.Abs().Max(1).Min(1).Or(x.And(vec.SignBit(x.Type)))
	return x.Ne(0).Keep(unit)
}
