package generic

import (
	"math"

	"github.com/kiln/kiln/api"
)

func init() {
	addFunction(api.Asin, shortAsin, arcsine)
	addFunction(api.Acos, shortAcos, arccosine)
	addFunction(api.Atan, shortAtan, math.Atan)
	addFunctionOfTwo(api.Atan2, shortAtan2, angleOf)
}

// math.Asin and math.Acos lose digits near ±1. There, these use acos x = 2·asin √((1-x)/2).

func arcsine(x float64) float64 {
	size := math.Abs(x)
	if size <= 0.5 {
		return x + x*arcsineExcess(x*x)
	}
	chord := math.Sqrt(2 - 2*size)
	// The 1/2 joins last: π/2 - chord would be rounded above 1 for results just below it.
	return math.Copysign(halfPiHigh-0.5-chord+(halfPiLow-chord*arcsineExcess((1-size)/2))+0.5, x)
}

func arccosine(x float64) float64 {
	size := math.Abs(x)
	if size <= 0.5 {
		return math.Pi/2 - arcsine(x)
	}
	chord := math.Sqrt(2 - 2*size)
	angle := chord + chord*arcsineExcess((1-size)/2)
	return choose(x < 0, math.Pi-angle, angle)
}

// arcsineSeries is Taylor's coefficients of x³, x⁵ and so on, as far as they count at 1/2.
var arcsineSeries = func() (series [24]float64) {
	product := 1.0
	for i := range series {
		even := float64(2*i + 2)
		product *= (even - 1) / even
		series[i] = product / (even + 1)
	}
	return series
}()

// arcsineExcess is asin(x)/x - 1, given x².
func arcsineExcess(square float64) (sum float64) {
	for i := len(arcsineSeries) - 1; i >= 0; i-- {
		sum = (sum + arcsineSeries[i]) * square
	}
	return sum
}

// angleOf is math.Atan2, which on its own gives π for -π when y/x underflows.
func angleOf(y, x float64) float64 { return math.Copysign(math.Atan2(math.Abs(y), x), y) }
