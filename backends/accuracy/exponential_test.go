package accuracy

import (
	"fmt"
	"math"
	"testing"

	"github.com/kiln/kiln/api"
	"github.com/stretchr/testify/require"
)

// expEdges holds, for both formats, where exp and half of it overflow, and where exp turns subnormal and then zero.
var expEdges = []float64{
	88.72284, 89.415985, 87.33655, 103.97208, 709.782712893384, 710.4758600739439, 708.3964185322641, 745.1332191019411,
}

var (
	expRanges = [][2]float64{{-2, 2}, {-20, 20}, {-115, 90}, {-765, 711}}
	logRanges = [][2]float64{{0.7, 1.6}, {1, 1.01}, {0, 4}, {0, 1e4}}
	logEdges  = []float64{0.75, 1.5, 10, 1000, 0x1p-12, 0x1p11, 0x1p-27, 0x1p26, 0x1p28}
)

func init() {
	exponential := func(op api.Op, plain func(float64) float64, precise func(number) number) {
		functions = append(functions, function{
			op: op, plain: ofX(plain), precise: ofX(precise), ranges: expRanges, edges: append([]float64{0.625, 20, 22}, expEdges...),
		})
	}
	exponential(api.Exp, math.Exp, number.exp)
	exponential(api.Expm1, math.Expm1, number.expm1)
	exponential(api.Sinh, math.Sinh, func(x number) number { return x.expm1().sub(x.neg().expm1()).scale(-1) })
	exponential(api.Cosh, math.Cosh, func(x number) number { return x.exp().add(x.neg().exp()).scale(-1) })
	exponential(api.Tanh, math.Tanh, number.tanh)

	logarithm := func(op api.Op, plain func(float64) float64, precise func(number) number) {
		functions = append(functions, function{op: op, plain: ofX(plain), precise: ofX(precise), ranges: logRanges, edges: logEdges})
	}
	ln10 := num(10).log()
	logarithm(api.Log, math.Log, number.log)
	logarithm(api.Log1p, math.Log1p, number.log1p)
	logarithm(api.Log2, math.Log2, func(x number) number { return x.log().div(ln2) })
	logarithm(api.Log10, math.Log10, func(x number) number { return x.log().div(ln10) })
	logarithm(api.Asinh, math.Asinh, func(x number) number {
		square := x.mul(x)
		return square.div(square.add(1).sqrt().add(1)).add(x.abs()).log1p().mul(x.big.Sign())
	})
	logarithm(api.Acosh, math.Acosh, func(x number) number { return x.mul(x).sub(1).sqrt().add(x).log() })
	logarithm(api.Atanh, math.Atanh, func(x number) number { return x.log1p().sub(x.neg().log1p()).scale(-1) })

	functions = append(functions, power)
}

func (x number) tanh() number {
	t := x.scale(1).expm1()
	return t.div(t.add(2))
}

var power = function{
	op: api.Pow,
	plain: func(x, y float64) float64 {
		// The error of math.Pow grows with the exponent.
		rough := math.Pow(x, y)
		if math.Abs(y) > 1e4 && rough != 0 && isFinite(rough) && isFinite(y) {
			return precisePower(num(x), num(y)).float()
		}
		return rough
	},
	precise: precisePower,
	ranges:  [][2]float64{{0.7, 1.6}, {0.7, 1.6}, {-300, 300}, {-2500, 2500}},
	edges:   []float64{3, 1<<24 - 1, 1<<53 - 1},
}

func precisePower(x, y number) number {
	size := x.abs().log().mul(y).exp()
	if x.less(0) && !y.scale(-1).big.IsInt() {
		return size.neg()
	}
	return size
}

func TestFixedPowers(t *testing.T) {
	for _, exponent := range api.FixedExponents {
		t.Run(fmt.Sprint(exponent), func(t *testing.T) {
			checkFixedPower(t, float32(exponent))
			checkFixedPower(t, exponent)
		})
	}
}

// checkFixedPower goes element by element, since a lone exponent is one that repeats.
func checkFixedPower[T float](t *testing.T, exponent T) {
	// These bases have squares and cubes at the ends of the formats' ranges.
	bases, _ := arguments[T](&function{op: api.Sqrt, edges: []float64{0x1p43, 0x1p-47, 0x1p66, 0x1p-66, 0x1p-350, 0x1p520, 0x1p-520}}, *samples/10)
	j := newJudge[T](&power, 1)
	for _, base := range bases {
		require.NoError(t, j.try([]T{base}, []T{exponent}))
	}
	report(t, j)
}

// Users count on results such as 3^4 and log10(1000) being whole.
func TestWholeResultsAreExact(t *testing.T) {
	checkWholeResults[float32](t, 1<<24)
	checkWholeResults[float64](t, 1<<53)
}

func checkWholeResults[T float](t *testing.T, limit T) {
	var bases, exponents, powers []T
	for base := T(2); base < 200; base++ {
		for exponent, power := T(1), base; power < limit; exponent, power = exponent+1, power*base {
			bases, exponents, powers = append(bases, base), append(exponents, exponent), append(powers, power)
		}
	}
	for _, backend := range backends {
		run := func(op api.Op, inputs ...[]T) []T {
			call, got := api.Call{Op: op}, make([]T, len(powers))
			for _, input := range inputs {
				call.In = append(call.In, api.ViewOf(input, len(input)))
			}
			require.NoError(t, call.Plan())
			call.Out[0].Data = api.Bytes(got)
			require.NoError(t, backend.Run(&call))
			return got
		}
		require.Equal(t, powers, run(api.Pow, bases, exponents), backend.Info().Name)
		logs := map[T][]T{2: run(api.Log2, powers), 10: run(api.Log10, powers)}
		for i, base := range bases {
			if got := logs[base]; got != nil {
				require.Equal(t, exponents[i], got[i], "%s: base %v", backend.Info().Name, base)
			}
		}
	}
}
