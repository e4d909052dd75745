package generic

import (
	"math"
	"unsafe"

	"github.com/kiln/kiln/api"
)

func init() { families = append(families, addFourierKernels[float32], addFourierKernels[float64]) }

func addFourierKernels[T float](k *api.Kernels) {
	f := &k.Fourier[api.DTypeOf[T]()]
	for _, radix := range api.Radices() {
		b := newButterfly[T](radix)
		f.Butterflies[radix], f.LastButterflies[radix] = b.pass, b.lastPass
	}
	f.Multiply = multiplyTile[T]
	f.Untangle = func(dst, src, table, scale unsafe.Pointer, last int) { mirror[T](dst, src, table, scale, last, false) }
	f.Tangle = func(dst, src, table, scale unsafe.Pointer, last int) { mirror[T](dst, src, table, scale, last, true) }
}

// phasor is a complex number. Go's own have no generic parts, and multiply complex64 in float64.
type phasor[T float] struct{ re, im T }

func (a phasor[T]) plus(b phasor[T]) phasor[T]  { return phasor[T]{a.re + b.re, a.im + b.im} }
func (a phasor[T]) minus(b phasor[T]) phasor[T] { return phasor[T]{a.re - b.re, a.im - b.im} }
func (a phasor[T]) scaled(by T) phasor[T]       { return phasor[T]{a.re * by, a.im * by} }
func (a phasor[T]) conj() phasor[T]             { return phasor[T]{a.re, -a.im} }

// turned is a times -i.
func (a phasor[T]) turned() phasor[T] { return phasor[T]{a.im, -a.re} }

func (a phasor[T]) times(b phasor[T]) phasor[T] {
	return phasor[T]{a.re*b.re - a.im*b.im, a.re*b.im + a.im*b.re}
}

// column is one lane of a tile, from some row on.
type column[T float] struct{ first unsafe.Pointer }

func tileLanes[T float]() int { return api.FourierLaneBytes / int(unsafe.Sizeof(T(0))) }

func columnOf[T float](tile unsafe.Pointer, row, lane int) column[T] {
	return column[T]{unsafe.Add(tile, row*2*api.FourierLaneBytes+lane*int(unsafe.Sizeof(T(0))))}
}

func (c column[T]) get(row int) phasor[T] {
	re := unsafe.Add(c.first, row*2*api.FourierLaneBytes)
	return phasor[T]{*(*T)(re), *(*T)(unsafe.Add(re, api.FourierLaneBytes))}
}

func (c column[T]) set(row int, z phasor[T]) {
	re := unsafe.Add(c.first, row*2*api.FourierLaneBytes)
	*(*T)(re), *(*T)(unsafe.Add(re, api.FourierLaneBytes)) = z.re, z.im
}

// butterfly holds the cosine and sine of each multiple of a turn divided by the radix.
type butterfly[T float] struct{ roots []phasor[T] }

func newButterfly[T float](radix int) (b butterfly[T]) {
	for k := range radix {
		sin, cos := math.Sincos(2 * math.Pi * math.Remainder(float64(k), float64(radix)) / float64(radix))
		b.roots = append(b.roots, phasor[T]{T(cos), T(sin)})
	}
	return b
}

func (b butterfly[T]) pass(dst, src, table unsafe.Pointer, groups, rows int) {
	var y [api.MaxRadix]phasor[T]
	radix := len(b.roots)
	for g := range groups {
		for j := range rows {
			first, twiddles := g*radix*rows+j, span[phasor[T]](at[phasor[T]](table, j*(radix-1)), radix-1)
			for lane := range tileLanes[T]() {
				b.dft(&y, columnOf[T](src, first, lane), rows)
				out := columnOf[T](dst, first, lane)
				out.set(0, y[0])
				for k, twiddle := range twiddles {
					out.set((k+1)*rows, y[k+1].times(twiddle))
				}
			}
		}
	}
}

func (b butterfly[T]) lastPass(dst, src, table unsafe.Pointer, groups, rows int) {
	var y [api.MaxRadix]phasor[T]
	radix := len(b.roots)
	for g, first := range span[int](table, groups) {
		for lane := range tileLanes[T]() {
			b.dft(&y, columnOf[T](src, g*radix, lane), 1)
			out := columnOf[T](dst, first, lane)
			for k := range radix {
				out.set(k*rows, y[k])
			}
		}
	}
}

func (b butterfly[T]) dft(y *[api.MaxRadix]phasor[T], x column[T], step int) {
	switch len(b.roots) {
	case 2:
		y[0], y[1] = x.get(0).plus(x.get(step)), x.get(0).minus(x.get(step))
	case 4:
		y[0], y[1], y[2], y[3] = dft4(x.get(0), x.get(step), x.get(2*step), x.get(3*step))
	case 8:
		e0, e1, e2, e3 := dft4(x.get(0), x.get(2*step), x.get(4*step), x.get(6*step))
		o0, o1, o2, o3 := dft4(x.get(step), x.get(3*step), x.get(5*step), x.get(7*step))
		o1, o2, o3 = o1.turned().plus(o1).scaled(math.Sqrt2/2), o2.turned(), o3.turned().minus(o3).scaled(math.Sqrt2/2)
		y[0], y[1], y[2], y[3] = e0.plus(o0), e1.plus(o1), e2.plus(o2), e3.plus(o3)
		y[4], y[5], y[6], y[7] = e0.minus(o0), e1.minus(o1), e2.minus(o2), e3.minus(o3)
	default:
		b.oddDFT(y, x, step)
	}
}

func dft4[T float](a, b, c, d phasor[T]) (_, _, _, _ phasor[T]) {
	a, c = a.plus(c), a.minus(c)
	b, d = b.plus(d), b.minus(d).turned()
	return a.plus(b), c.plus(d), a.minus(b), c.minus(d)
}

// oddDFT pairs inputs from both ends: their sums meet only cosines, and their differences only sines.
func (b butterfly[T]) oddDFT(y *[api.MaxRadix]phasor[T], x column[T], step int) {
	var sums, differences [api.MaxRadix/2 + 1]phasor[T]
	radix := len(b.roots)
	y[0] = x.get(0)
	for j := 1; j <= radix/2; j++ {
		low, high := x.get(j*step), x.get((radix-j)*step)
		sums[j], differences[j] = low.plus(high), low.minus(high).turned()
		y[0] = y[0].plus(sums[j])
	}
	for k := 1; k <= radix/2; k++ {
		even, odd := x.get(0), phasor[T]{}
		for j, angle := 1, 0; j <= radix/2; j++ {
			if angle += k; angle >= radix {
				angle -= radix
			}
			even, odd = even.plus(sums[j].scaled(b.roots[angle].re)), odd.plus(differences[j].scaled(b.roots[angle].im))
		}
		y[k], y[radix-k] = even.plus(odd), even.minus(odd)
	}
}

func multiplyTile[T float](dst, src, tile, table unsafe.Pointer, rows int) {
	for r := range rows {
		for lane := range tileLanes[T]() {
			z := columnOf[T](src, r, lane).get(0)
			if tile != nil {
				z = z.times(columnOf[T](tile, r, lane).get(0))
			}
			if table != nil {
				z = z.times(*(*phasor[T])(at[phasor[T]](table, r)))
			}
			columnOf[T](dst, r, lane).set(0, z)
		}
	}
}

func mirror[T float](dst, src, table, scale unsafe.Pointer, last int, exchanged bool) {
	for k, twiddle := range span[phasor[T]](table, last/2+1) {
		low, high := k, last-k
		if exchanged {
			low, high = high, low
		}
		for lane := range tileLanes[T]() {
			in, out := columnOf[T](src, 0, lane), columnOf[T](dst, 0, lane)
			a, b := in.get(k), in.get(last-k).conj()
			even, odd := a.plus(b).scaled(*(*T)(scale)), a.minus(b).times(twiddle)
			out.set(low, even.plus(odd))
			out.set(high, even.minus(odd).conj())
		}
	}
}
