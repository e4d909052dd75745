package api

import (
	"cmp"
	"math"
)

func init() {
	dim, n := intOr(AttrDim, -1), optional(AttrN)
	opTable[RFFT] = define("rfft(x)", Floats, planFourier, dim, n)
	opTable[IRFFT] = define("irfft(re, im)", Floats, planFourier, dim, n)
	opTable[FFT] = define("fft(re, im)", Floats, planFourier, dim, n, boolOr(AttrInverse, false))
}

// maxFourierLength leaves room to count the bytes of a transform's tables.
const maxFourierLength = math.MaxInt >> 7

// planFourier fills in n, the length of the signal. The results share a layout.
func planFourier(c *Call) error {
	x := &c.In[0]
	if c.Op != RFFT {
		if err := cmp.Or(c.needDType(1), c.needShape(1, x.Shape)); err != nil {
			return err
		}
	}
	dim, err := c.resolveDim(x.Rank())
	if err != nil {
		return err
	}
	n := x.Shape[dim]
	if c.Attrs.Has(AttrN) {
		n = c.Attrs.Int(AttrN)
	} else if c.Op == IRFFT {
		n = 2 * (n - 1)
	}
	if n < 1 || n > maxFourierLength {
		return Errorf(ErrArgument, "n is %d for axis %d of shape %s, but must be from 1 to %d", n, dim, FormatShape(x.Shape), maxFourierLength)
	}
	c.Attrs.SetInt(AttrN, n)

	results, length := 2, n
	switch c.Op {
	case RFFT:
		length = n/2 + 1
	case IRFFT:
		results = 1
	}
	for range results {
		out := c.result(c.dtype, x.Shape)
		out.Shape[dim] = length
		layOutLike(out, x)
	}
	return nil
}
