package kernels

import (
	"math"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

// fitted holds, for each float type, the coefficients of a minimax polynomial from the constant term up.
type fitted map[api.DType][]float64

func (p fitted) at(x vec.Vec) vec.Vec { return x.Polynomial(p[x.Type]...) }

// splitConstant is a constant as an f32 and as an f64, each with what its rounding leaves.
type splitConstant map[api.DType]struct{ high, low float64 }

// signBits is the sign bit of each lane.
func signBits(x vec.Vec) vec.Vec { return x.And(vec.SignBit(x.Type)) }

// orTiny is y, or x where it is so small that a function x + O(x³) rounds to it.
func orTiny(y, x vec.Vec) vec.Vec {
	fraction, _ := vec.FloatFormat(x.Type)
	return x.Abs().Lt(math.Ldexp(1, -fraction/2-1)).Select(x, y)
}

// hasSignBit is true for negative numbers and for -0.
func hasSignBit(x vec.Vec) vec.Mask { return x.As(vec.Signed(x.Type)).Lt(0) }
