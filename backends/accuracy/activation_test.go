package accuracy

import (
	"math"

	"github.com/kiln/kiln/api"
)

func init() {
	activation := func(op api.Op, plain func(float64) float64, precise func(number) number) *function {
		functions = append(functions, function{
			op: op, anyZero: true, ranges: append([][2]float64{{-15, 0}, {-40, 0}}, expRanges...), edges: append([]float64{3, 20}, expEdges...),
			// Every activation has a limit at -Inf, or is -Inf there, which 0·Inf would hide.
			plain: func(x, _ float64) float64 {
				if y := plain(x); !math.IsNaN(y) || math.IsNaN(x) {
					return y
				}
				return 0
			},
			precise: ofX(precise),
		})
		return &functions[len(functions)-1]
	}
	sigmoid := func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }
	softplus := func(x float64) float64 { return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))) }

	activation(api.Sigmoid, sigmoid, number.sigmoid)
	activation(api.Silu, func(x float64) float64 { return x * sigmoid(x) }, func(x number) number { return x.mul(x.sigmoid()) })
	activation(api.LogSigmoid, func(x float64) float64 { return -softplus(-x) }, func(x number) number { return x.neg().softplus().neg() })
	activation(api.Softplus, softplus, func(x number) number {
		if num(20).less(x) {
			return x
		}
		return x.softplus()
	})
	activation(api.Mish,
		func(x float64) float64 { return x * math.Tanh(softplus(x)) },
		func(x number) number { return x.mul(x.softplus().tanh()) })
	activation(api.Elu, func(x float64) float64 { return max(x, 0) + math.Expm1(min(x, 0)) }, func(x number) number {
		if x.less(0) {
			return x.expm1()
		}
		return x
	})
	activation(api.HardSwish, func(x float64) float64 { return x * min(max(x+3, 0), 6) / 6 }, func(x number) number {
		if x.abs().less(3) {
			return x.mul(x.add(3)).div(6)
		}
		return x.add(x.abs()).scale(-1)
	})
	activation(api.Gelu,
		func(x float64) float64 { return x * math.Erfc(-x/math.Sqrt2) / 2 },
		func(x number) number { return x.mul(x.normalDistribution()) })

	approximate := activation(api.Gelu,
		func(x float64) float64 { return x * sigmoid(math.Sqrt(8/math.Pi)*(x+0.044715*x*x*x)) },
		func(x number) number {
			return x.mul(x.mul(x).mul(44715).div(1000000).add(1).mul(x).mul(normalPeak.scale(2)).sigmoid())
		})
	approximate.name = "gelu-tanh"
	approximate.attrs = func(a *api.Attrs) { a.SetText(api.AttrApproximate, api.ApproximateTanh) }
}

func (x number) sigmoid() number { return num(1).div(x.neg().exp().add(1)) }

func (x number) softplus() number { return x.abs().neg().exp().log1p().add(x.add(x.abs()).scale(-1)) }

// normalPeak is 1/√(2π).
var normalPeak = num(1).div(num(math.Pi).add(math.Pi - 0x1.921fb54442d18p1).scale(1).sqrt())

// normalDistribution takes a series near 0, and Laplace's continued fraction in the tails.
func (x number) normalDistribution() number {
	size, density := x.abs(), x.mul(x).scale(-1).neg().exp().mul(normalPeak)
	if size.less(7) {
		return series(x, func(term number, k int) number { return term.mul(x).mul(x).div(2*k + 1) }).mul(density).add(0.5)
	}
	fraction := size
	for k := 40; k > 0; k-- {
		fraction = size.add(num(k).div(fraction))
	}
	if x.less(0) {
		return density.div(fraction)
	}
	return num(1).sub(density.div(fraction))
}
