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

// divideDown finds the quotient that floor_divide wants, or one more where a/b was rounded
// up to a whole number. There the rest is exact, and elsewhere it is rounded once.
func divideDown(a, b vec.Vec) (whole, rest vec.Vec, rare vec.Mask) {
	whole = a.Div(b).Floor()
	return whole, whole.NegMulAdd(b, a), whole.Abs().Ge(exactQuotients[a.Type]).Or(b.Abs().Eq(math.Inf(1)))
}

// overshot is true where divideDown gave one too many.
func overshot(rest, b vec.Vec) vec.Mask { return rest.Xor(signBits(b)).Lt(0) }

func fmod(x []vec.Vec) (vec.Vec, vec.Mask) {
	divisor := x[1].Abs()
	_, rest, rare := divideDown(x[0].Abs(), divisor)
	return rest.Lt(0).Select(rest.Add(divisor), rest).Or(signBits(x[0])), rare
}

// floatRemainder gives a zero the dividend's sign, as PyTorch does.
func floatRemainder(x []vec.Vec) (vec.Vec, vec.Mask) {
	_, rest, rare := divideDown(x[0], x[1])
	rest = overshot(rest, x[1]).Select(rest.Add(x[1]), rest)
	return rest.Eq(0).Select(signBits(x[0]), rest), rare
}

func floatFloorDivide(x []vec.Vec) (vec.Vec, vec.Mask) {
	whole, rest, rare := divideDown(x[0], x[1])
	return overshot(rest, x[1]).Select(whole.Sub(1), whole), rare
}
