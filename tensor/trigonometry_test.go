package tensor_test

import (
	"math"

	"github.com/kiln/kiln/tensor"
)

func init() {
	methodChecks = append(methodChecks, func(s *tensor.Scope, check checker) {
		x, one := s.Full(tensor.F32, 0.25, 1), []int{1}
		check(x.Tan(), one, math.Tan(0.25))
		check(x.Asin(), one, math.Asin(0.25))
		check(x.Acos(), one, math.Acos(0.25))
		check(x.Atan(), one, math.Atan(0.25))
		check(x.Atan2(vector(-2)), one, math.Atan2(0.25, -2))
		check(x.Hypot(vector(-2)), one, math.Hypot(0.25, -2))
		check(x.Erf(), one, math.Erf(0.25))
		check(x.Rsqrt(), one, 2)
		check(x.Reciprocal(), one, 4)

		halves, three := s.Use(vector(-1.5, 1.5, 2.5)), []int{3}
		check(halves.Round(), three, -2, 2, 2)
		check(halves.Floor(), three, -2, 1, 2)
		check(halves.Ceil(), three, -1, 2, 3)
		check(halves.Trunc(), three, -1, 1, 2)
	})
}
