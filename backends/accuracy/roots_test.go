package accuracy

import (
	"math"

	"github.com/kiln/kiln/api"
)

func init() {
	functions = append(functions,
		function{op: api.Sqrt, plain: ofX(math.Sqrt), precise: ofX(number.sqrt)},
		function{op: api.Reciprocal, plain: func(x, _ float64) float64 { return 1 / x }},
		function{
			op:      api.Rsqrt,
			plain:   func(x, _ float64) float64 { return 1 / math.Sqrt(x) },
			precise: func(x, _ number) number { return num(1).div(x.sqrt()) },
		},
		function{op: api.Hypot, plain: math.Hypot, precise: hypot, edges: []float64{0x1p64, 0x1p-75, 0x1p512, 0x1p-540}},
	)
}

func hypot(x, y number) number { return x.mul(x).add(y.mul(y)).sqrt() }
