package kernels

import (
	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

func init() {
	Families["erf"] = func(s *Family) {
		s.longChains()
		s.unary("Erf", wideFloats, erf)
	}
}

// erfFormats holds two minimax fits for each float type. Neither errs by more than 0.21 ULP of erf.
var erfFormats = map[api.DType]struct {
	// From flat on, the result rounds to 1.
	flat float64
	// near fits erf(x)/x - 1 in x², for x <= 1.
	near []float64
	// far fits the fourth root of 1 - erf(x) in x - 1, from 1 to flat.
	far []float64
}{
	api.F32: {4.1, []float64{
		0.12837917, -0.37612626, 0.11283579, -0.026853347, 0.005187162, -0.00079978525, 7.8068966e-5,
	}, []float64{
		0.6297695, -0.41548547, 0.00432528, 0.05080367, -0.003711607, -0.0055162003, 0.001345987, 1.5192537e-5,
		-2.4044652e-5,
	}},
	api.F64: {6, []float64{
		0.12837916709551256, -0.37612638903183343, 0.11283791670936892, -0.02686617064193801, 0.005223977596453284,
		-0.0008548325465813449, 0.00012055279745720276, -1.4924447702808767e-5, 1.6443885052465889e-6,
		-1.6181615847996951e-7, 1.3604943470309748e-8, -7.583117271522101e-10,
	}, []float64{
		0.6297695139034098, -0.4154853221616408, 0.004315721727273373, 0.05089054941548543, -0.004030979381841254,
		-0.0049308304754821335, 0.0007767979575635349, 0.0002961071170496328, -7.33863615248507e-5, -9.526773299734143e-6,
		3.653537612032798e-6, 2.3993300480985286e-7, -1.226636489745756e-7, -1.6100033584624244e-8, 5.801587057740242e-9,
		1.2261791045207304e-9, -7.225236996908695e-10, 1.3650194736971772e-10, -1.3544263295644206e-11,
		7.084698068277693e-13, -1.5254400062731643e-14,
	}},
}

// erf is within 2 ULP. The fourth root of its tail falls gently enough for one
// polynomial, so two multiplications take the place of an exponential.
func erf(x vec.Vec) vec.Vec {
	format := erfFormats[x.Type]
	size := x.Abs().Min(format.flat)
	near := size.MulAdd(size.Mul(size).Polynomial(format.near...), size)
	root := size.Sub(1).Polynomial(format.far...)
	root = root.Mul(root)
	return size.Lt(1).Select(near, root.NegMulAdd(root, 1)).Or(signBits(x))
}
