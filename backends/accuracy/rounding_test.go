package accuracy

import (
	"math"

	"github.com/kiln/kiln/api"
)

func init() {
	ties := []float64{1.5, 2.5, 0x1p23 - 0.5, 0x1p23, 0x1p31, 0x1p52 - 0.5, 0x1p52, 0x1p63}
	quotients := []float64{0.1, 3, 0x1p24, 0x1p51}
	wide := [][2]float64{{-1e8, 1e8}, {-1e16, 1e16}}
	functions = append(functions,
		function{op: api.Round, plain: ofX(math.RoundToEven), edges: ties},
		function{op: api.Floor, plain: ofX(math.Floor), edges: ties},
		function{op: api.Ceil, plain: ofX(math.Ceil), edges: ties},
		function{op: api.Trunc, plain: ofX(math.Trunc), edges: ties},
		function{op: api.Fmod, plain: math.Mod, edges: quotients, ranges: wide},
		function{op: api.Remainder, plain: remainder, edges: quotients, ranges: wide},
		function{op: api.FloorDivide, plain: floorDivide, edges: quotients, ranges: wide},
	)
}

func remainder(x, y float64) float64 {
	rest := math.Mod(x, y)
	if rest != 0 && math.Signbit(x) != math.Signbit(y) {
		return rest + y
	}
	return rest
}

// floorDivide is how PyTorch defines it, which is exact for quotients below 2^51.
func floorDivide(x, y float64) float64 {
	rest := math.Mod(x, y)
	quotient := (x - rest) / y
	if rest != 0 && math.Signbit(x) != math.Signbit(y) {
		quotient--
	}
	switch {
	case y == 0:
		return x / y
	case quotient == 0:
		return math.Copysign(0, x/y)
	case quotient-math.Floor(quotient) > 0.5:
		return math.Ceil(quotient)
	}
	return math.Floor(quotient)
}
