package kernels

import (
	"math"
	"math/big"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

// phasor is a register of complex numbers.
type phasor struct{ re, im vec.Vec }

func (a phasor) plus(b phasor) phasor { return phasor{a.re.Add(b.re), a.im.Add(b.im)} }

func (a phasor) times(b phasor) phasor {
	return phasor{a.im.NegMulAdd(b.im, a.re.Mul(b.re)), a.im.MulAdd(b.re, a.re.Mul(b.im))}
}

// plusScaled is a + b*by.
func (a phasor) plusScaled(b phasor, by float64) phasor {
	return phasor{b.re.MulAdd(by, a.re), b.im.MulAdd(by, a.im)}
}

// cross is a + b and a - b, in the order that frees registers soonest.
func (a phasor) cross(b phasor) (sum, difference phasor) {
	sum.re, difference.re = a.re.Add(b.re), a.re.Sub(b.re)
	sum.im, difference.im = a.im.Add(b.im), a.im.Sub(b.im)
	return sum, difference
}

// crossTurned is a - ib and a + ib.
func (a phasor) crossTurned(b phasor) (behind, ahead phasor) {
	sum, difference := a.cross(phasor{b.im, b.re})
	return phasor{sum.re, difference.im}, phasor{difference.re, sum.im}
}

// butterfly emits the transform of radix values. It reads them all before it writes any.
type butterfly struct {
	f     *vec.Func
	t     api.DType
	radix int
	read  func(k int) phasor
	write func(k int, y phasor)
}

func (b butterfly) emit() {
	switch b.radix {
	case 2:
		sum, difference := b.read(0).cross(b.read(1))
		b.write(0, sum)
		b.write(1, difference)
	case 4:
		for k, y := range b.four(0, 1) {
			b.write(k, y)
		}
	case 8:
		b.eight()
	default:
		b.odd()
	}
}

// shelf returns a function that keeps up to count values for later: on the stack if the registers are too few.
func (b butterfly) shelf(count int) func(phasor) func() phasor {
	const workingRegisters = 8
	if 2*b.radix+workingRegisters <= b.f.Registers() {
		return func(z phasor) func() phasor { return func() phasor { return z } }
	}
	lanes := b.f.Lanes(b.t)
	width, used := lanes*b.t.Size(), 0
	stack := b.f.Scratch(2 * count * width)
	return func(z phasor) func() phasor {
		re, im := stack.At(used), stack.At(used+width)
		used += 2 * width
		z.re.Store(re)
		z.im.Store(im)
		return func() phasor { return phasor{b.f.Load(b.t, lanes, re), b.f.Load(b.t, lanes, im)} }
	}
}

func (b butterfly) four(first, step int) (y [4]phasor) {
	evenSum, evenDifference := b.read(first).cross(b.read(first + 2*step))
	oddSum, oddDifference := b.read(first + step).cross(b.read(first + 3*step))
	y[0], y[2] = evenSum.cross(oddSum)
	y[1], y[3] = evenDifference.crossTurned(oddDifference)
	return y
}

func (b butterfly) eight() {
	const diagonal = math.Sqrt2 / 2
	var evens [4]func() phasor
	keep := b.shelf(len(evens))
	for k, y := range b.four(0, 2) {
		evens[k] = keep(y)
	}
	odds := b.four(1, 2)
	for _, k := range []int{0, 2, 1, 3} {
		var low, high phasor
		switch even, odd := evens[k](), odds[k]; k {
		case 0:
			low, high = even.cross(odd)
		case 2:
			low, high = even.crossTurned(odd)
		case 1:
			odd = phasor{odd.re.Add(odd.im), odd.im.Sub(odd.re)}
			low, high = even.plusScaled(odd, diagonal), even.plusScaled(odd, -diagonal)
		case 3:
			odd = phasor{odd.re.Sub(odd.im), odd.im.Add(odd.re)}
			low, high = even.plusScaled(odd, -diagonal), even.plusScaled(odd, diagonal)
		}
		b.write(k, low)
		b.write(k+4, high)
	}
}

// odd pairs inputs from both ends: their sums meet only cosines, and their differences only sines.
func (b butterfly) odd() {
	keep, total := b.shelf(b.radix), b.read(0)
	first := keep(total)
	var sums, differences []func() phasor
	for j := 1; j <= b.radix/2; j++ {
		sum, difference := b.read(j).cross(b.read(b.radix - j))
		sums, differences, total = append(sums, keep(sum)), append(differences, keep(difference)), total.plus(sum)
	}
	b.write(0, total)
	for k := 1; k <= b.radix/2; k++ {
		even, odd := first(), phasor{}
		for j := range sums {
			sin, cos := sinCosOfTurn((j+1)*k, b.radix)
			even = even.plusScaled(sums[j](), cos)
			if difference := differences[j](); j == 0 {
				odd = phasor{difference.re.Mul(sin), difference.im.Mul(sin)}
			} else {
				odd = odd.plusScaled(difference, sin)
			}
		}
		low, high := even.crossTurned(odd)
		b.write(k, low)
		b.write(b.radix-k, high)
	}
}

// sinCosOfTurn is the sine and cosine of k/n of a turn. It sums their series in wide
// arithmetic, so that they are correctly rounded and the same on every machine.
func sinCosOfTurn(k, n int) (sin, cos float64) {
	const precision, terms = 160, 80
	wide := func(x int) *big.Float { return new(big.Float).SetPrec(precision).SetInt64(int64(x)) }
	angle, _ := wide(0).SetString("6.283185307179586476925286766559005768394")
	angle.Mul(angle, wide(k%n)).Quo(angle, wide(n))
	term, sums := wide(1), [2]*big.Float{wide(0), wide(0)}
	for i := range terms {
		sums[i%2].Add(sums[i%2], term)
		term.Mul(term, angle).Quo(term, wide((i+1)*(1-i%2*2)))
	}
	sin, _ = sums[1].Float64()
	cos, _ = sums[0].Float64()
	return sin, cos
}
