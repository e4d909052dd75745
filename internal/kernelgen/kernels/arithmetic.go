package kernels

import (
	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

func init() {
	Families["arithmetic"] = func(s *Family) {
		s.binary("Add", arithmetic, add)
		s.binary("Sub", arithmetic, func(a, b vec.Vec) vec.Vec { return a.Sub(b) })
		s.binary("Mul", arithmetic, func(a, b vec.Vec) vec.Vec { return a.Mul(b) })
		s.binary("Div", wideFloats, func(a, b vec.Vec) vec.Vec { return a.Div(b) })
		s.binary("Maximum", arithmetic, vec.Vec.Maximum)
		s.unary("Neg", arithmetic, vec.Vec.Neg)
		s.unary("Abs", wideFloats|api.Signed, vec.Vec.Abs)
		s.unary("Sqrt", wideFloats, vec.Vec.Sqrt)
		s.unary("Relu", wideFloats|api.Signed, func(x vec.Vec) vec.Vec { return x.Max(0) })
	}
}

func add(a, b vec.Vec) vec.Vec { return a.Add(b) }
