package engine

import (
	"math"
	"math/bits"

	"github.com/kiln/kiln/api"
)

// radicesOf splits n into the radices of its passes. It has no other factors.
func radicesOf(n int) (radices []int) {
	twos := bits.TrailingZeros(uint(n))
	n >>= twos
	for twos > 0 {
		// Two passes of radix 4 beat one of 8 and one of 2.
		take := min(twos, 3)
		if twos == 4 {
			take = 2
		}
		radices, twos = append(radices, 1<<take), twos-take
	}
	for radix := 3; radix <= api.MaxRadix; radix += 2 {
		for ; n%radix == 0; n /= radix {
			radices = append(radices, radix)
		}
	}
	return radices
}

// isSmooth reports whether n has no prime factor above largest.
func isSmooth(n, largest int) bool {
	n >>= bits.TrailingZeros(uint(n))
	for factor := 3; factor <= largest && n > 1; factor += 2 {
		for n%factor == 0 {
			n /= factor
		}
	}
	return n == 1
}

// quickLength is the first length from n on that is a small multiple of a power of two.
func quickLength(n int) int {
	step := 1 << max(bits.Len(uint(n))-4, 0)
	n = (n + step - 1) / step * step
	for !isSmooth(n, 7) {
		n += step
	}
	return n
}

// tileRowsFor is the length of the passes that a complex transform of length n takes.
func tileRowsFor(n int) int {
	if isSmooth(n, api.MaxRadix) {
		return n
	}
	return quickLength(2*n - 1)
}

// foldOf picks the length of the first of the two stages whose tiles cost least, if any suit tiles.
func foldOf(t transform) (first int, ok bool) {
	root, least := int(math.Sqrt(float64(t.n))), math.Inf(1)
	longest := max(cachedTileRows(), 4*root)
	for small := root; small > 1 && t.n/small <= longest; small-- {
		if t.n%small != 0 {
			continue
		}
		for _, rows := range [...]int{small, t.n / small} {
			a, b := t.stages(rows)
			if cost := tileCost(a, b.inputs()) + tileCost(b, a.outputs()); cost < least {
				first, least = rows, cost
			}
		}
	}
	return first, first != 0
}

// tileCost estimates the work of transforming some columns, in passes over a row.
func tileCost(t transform, columns int) float64 {
	// Moving a row in and out is worth a few passes, and starting a tile a few dozen rows.
	const moves, start = 4, 100
	rows := float64(tileRowsFor(t.core()))
	// Growing with the length a little faster than the passes do keeps the fold near a square.
	passes := math.Log2(rows)/3 + rows/float64(cachedTileRows())
	if !isSmooth(t.core(), api.MaxRadix) {
		passes = 2*passes + 1
	}
	return float64((columns-1)/t.lanes()+1) * (rows*passes + moves*float64(t.core()) + start)
}
