package kernels

import (
	"math"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

// The logarithms are within 2 ULP. Each writes x as (1 + f)·2^k, and takes
// log(1 + f) from the odd series of 2·atanh s, where s = f / (2 + f).
func init() {
	Families["log"] = func(s *Family) {
		s.unary("Log", wideFloats, log)
		s.unary("Log1p", wideFloats, log1p)
		s.unary("Log2", wideFloats, func(x vec.Vec) vec.Vec {
			mantissa, k := x.Decompose()
			return k.Add(scaledLog(mantissa, log2E))
		})
		s.unary("Log10", wideFloats, func(x vec.Vec) vec.Vec {
			mantissa, k := x.Decompose()
			return k.MulAdd(log10Of2[x.Type].high, k.MulAdd(log10Of2[x.Type].low, scaledLog(mantissa, log10E)))
		})
	}
}

var (
	log2E = splitConstant{
		api.F32: {0x1.715476p0, math.Log2E - 0x1.715476p0},
		api.F64: {0x1.71547652b82fep0, math.Log2E - 0x1.71547652b82fep0},
	}
	log10E = splitConstant{
		api.F32: {0x1.bcb7b2p-2, math.Log10E - 0x1.bcb7b2p-2},
		api.F64: {0x1.bcb7b1526e50ep-2, math.Log10E - 0x1.bcb7b1526e50ep-2},
	}
	// log10Of2 is rounded down, so that both parts make an infinite exponent's product of one sign.
	log10Of2 = splitConstant{
		api.F32: {0x1.344134p-2, math.Ln2/math.Ln10 - 0x1.344134p-2},
		api.F64: {0x1.34413509f79fep-2, math.Ln2/math.Ln10 - 0x1.34413509f79fep-2},
	}
)

// atanhTail is 2·(atanh(s) - s) / s³ as a function of s², for |s| <= 1/5. Its
// error, relative to atanh s, is 2.8e-9 for f32 and 1.5e-17 for f64.
var atanhTail = fitted{
	api.F32: {0.6666695, 0.39957723, 0.30362266},
	api.F64: {
		0.6666666666667271, 0.3999999999616064, 0.2857142939542438, 0.22222138493158494,
		0.18186356343134794, 0.15250184086783186, 0.1536822036870265,
	},
}

// logShortfall returns two factors of f - log(1 + f). That is a fraction of f, so their errors count for little.
func logShortfall(f vec.Vec, tail fitted) (s, rest vec.Vec) {
	s = f.Div(f.Add(2))
	square := s.Mul(s)
	return s, square.NegMulAdd(tail.at(square), f)
}

func log(x vec.Vec) vec.Vec {
	mantissa, k := x.Decompose()
	return logOfParts(mantissa, k, k.Mul(ln2[x.Type].low))
}

// logOfParts is log(mantissa) + k·ln2.high + low.
func logOfParts(mantissa, k, low vec.Vec) vec.Vec {
	f := mantissa.Sub(1)
	s, rest := logShortfall(f, atanhTail)
	return k.MulAdd(ln2[f.Type].high, f).Add(s.NegMulAdd(rest, low))
}

// scaledLog is log(mantissa)·factor.
func scaledLog(mantissa vec.Vec, factor splitConstant) vec.Vec {
	f, c := mantissa.Sub(1), factor[mantissa.Type]
	s, rest := logShortfall(f, atanhTail)
	return f.MulAdd(c.high, s.Mul(rest).NegMulAdd(c.high, f.Mul(c.low)))
}

// correctedLog is log(x·(1 + relative)·2^doublings), for a tiny relative. That is
// ignored where it is NaN, as it is apt to be beside an x of zero or infinity.
func correctedLog(x, relative vec.Vec, doublings ...vec.Vec) vec.Vec {
	relative = relative.Eq(relative).Select(relative, 0)
	mantissa, k := x.Decompose()
	for _, count := range doublings {
		k = k.Add(count)
	}
	return logOfParts(mantissa, k, k.MulAdd(ln2[x.Type].low, relative))
}

// log1p corrects log(1 + x) for the rounding of the sum.
func log1p(x vec.Vec) vec.Vec {
	sum := x.Add(1)
	return correctedLog(sum, x.Sub(sum.Sub(1)).Div(sum)).Or(signBits(x))
}
