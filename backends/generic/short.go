package generic

import "math"

// The short functions serve f32. They work in float64 but keep only about 31 bits,
// and branch only for rare arguments.

// rounder, when added to a float64 below 2⁵¹, rounds it to a whole number, which the sum's last bits hold.
const rounder = 0x1.8p52

// splitExp writes exp(x) as power·exp(r) with a tiny r, for |x| <= plainExp.
func splitExp(x float64) (power, r float64) {
	rounded := x*(expSteps/math.Ln2) + rounder
	steps := math.Float64bits(rounded)
	power = math.Float64frombits(math.Float64bits(rootsOfTwo[steps%expSteps].high) + steps/expSteps<<52)
	return power, x - (rounded-rounder)*(math.Ln2/expSteps)
}

// shortExp gives its value at ±plainExp for anything beyond, which in f32 is 0 or infinite.
func shortExp(x float64) float64 {
	if x*x > plainExp*plainExp {
		x = math.Copysign(plainExp, x)
	}
	power, r := splitExp(x)
	return power * (1 + r + 0.5*r*r)
}

func shortExpm1(x float64) float64 {
	if x*x > plainExp*plainExp {
		x = math.Copysign(plainExp, x)
	}
	power, r := splitExp(x)
	return power*r*(1+r*(1.0/2+r*(1.0/6))) - (1 - power)
}

// shortLog writes x as m·2^k with m near 1, and sums the series of log m = 2·atanh s.
func shortLog(x float64) float64 {
	const rootHalfBits = 0x3fe6a09e667f3bcd
	if !(x > 0 && x <= math.MaxFloat64) {
		return math.Log(x)
	}
	k := int64(math.Float64bits(x)-rootHalfBits) >> 52
	m := math.Float64frombits(math.Float64bits(x) - uint64(k)<<52)
	s := (m - 1) / (m + 1)
	z := s * s
	return float64(k)*math.Ln2 + s*(2+z*(2.0/3)+z*z*(2.0/5+z*(2.0/7)+z*z*(2.0/9+z*(2.0/11))))
}

func shortLog1p(x float64) float64 {
	if math.Abs(x) < 0x1p-20 {
		return x * (1 - 0.5*x)
	}
	return shortLog(1 + x)
}

func shortSinh(x float64) float64 {
	t := shortExpm1(math.Abs(x))
	return math.Copysign(0.5*(t+t/(t+1)), x)
}

func shortCosh(x float64) float64 {
	e := shortExp(x)
	return 0.5*e + 0.5/e
}

func shortTanh(x float64) float64 {
	t := shortExpm1(2 * x)
	return t / (t + 2)
}

func shortAsinh(x float64) float64 {
	size := math.Abs(x)
	if size < 0x1p-16 {
		return x
	}
	return math.Copysign(shortLog(size+math.Sqrt(x*x+1)), x)
}

func shortAcosh(x float64) float64 { return shortLog(x + math.Sqrt(x+1)*math.Sqrt(x-1)) }

func shortAtanh(x float64) float64 { return 0.5 * shortLog1p(2*x/(1-x)) }

// shortSine is sin(x + halves·π), where halves is 0 or 1/2, for |x| < nearAngle.
func shortSine(x, halves float64) float64 {
	rounded := x*(1/math.Pi) + halves + rounder
	quarters := 2 * (rounded - rounder - halves)
	r := x - quarters*halfPiFirst - quarters*(math.Pi/2-halfPiFirst)
	z := r * r
	series := 1 - z*(1.0/6) + z*z*(1.0/120-z*(1.0/5040)+z*z*(1.0/362880-z*(1.0/39916800)+z*z*(1.0/6227020800)))
	return math.Float64frombits(math.Float64bits(r*series) ^ math.Float64bits(rounded)<<63)
}

func shortSin(x float64) float64 {
	if !(math.Abs(x) < nearAngle) {
		return sine(x)
	}
	return shortSine(x, 0)
}

func shortCos(x float64) float64 {
	if !(math.Abs(x) < nearAngle) {
		return cosine(x)
	}
	return shortSine(x, 0.5)
}

func shortTan(x float64) float64 { return shortSin(x) / shortCos(x) }

// atanSteps is the entries of atanTable from 0 to 1.
const atanSteps = 16

// atanTable wraps around: negative arguments count from its end.
var atanTable = func() (table [4 * atanSteps]float64) {
	for i := -atanSteps; i <= atanSteps; i++ {
		table[i&(len(table)-1)] = math.Atan(float64(i) / atanSteps)
	}
	table[0] = math.Copysign(0, -1) // The sum with it keeps either zero's sign.
	return table
}()

// angleFromHalf is the angle whose half has the tangent t, for |t| <= 1.
func angleFromHalf(t float64) float64 {
	rounded := t*atanSteps + rounder
	near := (rounded - rounder) * (1.0 / atanSteps)
	u := (t - near) / (1 + t*near)
	z := u * u
	return 2 * (atanTable[math.Float64bits(rounded)%uint64(len(atanTable))] + u*(1-z*(1.0/3-z*(1.0/5))))
}

func shortAsin(x float64) float64 { return angleFromHalf(x / (1 + math.Sqrt(1-x*x))) }

func shortAcos(x float64) float64 { return math.Pi/2 - shortAsin(x) }

func shortAtan(x float64) float64 {
	if math.Abs(x) > math.MaxFloat32 {
		return math.Atan(x)
	}
	return angleFromHalf(x / (1 + math.Sqrt(1+x*x)))
}

func shortAtan2(y, x float64) float64 {
	radius := math.Sqrt(x*x + y*y)
	if !(radius > 0 && radius <= math.MaxFloat64) {
		return angleOf(y, x)
	}
	angle := angleFromHalf(y / (math.Abs(x) + radius))
	return pick(x < 0, math.Copysign(math.Pi, y)-angle, angle)
}

// normalTable holds the normal distribution Φ and its density, at normalSteps
// points to the unit between ±normalReach.
var normalTable = func() (table [2*normalReach*normalSteps + 1]struct{ total, density float64 }) {
	for i := range table {
		x := float64(i)/normalSteps - normalReach
		table[i].total, table[i].density = math.Erfc(-x/math.Sqrt2)/2, normalPeak*math.Exp(-x*x/2)
	}
	return table
}()

const (
	normalSteps, normalReach = 32, 6
	normalPeak               = 1 / (math.Sqrt2 * math.SqrtPi)
)

// normalParts gives Φ(x) as the nearest entry of the table and Taylor's series from there, for |x| <= normalReach.
func normalParts(x float64) (entry, rest float64) {
	rounded := x*normalSteps + (rounder + normalReach*normalSteps)
	near := (rounded - (rounder + normalReach*normalSteps)) * (1.0 / normalSteps)
	point, d := &normalTable[uint32(math.Float64bits(rounded))], x-near
	u := near * d
	return point.total, point.density * d * (1 - 0.5*u + u*u*(1.0/6-u*(1.0/24)) + d*d*(u*(1.0/8)-1.0/6))
}

// shortNormal is Φ(x).
func shortNormal(x float64) float64 {
	if !(math.Abs(x) <= normalReach) {
		if x > 0 {
			return 1
		}
		return math.Erfc(-x/math.Sqrt2) / 2
	}
	entry, rest := normalParts(x)
	return entry + rest
}

func shortErf(x float64) float64 {
	if !(math.Abs(x) <= 4.2) {
		return sign(x)
	}
	entry, rest := normalParts(x * math.Sqrt2)
	return 2*rest - (1 - 2*entry)
}
