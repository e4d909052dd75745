package tensor

import "github.com/kiln/kiln/api"

// RFFT returns the first n/2+1 terms of the Fourier transform of real lines along dim,
// as real and imaginary parts. Lines are cut or padded with zeros to length n; 0 keeps their length.
func (t *Tensor) RFFT(n, dim int) (re, im *Tensor) {
	return begin(api.RFFT, t).withFourier(n, dim).twoResults()
}

// IRFFT is the inverse of [Tensor.RFFT], and returns real lines of length n. For m terms, an n of 0
// stands for 2(m-1), so an odd length must be given. It ignores the imaginary parts of terms 0 and n/2,
// where a real signal has none.
func IRFFT(re, im *Tensor, n, dim int) *Tensor {
	return begin(api.IRFFT, re, im).withFourier(n, dim).result()
}

// FFT returns the Fourier transform of complex lines along dim, which are
// cut or padded with zeros to length n; 0 keeps their length.
func FFT(re, im *Tensor, n, dim int) (outRe, outIm *Tensor) {
	return begin(api.FFT, re, im).withFourier(n, dim).twoResults()
}

// IFFT is the inverse of [FFT]. It divides by n.
func IFFT(re, im *Tensor, n, dim int) (outRe, outIm *Tensor) {
	return begin(api.FFT, re, im).withFourier(n, dim).withBool(api.AttrInverse, true).twoResults()
}

func (c *call) withFourier(n, dim int) *call {
	if n != 0 {
		c.withInt(api.AttrN, n)
	}
	return c.withInt(api.AttrDim, dim)
}
