package engine

import (
	"math"
	"math/bits"
	"unsafe"

	"github.com/kiln/kiln/api"
)

// rootOfUnity is exp(-2πik/n), for k from 0 to n. It takes whole quarter turns out
// in integers, which keeps the angle small and the symmetries exact.
func rootOfUnity(k, n int) complex128 {
	quarters := (4*k + n/2) / n
	sin, cos := math.Sincos(math.Pi / 2 * (float64(4*k-quarters*n) / float64(n)))
	return complex(cos, -sin) * [...]complex128{1, -1i, -1, 1i}[quarters%4]
}

// chirp is exp(-πij²/n). Since 2jk = (j+k)² - j² - k², a transform of any length n is a
// correlation with the chirp between two products with its conjugate (Bluestein's method),
// and that takes two forward transforms of any length that holds every j+k.
func chirp(j, n int) complex128 {
	high, low := bits.Mul64(uint64(j), uint64(j))
	return rootOfUnity(int(bits.Rem64(high, low, uint64(2*n))), 2*n)
}

// chirpFilter is element j of the signal whose spectrum multiplies that of the padded input.
func chirpFilter(j, n, padded int) complex128 {
	c := chirp((padded-j)%padded, n)
	return complex(real(c)/float64(padded), imag(c)/float64(padded))
}

// phasors is a table of complex numbers, each as two elements.
type phasors []byte

func newPhasors(dtype api.DType, n int, value func(i int) complex128) phasors {
	table := phasors(lineAligned(2 * n * dtype.Size()))
	re := block{table.at(0), dtype, 2, 1}
	for i := range n {
		signal{re: re, im: re.from(0, 1)}.set(i, 0, value(i))
	}
	return table
}

func (p phasors) at(bytes int) unsafe.Pointer { return unsafe.Pointer(&p[bytes]) }

// set writes one element of an f32 or f64 signal.
func (s signal) set(row, col int, z complex128) {
	re, im := s.re.from(row, col).data, s.im.from(row, col).data
	if s.re.dtype == api.F64 {
		*(*float64)(re), *(*float64)(im) = real(z), imag(z)
	} else {
		*(*float32)(re), *(*float32)(im) = float32(real(z)), float32(imag(z))
	}
}

// get reads one element of an f32 or f64 signal.
func (s signal) get(row, col int) complex128 {
	re, im := s.re.from(row, col).data, s.im.from(row, col).data
	if s.re.dtype == api.F64 {
		return complex(*(*float64)(re), *(*float64)(im))
	}
	return complex128(complex(*(*float32)(re), *(*float32)(im)))
}

// clearElement makes b's element in the given row 0.
func clearElement(b block, row int) {
	clear(unsafe.Slice((*byte)(b.from(row, 0).data), b.dtype.Size()))
}
