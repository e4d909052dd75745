package tensor

import (
	"math"
	"sync"
)

// Every product here is converted explicitly, which stops Go from fusing it with
// an addition on some architectures. math.Log and math.Exp differ between
// architectures in the last bit, so they are not used.

// ziggurat draws normal values by Marsaglia and Tsang's method. It covers half of
// exp(-x²/2) with layers of equal area; layer i is width[i] wide and reaches from
// height[i] to height[i+1]. The bottom one stands for the tail too.
type ziggurat struct{ width, height [layers + 1]float64 }

const (
	layers     = 256
	tailStart  = 3.6541528853610088
	tailHeight = 0.001260285930498598 // exp(-tailStart²/2)
	layerArea  = 0.004928673233974658
)

var normalLayers = sync.OnceValue(func() *ziggurat {
	z := new(ziggurat)
	z.width[0], z.width[1] = layerArea/tailHeight, tailStart
	z.height[1], z.height[layers] = tailHeight, 1
	for i := 2; i < layers; i++ {
		z.height[i] = z.height[i-1] + layerArea/z.width[i-1]
		z.width[i] = math.Sqrt(-2 * portableLog(z.height[i]))
	}
	return z
})

// propose picks a point of a layer, and says whether it is surely under the curve, as 98% are.
func (z *ziggurat) propose(word uint64) (x float64, inside bool) {
	layer := word % layers
	x = float64(int64(word)>>10) * 0x1p-53 * z.width[layer]
	return x, math.Abs(x) < z.width[layer+1]
}

// settle finishes a draw that propose left open, with further words seeded by the first.
func (z *ziggurat) settle(word uint64) float64 {
	for more := sequence(word); ; word = more.next() {
		x, inside := z.propose(word)
		layer := word % layers
		if inside {
			return x
		}
		if layer == 0 {
			return math.Copysign(drawTail(&more), x)
		}
		y := z.height[layer] + float64(unit(more.next())*(z.height[layer+1]-z.height[layer]))
		if -2*portableLog(y) > x*x {
			return x
		}
	}
}

func drawTail(words *sequence) float64 {
	for {
		x := -portableLog(1-unit(words.next())) / tailStart
		if -2*portableLog(1-unit(words.next())) > x*x {
			return tailStart + x
		}
	}
}

// portableLog is the logarithm of a positive number, by the series
// log(m) = 2(s + s³/3 + s⁵/5 + ...) with s = (m-1)/(m+1) and m near 1.
func portableLog(x float64) float64 {
	m, exponent := math.Frexp(x)
	if m < math.Sqrt2/2 {
		m, exponent = float64(2*m), exponent-1
	}
	s := (m - 1) / (m + 1)
	var sum float64
	for _, term := range [...]float64{2. / 21, 2. / 19, 2. / 17, 2. / 15, 2. / 13, 2. / 11, 2. / 9, 2. / 7, 2. / 5, 2. / 3, 2} {
		sum = float64(sum*float64(s*s)) + term
	}
	return float64(sum*s) + float64(float64(exponent)*math.Ln2)
}
