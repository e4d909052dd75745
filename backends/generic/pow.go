package generic

import (
	"math"

	"github.com/kiln/kiln/api"
)

func init() {
	families = append(families, func(k *api.Kernels) {
		addPowers[float32](k, func(x, y float64) float64 { return shortExp(y * shortLog(x)) })
		addPowers[float64](k, positivePower)
	})
}

// addPowers takes the power of a positive finite base. math.Pow serves only for the
// special values, since it squares repeatedly and its error grows with the exponent.
func addPowers[T float](k *api.Kernels, ofPositive func(x, y float64) float64) {
	d := api.DTypeOf[T]()
	k.Map[api.Pow][d] = twoInFloat64[T](func(x, y float64) float64 {
		switch {
		case x == 0 || !(math.Abs(x) <= math.MaxFloat64 && math.Abs(y) <= math.MaxFloat64):
			return math.Pow(x, y)
		case x > 0:
			return ofPositive(x, y)
		case y != math.Trunc(y):
			return math.NaN()
		case y/2 != math.Trunc(y/2):
			return -ofPositive(-x, y)
		}
		return ofPositive(-x, y)
	})

	fixed := map[float64]func(out, a []T){
		2:    func(out, a []T) { each(out, a, func(x T) T { return x * x }) },
		3:    func(out, a []T) { each(out, a, func(x T) T { return x * x * x }) },
		0.5:  func(out, a []T) { each(out, a, func(x T) T { return powRoot(x) }) },
		-0.5: func(out, a []T) { each(out, a, func(x T) T { return 1 / powRoot(x) }) },
		-1:   func(out, a []T) { each(out, a, func(x T) T { return 1 / x }) },
		-2:   func(out, a []T) { each(out, a, func(x T) T { return 1 / x / x }) },
	}
	for i, exponent := range api.FixedExponents {
		k.FixedPower[i][d] = unary(fixed[exponent])
	}
}

func positivePower(x, y float64) float64 {
	log := longLog(twofold{x, 0})
	if rough := log.high * y; math.Abs(rough) > beyondExp {
		return math.Exp(rough)
	}
	return scaledExp(1, log.times(twofold{y, 0}))
}

// powRoot differs from a square root in giving +0 for -0, and +Inf for -Inf.
func powRoot[T float](x T) T {
	if math.IsInf(float64(x), -1) {
		return -x
	}
	return T(math.Abs(math.Sqrt(float64(x))))
}
