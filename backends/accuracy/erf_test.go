package accuracy

import (
	"math"

	"github.com/kiln/kiln/api"
)

func init() {
	functions = append(functions, function{
		op: api.Erf, plain: ofX(math.Erf), precise: ofX(number.erf),
		edges: []float64{4.1, 6}, ranges: [][2]float64{{0.4, 1.5}, {1, 6}}, landmarks: []float64{4.5, 6, math.Inf(-1)},
	})
}

// erf sums a series whose terms have one sign. Beyond ±10 it is ±1 to the full precision.
func (x number) erf() number {
	if !x.abs().less(10) {
		return num(x.big.Sign())
	}
	square := x.mul(x)
	sum := series(x, func(term number, k int) number { return term.mul(square).div(float64(k) + 0.5) })
	return sum.mul(square.neg().exp()).div(pi.sqrt()).scale(1)
}
