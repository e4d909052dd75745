package engine_test

import (
	"context"
	"fmt"
	"math"
	"math/cmplx"
	"runtime"
	"slices"
	"testing"

	"github.com/kiln/kiln/api"
	"github.com/stretchr/testify/require"
)

// fourierCall is a random one of the four transforms, of length n along axis dim of shape.
func (s sampler) fourierCall(d api.DType, shape []int, dim, n int) *api.Call {
	c := &api.Call{Op: []api.Op{api.RFFT, api.IRFFT, api.FFT, api.FFT}[s.seed%4]}
	c.Attrs.SetInt(api.AttrDim, dim)
	c.Attrs.SetInt(api.AttrN, n)
	if c.Op == api.FFT {
		c.Attrs.SetBool(api.AttrInverse, s.seed%4 == 3)
	}
	shape = slices.Insert(slices.Clone(shape), dim, oneOf(s, n, n, n/2+1, n+3, 1+s.IntN(n)))
	c.In = []api.View{s.reals(d, shape, 1)}
	if c.Op != api.RFFT {
		c.In = append(c.In, s.reals(d, shape, 1))
	}
	return c
}

func runFourier(t *testing.T, backend api.Backend, c *api.Call) {
	t.Helper()
	require.NoError(t, c.Plan())
	for i := range c.Out {
		c.Out[i].Data = guardedBytes((c.Out[i].Len() + 2) * c.DType().Size())
	}
	require.NoError(t, backend.Run(c))
	for _, out := range c.Out {
		guard := out.Data[out.Len()*out.DType.Size():]
		require.Equal(t, guardedBytes(len(guard)), guard)
	}
}

// complexLines returns the lines along dim of one or two parts.
func complexLines(parts []api.View, dim int) [][]complex128 {
	shape := parts[0].Shape
	inner, length := (&api.Layout{Shape: shape[dim+1:]}).Len(), shape[dim]
	lines := make([][]complex128, parts[0].Len()/length)
	im := make([]float64, parts[0].Len())
	if len(parts) > 1 {
		im = numbersAs(&parts[1], shape)
	}
	for i, re := range numbersAs(&parts[0], shape) {
		line := &lines[i/(inner*length)*inner+i%inner]
		*line = append(*line, complex(re, im[i]))
	}
	return lines
}

// wholeInput cuts or pads a line to length n, and completes the spectrum of a real signal.
func wholeInput(op api.Op, line []complex128, n int) (x []complex128, norm float64) {
	x = make([]complex128, n)
	copy(x, line)
	for k := range x {
		if op == api.IRFFT && 2*k%n == 0 {
			x[k] = complex(real(x[k]), 0)
		} else if op == api.IRFFT && 2*k > n {
			x[k] = cmplx.Conj(x[n-k])
		}
		norm += real(x[k] * cmplx.Conj(x[k]))
	}
	return x, math.Sqrt(norm)
}

// requireDFT checks up to the given number of elements of each line against the sum that defines them.
func (s sampler) requireDFT(t *testing.T, c *api.Call, elements int) {
	t.Helper()
	backend := oneOf(s, allBackends...)
	runFourier(t, backend, c)
	n, dim, d := c.Attrs.Int(api.AttrN), c.Attrs.Int(api.AttrDim), c.DType()
	turn, scale := -2*math.Pi, 1.0
	if c.Op == api.IRFFT || c.Op == api.FFT && c.Attrs.Bool(api.AttrInverse) {
		turn, scale = -turn, 1/float64(n)
	}
	roots := make([]complex128, n)
	for j := range roots {
		roots[j] = cmplx.Rect(scale, turn*math.Remainder(float64(j), float64(n))/float64(n))
	}
	results := complexLines(c.Out, dim)
	for i, line := range complexLines(c.In, dim) {
		x, norm := wholeInput(c.Op, line, n)
		got := results[i]
		picked := append([]int{0, len(got) - 1, len(got) / 2}, s.Perm(len(got))[:min(elements, len(got))]...)
		// The norm is the results' root mean square, which the largest of them cannot be below.
		wants, largest := make([]complex128, len(picked)), norm*scale
		for at, k := range picked {
			wants[at] = dftElement(x, roots, k)
			largest = max(largest, cmplx.Abs(wants[at]))
		}
		for at, k := range picked {
			bound := (4+math.Log2(float64(n)))*epsilon[d.Compute()]*largest + epsilon[d]*max(cmplx.Abs(wants[at]), 0x1p-14)
			if !(cmplx.Abs(got[k]-wants[at]) <= bound) {
				require.Failf(t, "wrong element", "%v n=%d on %s: line %d has %v at %d, want %v", c, n, backend.Info().Name, i, got[k], k, wants[at])
			}
		}
	}
}

// dftElement uses Kahan's sum, to be more accurate than f64's bound.
func dftElement(x, roots []complex128, k int) (sum complex128) {
	var lost complex128
	for j, angle := 0, 0; j < len(x); j, angle = j+1, (angle+k)%len(x) {
		term := x[j]*roots[angle] - lost
		sum, lost = sum+term, sum+term-sum-term
	}
	return sum
}

func TestFourierOfEveryShortLength(t *testing.T) {
	forSamples(t, 4*70, func(t *testing.T, s sampler) {
		shape := oneOf(s, nil, []int{3}, []int{17}, []int{2, 9}, []int{16, 2})
		s.requireDFT(t, s.fourierCall(s.dtype(api.Floats), shape, s.IntN(len(shape)+1), s.seed/4+1), 16)
	})
}

func TestFourierOfLongerLines(t *testing.T) {
	lengths := []int{255, 256, 257, 289, 400, 514, 625, 1001, 1009, 1024, 2 * 1031, 37 * 64, 4099, 2 * 4099, 6561, 1 << 13, 3 << 14}
	if testing.Short() {
		lengths = lengths[:10]
	}
	forSamples(t, 8*len(lengths), func(t *testing.T, s sampler) {
		n, shape := lengths[s.seed/8], []int{}
		if s.seed%8 >= 4 && n < 10_000 {
			shape = append(shape, oneOf(s, 2, 5))
		}
		d := oneOf(s, api.F64, api.F32, s.dtype(api.Floats))
		s.requireDFT(t, s.fourierCall(d, shape, s.IntN(len(shape)+1), n), min(300_000/n, 200))
	})
}

func TestRealInverseIgnoresTheImaginaryPartsOfItsEnds(t *testing.T) {
	for _, n := range []int{8, 9, 512, 1000, 729, 521, 2 * 4099} {
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			re, im := make([]float32, n/2+1), make([]float32, n/2+1)
			re[0], im[0] = float32(n), float32(math.NaN())
			if n%2 == 0 {
				im[n/2] = im[0]
			}
			c := &api.Call{Op: api.IRFFT, In: []api.View{api.ViewOf(re, len(re)), api.ViewOf(im, len(im))}}
			c.Attrs.SetInt(api.AttrN, n)
			runFourier(t, genericBackend, c)
			require.InDeltaSlice(t, slices.Repeat([]float32{1}, n), api.Elements[float32](&c.Out[0]), 1e-5)
		})
	}
}

func TestFourierHasTheSameBitsOnAnyThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	forSamples(t, 12, func(t *testing.T, s sampler) {
		size := [][2]int{{70, 400}, {1, 1 << 15}, {1, 10007}}[s.seed/4]
		c, backend := s.fourierCall(api.F32, size[:1], 1, size[1]), oneOf(s, allBackends...)
		var alone []api.View
		for _, c.Threads = range []int{1, 2, 3, 8} {
			runFourier(t, backend, c)
			if alone == nil {
				alone = slices.Clone(c.Out)
			}
			require.Equal(t, alone, c.Out)
		}
	})
}

// lapsingContext is cancelled once it has been asked a number of times.
type lapsingContext struct {
	context.Context
	left *int
}

func (c lapsingContext) Err() error {
	if *c.left--; *c.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestACancelledTransformLeavesNoHalfMadePlan(t *testing.T) {
	forSamples(t, 4, func(t *testing.T, s sampler) {
		c := s.fourierCall(api.F32, nil, 0, 5003)
		require.NoError(t, c.Plan())
		for i := range c.Out {
			c.Out[i].Data = guardedBytes(c.Out[i].Len() * c.DType().Size())
		}
		for _, backend := range allBackends {
			left := 5 + 7*s.seed
			c.Context, c.Threads = lapsingContext{t.Context(), &left}, 1
			require.ErrorIs(t, backend.Run(c), context.Canceled)
		}
		c.Context = nil
		s.requireDFT(t, c, 20)
	})
}
