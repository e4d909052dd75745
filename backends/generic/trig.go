package generic

import (
	"math"
	"math/bits"

	"github.com/kiln/kiln/api"
)

func init() {
	addFunction(api.Sin, shortSin, sine)
	addFunction(api.Cos, shortCos, cosine)
	addFunction(api.Tan, shortTan, tangent)
}

// The math package reduces angles with too few bits of π, and loses digits near the zeros of the sine.

func sine(x float64) float64 { return math.Copysign(1, x) * shiftedSine(math.Abs(x), 0) }

func cosine(x float64) float64 { return shiftedSine(math.Abs(x), 1) }

// sineSeries is Taylor's coefficients after the first, of sin(r)/r and of cos r, in powers of r².
var sineSeries = func() (series [2][8]float64) {
	term := 1.0
	for i := range series[0] {
		term /= -float64(2*i + 2)
		series[1][i] = term
		term /= float64(2*i + 3)
		series[0][i] = term
	}
	return series
}()

// shiftedSine is sin(x + quarters·π/2), for an x that is not negative.
func shiftedSine(x float64, quarters int) float64 {
	whole, r, low := reduceAngle(x)
	quarters += whole
	isCosine, c, z := quarters&1 != 0, &sineSeries[quarters&1], r*r
	lead, slope := pick(isCosine, 1, r), pick(isCosine, -r, 1-0.5*z)
	tail := c[1] + z*c[2] + z*z*(c[3]+z*c[4]+z*z*(c[5]+z*c[6]+z*z*c[7]))
	return (lead + (lead*z*(c[0]+z*tail) + low*slope)) * float64(1-quarters&2)
}

// tangent uses Lambert's continued fraction, tan r = r/(1 - w) with w = r²/(3 - r²/(5 - ...)).
// Both the tangent and its reciprocal come out as an exact term plus a small one.
func tangent(x float64) float64 {
	if x == 0 {
		return x
	}
	quarters, r, low := reduceAngle(math.Abs(x))
	var w, wOverR float64
	for odd := 19.0; odd > 1; odd -= 2 {
		wOverR = r / (odd - w)
		w = r * wOverR
	}
	sign := math.Copysign(1, x)
	if quarters&1 == 0 {
		rough := r / (1 - w)
		return sign * (r + (rough*w + low*(1+rough*rough)))
	}
	inverse := 1 / r
	rough := inverse - wOverR
	lost := inverse*math.FMA(inverse, r, -1) + low*(1+rough*rough)
	return sign * (wOverR + lost - inverse)
}

// halfPiHigh + halfPiLow is π/2 to twice the precision of a float64.
const (
	halfPiHigh = 0x1.921fb54442d18p0
	halfPiLow  = math.Pi/2 - halfPiHigh
)

// The first two of these parts of π/2 have 33 bits, so their multiples below nearAngle are exact.
const (
	halfPiFirst  = 0x1.921fb544p0
	halfPiSecond = 0x1.0b4611a6p-34
	halfPiThird  = math.Pi/2 - halfPiFirst - halfPiSecond
	nearAngle    = 0x1p20
)

// twoOverPi is the bits of 2/π, from 64 places before the point.
var twoOverPi = [...]uint64{
	0, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
	0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41,
	0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7,
	0x4f463f669e5fea2d, 0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab,
}

// reduceAngle writes x, which is not negative, as quarters·π/2 + high + low plus
// whole turns, with |high| about π/4 at most.
func reduceAngle(x float64) (quarters int, high, low float64) {
	if x < nearAngle {
		whole := x*(2/math.Pi) + rounder - rounder
		rest := exactSum(x-whole*halfPiFirst, -whole*halfPiSecond)
		// Unless nearly all cancels, the third part is a small correction.
		if low = rest.low - whole*halfPiThird; math.Abs(rest.high) >= whole*0x1p-36 {
			high = rest.high + low
			return int(whole), high, rest.high - high + low
		}
	}
	return reduceAnyAngle(x)
}

// reduceAnyAngle is Payne and Hanek's method: it multiplies by only those bits of 2/π that bear on the last turn.
func reduceAnyAngle(x float64) (quarters int, high, low float64) {
	if !(x <= math.MaxFloat64) {
		return 0, math.NaN(), 0
	}
	mantissa, exponent := math.Float64bits(x)&(1<<52-1)|1<<52, int(math.Float64bits(x)>>52)-1075
	word, shift := (exponent+62)/64, (exponent+62)%64
	window := func(i int) uint64 { return twoOverPi[word+i]<<shift | twoOverPi[word+i+1]>>(64-shift) }

	// The product has two bits before the point and 190 after.
	carried, bottom := bits.Mul64(mantissa, window(2))
	top, middle := bits.Mul64(mantissa, window(1))
	middle, carry := bits.Add64(middle, carried, 0)
	top += mantissa*window(0) + carry

	quarters = int(top >> 62)
	top, middle, bottom = top<<2|middle>>62, middle<<2|bottom>>62, bottom<<2
	scale := 0x1p-53
	if int64(top) < 0 {
		quarters, scale, top, middle, bottom = quarters+1, -scale, ^top, ^middle, ^bottom
	}
	// No float64 comes within 2^-62 of a multiple of π/2, so top is not zero.
	zeros := bits.LeadingZeros64(top)
	top, middle = top<<zeros|middle>>(64-zeros), middle<<zeros|bottom>>(64-zeros)
	scale /= float64(uint64(1) << zeros)
	first, rest := float64(top>>11)*scale, float64(top<<53|middle>>11)*scale*0x1p-64

	high = float64(first * halfPiHigh)
	return quarters, high, math.FMA(first, halfPiHigh, -high) + first*halfPiLow + rest*halfPiHigh
}
