package tensor

import (
	"cmp"
	"math"

	"github.com/kiln/kiln/api"
)

// STFTOptions adjusts [Tensor.STFT]. The zero value has PyTorch's defaults.
type STFTOptions struct {
	// Hop is the distance between frames. 0 stands for n/4.
	Hop int
	// Window multiplies the middle of each frame, and the rest is cleared. nil stands for ones.
	Window *Tensor
	// WindowLength is at most n. 0 stands for the length of Window, or without one for n.
	WindowLength int
	// Uncentered starts frame i at sample i*Hop. Otherwise that is its middle, and the signal is padded by n/2 at both ends.
	Uncentered bool
	// PadMode fills that padding. The default is PadReflect.
	PadMode PadMode
	// Normalized divides by the square root of n.
	Normalized bool
	// TwoSided gives all n frequencies, and not the first n/2+1.
	TwoSided bool
}

// STFT returns the short-time Fourier transform of the real signals on the last axis,
// over frames of n samples. Both parts have the shape [..., frequencies, frames].
func (t *Tensor) STFT(n int, options STFTOptions) (re, im *Tensor) {
	operands := []*Tensor{t}
	if options.Window != nil {
		operands = append(operands, options.Window)
	}
	frames := compose("stft", func(s *Scope, in []*Tensor) *Tensor {
		if options.Window != nil {
			options.Window = in[1]
		}
		return options.frames(s, in[0], n).Transpose(-1, -2)
	}, operands...)
	defer frames.Release()
	if options.TwoSided && !frames.invalid() {
		re, im = FFT(frames, Zeros(frames.dtype).Expand(frames.shape()...), n, -2)
	} else {
		re, im = frames.RFFT(n, -2)
	}
	if re.invalid() || re.dtype == t.dtype {
		return re, im
	}
	defer re.Release()
	defer im.Release()
	return re.Cast(t.dtype), im.Cast(t.dtype)
}

// frames returns x's windowed frames as [..., frames, n], in the dtype that x computes in.
func (o STFTOptions) frames(s *Scope, x *Tensor, n int) *Tensor {
	hop, length := cmp.Or(o.Hop, n/4), cmp.Or(o.WindowLength, n)
	if o.Window != nil {
		length = cmp.Or(o.WindowLength, o.Window.Len())
		if o.Window.Rank() != 1 || o.Window.Len() != length {
			return Failed(api.Errorf(ErrShape, "the window has shape %s but must have [%d]", api.FormatShape(o.Window.shape()), length))
		}
		if err := sameDType(x, o.Window); err != nil {
			return Failed(err)
		}
	}
	switch {
	case x.Rank() == 0:
		return Failed(api.Errorf(ErrShape, "a signal needs an axis"))
	case n < 1 || hop < 1 || length < 1 || length > n:
		return Failed(api.Errorf(ErrArgument, "n is %d, the hop %d and the window's length %d, but all must be positive and the window no longer than n", n, hop, length))
	}
	if x = x.widened(); !o.Uncentered {
		x = x.PadWith(PadOptions{Mode: cmp.Or(o.PadMode, PadReflect)}, [2]int{n / 2, n / 2})
	}
	frames := x.Unfold(-1, n, hop)
	if frames.invalid() || o.Window == nil && length == n && !o.Normalized {
		return frames
	}
	window := o.Window
	if window == nil {
		window = s.Ones(x.dtype, length)
	}
	if window = window.widened(); o.Normalized {
		window = window.DivScalar(math.Sqrt(float64(n)))
	}
	return frames.Mul(window.Pad([2]int{(n - length) / 2, (n - length + 1) / 2}))
}

// HannWindow returns a raised cosine of n floats. A periodic window, as
// [Tensor.STFT] needs, is the first n of a symmetric one of n+1.
func HannWindow(dtype DType, n int, periodic bool) *Tensor {
	return noScope.HannWindow(dtype, n, periodic)
}

// HammingWindow is like [HannWindow], but falls to 0.08 and not to 0.
func HammingWindow(dtype DType, n int, periodic bool) *Tensor {
	return noScope.HammingWindow(dtype, n, periodic)
}

// BlackmanWindow is like [HannWindow], with a second cosine that lowers the side lobes.
func BlackmanWindow(dtype DType, n int, periodic bool) *Tensor {
	return noScope.BlackmanWindow(dtype, n, periodic)
}

// HannWindow is the function [HannWindow] for a tensor that belongs to s.
func (s *Scope) HannWindow(dtype DType, n int, periodic bool) *Tensor {
	return s.cosineWindow("hann_window", dtype, n, periodic, 0.5, 0)
}

// HammingWindow is the function [HammingWindow] for a tensor that belongs to s.
func (s *Scope) HammingWindow(dtype DType, n int, periodic bool) *Tensor {
	return s.cosineWindow("hamming_window", dtype, n, periodic, 0.46, 0)
}

// BlackmanWindow is the function [BlackmanWindow] for a tensor that belongs to s.
func (s *Scope) BlackmanWindow(dtype DType, n int, periodic bool) *Tensor {
	return s.cosineWindow("blackman_window", dtype, n, periodic, 0.5, 0.08)
}

// cosineWindow peaks at 1, and has the given weights on its first two harmonics.
func (s *Scope) cosineWindow(op string, dtype DType, n int, periodic bool, first, second float64) *Tensor {
	period := float64(n - 1)
	if periodic && n > 1 {
		period++
	}
	return s.generateFloats(op, dtype, []int{n}, func(start int, values []float64) {
		for j := range values {
			// Measuring from the peak makes the symmetry exact.
			angle := math.Pi * (float64(2*(start+j)) - period) / max(period, 1)
			values[j] = 1 - float64(first*(1-math.Cos(angle))) - float64(second*(1-math.Cos(2*angle)))
		}
	})
}
