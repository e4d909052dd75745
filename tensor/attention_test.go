package tensor_test

import "github.com/kiln/kiln/tensor"

func init() {
	methodChecks = append(methodChecks, func(s *tensor.Scope, check checker) {
		x, cos, sin := s.Use(vector(1, 2, 3, 4)), vector(0, 1), vector(1, 0)
		check(x.Rope(cos, sin), []int{4}, -3, 2, 1, 4)
		check(x.RopeInterleaved(cos, sin), []int{4}, -2, 1, 3, 4)
	})
}
