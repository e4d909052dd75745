package kernels

import "github.com/kiln/kiln/internal/kernelgen/vec"

func init() {
	Families["rounding"] = func(s *Family) {
		s.unary("Round", wideFloats, vec.Vec.Round)
		s.unary("Floor", wideFloats, vec.Vec.Floor)
		s.unary("Ceil", wideFloats, vec.Vec.Ceil)
		s.unary("Trunc", wideFloats, vec.Vec.Trunc)
	}
}
