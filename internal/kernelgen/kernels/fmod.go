package kernels

import (
	"math"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

func init() {
	Families["fmod"] = func(s *Family) {
		s.withRareLanes("Fmod", wideFloats, 2, fmod)
		s.withRareLanes("Remainder", wideFloats, 2, floatRemainder)
		s.withRareLanes("FloorDivide", wideFloats, 2, floatFloorDivide)
	}
}

// exactQuotients bounds the quotients whose whole part the generic kernels also get exactly.
var exactQuotients = map[api.DType]float64{api.F32: 0x1p24, api.F64: 0x1p51}

// divideSizes returns |a| as whole·|b| + rest, exactly, except in the rare lanes.
func divideSizes(a, b vec.Vec) (whole, rest vec.Vec, rare vec.Mask) {
	a, b = a.Abs(), b.Abs()
	whole = a.Div(b).Trunc()
	// The quotient may have been rounded up to a whole number.
	whole = whole.NegMulAdd(b, a).Lt(0).Select(whole.Sub(1), whole)
	return whole, whole.NegMulAdd(b, a), whole.Ge(exactQuotients[a.Type] - 1).Or(b.Eq(math.Inf(1)))
}

// fallsShort is true where rounding a/b down differs from rounding it toward zero.
func fallsShort(a, b, rest vec.Vec) vec.Mask { return hasSignBit(a.Xor(b)).And(rest.Ne(0)) }

func fmod(x []vec.Vec) (vec.Vec, vec.Mask) {
	_, rest, rare := divideSizes(x[0], x[1])
	return rest.Or(signOf(x[0])), rare
}

func floatRemainder(x []vec.Vec) (vec.Vec, vec.Mask) {
	rest, rare := fmod(x)
	return fallsShort(x[0], x[1], rest).Select(rest.Add(x[1]), rest), rare
}

func floatFloorDivide(x []vec.Vec) (vec.Vec, vec.Mask) {
	whole, rest, rare := divideSizes(x[0], x[1])
	return fallsShort(x[0], x[1], rest).Select(whole.Add(1), whole).Or(signOf(x[0].Xor(x[1]))), rare
}
