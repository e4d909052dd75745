package accuracy

import (
	"math"
	"math/big"
	"testing"

	"github.com/kiln/kiln/api"
	"github.com/stretchr/testify/assert"
)

func init() {
	// The vector kernels change their method at 2^18 and 2^30. The last is the f64 nearest to a multiple of π/2.
	angles := []float64{0x1p18, 0x1p30, 355, 52174, 1e22, 5.319372648326541e+255}
	for _, eighths := range []float64{1, 2, 3, 4, 6, 8, 58, 2 * 29327, 2 * 166885, 2 * 204551} {
		angles = append(angles, eighths*math.Pi/4)
	}
	turns := [][2]float64{{-1000, 1000}, {0, 0x1p18}, {0, 0x1p30}}
	axes, ends := []float64{0, math.Pi / 2, math.Pi, -math.Pi / 2}, []float64{-1, 0, 1, math.Inf(1)}
	nearOne := [][2]float64{{0.45, 0.6}, {0.835, 0.845}, {0.999, 1}, {-1, -0.999}}
	functions = append(functions,
		function{op: api.Sin, plain: ofX(math.Sin), precise: ofX(number.sin), edges: angles, ranges: turns, landmarks: axes},
		function{op: api.Cos, plain: ofX(math.Cos), precise: ofX(number.cos), edges: angles, ranges: turns, landmarks: axes},
		function{op: api.Tan, plain: ofX(math.Tan), precise: ofX(number.tan), edges: angles, ranges: turns},
		function{op: api.Asin, plain: ofX(math.Asin), precise: ofX(number.asin), edges: []float64{0.83841634}, ranges: nearOne, landmarks: ends},
		function{op: api.Acos, plain: ofX(math.Acos), precise: ofX(number.acos), ranges: nearOne, landmarks: ends},
		function{op: api.Atan, plain: ofX(math.Atan), precise: ofX(number.atan), landmarks: ends},
		function{op: api.Atan2, plain: math.Atan2, precise: atan2, landmarks: ends},
	)
}

// longPi has enough bits to reduce the largest f64. It comes from Gauss and Legendre's iteration.
var longPi = func() *big.Float {
	a, b, t := long().SetInt64(1), long().Sqrt(long().SetFloat64(0.5)), long().SetFloat64(0.25)
	for i := range 10 {
		mean := long().SetMantExp(long().Add(a, b), -1)
		step := long().Sub(a, mean)
		t.Sub(t, long().SetMantExp(step.Mul(step, step), i))
		a, b = mean, long().Sqrt(b.Mul(a, b))
	}
	return long().Quo(a.Mul(a, a), t)
}()

var pi = number{longPi}.add(0)

func long() *big.Float { return new(big.Float).SetPrec(1300) }

func (x number) sin() number { return x.shiftedSin(0) }
func (x number) cos() number { return x.shiftedSin(0.5) }
func (x number) tan() number { return x.sin().div(x.cos()) }

// shiftedSin is sin(x + shift·π).
func (x number) shiftedSin(shift float64) number {
	halfTurns := long().Add(long().Quo(x.big, longPi), big.NewFloat(shift))
	whole, _ := long().Add(halfTurns, big.NewFloat(math.Copysign(0.5, x.float()))).Int(nil)
	r := pi.mul(number{halfTurns.Sub(halfTurns, long().SetInt(whole))})
	if whole.Bit(0) == 1 {
		r = r.neg()
	}
	square := r.mul(r)
	return series(r, func(term number, k int) number { return term.mul(square).div(-2 * k * (2*k + 1)) })
}

func (x number) asin() number { return atan2(x, x.otherLeg()) }
func (x number) acos() number { return atan2(x.otherLeg(), x) }
func (x number) atan() number { return atan2(x, num(1)) }

func (x number) otherLeg() number { return num(1).sub(x).mul(x.add(1)).sqrt() }

// atan2 halves the angle until the series is short.
func atan2(y, x number) number {
	switch {
	case y.less(0):
		return atan2(y.neg(), x).neg()
	case x.less(0):
		return pi.sub(atan2(y, x.neg()))
	case x.less(y.scale(3)):
		return atan2(y, x.add(hypot(x, y))).scale(1)
	}
	slope := y.div(x)
	return oddPowers(slope, slope.mul(slope).neg())
}

func TestAnglesOfNumbersOutdoFloat64(t *testing.T) {
	const rounded = 0x1.921fb54442d18p1
	assert.InEpsilon(t, math.Pi-rounded, num(rounded).sin().float(), 1e-15)
	assert.InEpsilon(t, math.Pi-rounded, num(1).atan().mul(4).sub(rounded).float(), 1e-15)
}
