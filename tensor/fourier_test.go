package tensor_test

import (
	"math"
	"testing"

	"github.com/kiln/kiln/tensor"
	"github.com/stretchr/testify/assert"
)

func init() { methodChecks = append(methodChecks, checkFourierMethods, checkSTFT, checkWindows) }

func checkFourierMethods(s *tensor.Scope, check checker) {
	x, y := s.Use(vector(1, -2, 4, 3)), vector(0, 1, 0, 0)
	re, im := x.RFFT(0, -1)
	check(re, []int{3}, 6, -3, 4)
	check(im, []int{3}, 0, 5, 0)
	check(tensor.IRFFT(re, im, 0, 0), []int{4}, 1, -2, 4, 3)
	re, _ = x.View(2, 2).RFFT(4, 0)
	check(re, []int{3, 2}, 5, 1, 1, -2, -3, -5)
	re, im = tensor.FFT(x, y, 0, 0)
	check(re, []int{4}, 6, -2, 4, -4)
	check(im, []int{4}, 1, 5, -1, -5)
	re, im = tensor.IFFT(x, y, 2, 0)
	check(re, []int{2}, -0.5, 1.5)
	check(im, []int{2}, 0.5, -0.5)
}

// checkSTFT has its values from torch.stft.
func checkSTFT(s *tensor.Scope, check checker) {
	x := s.Use(vector(1, -2, 4, 3, 0, 5, -1))
	re, im := x.STFT(4, tensor.STFTOptions{Hop: 3, Window: tensor.HannWindow(tensor.F32, 4, true)})
	check(re, []int{3, 3}, -1, 5, 4, -1, -3, 1, 3, 1, -6)
	check(im, []int{3, 3}, 0, 0, 0, 0, -2, 0, 0, 0, 0)
	re, im = x.Cast(tensor.F16).STFT(4, tensor.STFTOptions{Hop: 3, WindowLength: 3, Uncentered: true, Normalized: true})
	check(re, []int{3, 2}, 1.5, 4, -1.5, -1, 3.5, 4)
	check(im, []int{3, 2}, 0, 0, 1, 0, 0, 0)
	re, im = x.STFT(3, tensor.STFTOptions{Hop: 4, Window: vector(1, 2), PadMode: tensor.PadConstant, TwoSided: true})
	check(re, []int{3, 2}, 2, 3, -1, 3, -1, 3)
	check(im, []int{3, 2}, 0, 0, -math.Sqrt(3), 0, math.Sqrt(3), 0)
}

// checkWindows has its values from PyTorch.
func checkWindows(_ *tensor.Scope, check checker) {
	check(tensor.HannWindow(tensor.F32, 5, true), []int{5}, 0, 0.345492, 0.904508, 0.904508, 0.345492)
	check(tensor.HannWindow(tensor.F64, 4, false), []int{4}, 0, 0.75, 0.75, 0)
	check(tensor.HammingWindow(tensor.F32, 5, true), []int{5}, 0.08, 0.397852, 0.912148, 0.912148, 0.397852)
	check(tensor.HammingWindow(tensor.F64, 4, false), []int{4}, 0.08, 0.77, 0.77, 0.08)
	check(tensor.BlackmanWindow(tensor.F32, 5, true), []int{5}, 0, 0.20077, 0.84923, 0.84923, 0.20077)
	check(tensor.BlackmanWindow(tensor.F64, 4, false), []int{4}, 0, 0.63, 0.63, 0)
	check(tensor.HannWindow(tensor.F32, 1, true), []int{1}, 1)
}

func TestSTFTRefusesBadArguments(t *testing.T) {
	x := counting(16)
	for name, bad := range map[string]struct {
		signal  *tensor.Tensor
		n       int
		options tensor.STFTOptions
	}{
		"no axis":         {counting(), 4, tensor.STFTOptions{}},
		"no samples":      {x, 0, tensor.STFTOptions{Hop: 1}},
		"negative hop":    {x, 4, tensor.STFTOptions{Hop: -1}},
		"long window":     {x, 4, tensor.STFTOptions{Window: counting(5)}},
		"square window":   {x, 4, tensor.STFTOptions{Window: counting(2, 2)}},
		"window's dtype":  {x, 4, tensor.STFTOptions{Window: tensor.Ones(tensor.F64, 4)}},
		"short signal":    {x, 32, tensor.STFTOptions{Uncentered: true, TwoSided: true}},
		"integer samples": {x.Cast(tensor.I32), 4, tensor.STFTOptions{}},
	} {
		re, im := bad.signal.STFT(bad.n, bad.options)
		assert.Error(t, re.Err(), name)
		assert.Error(t, im.Err(), name)
	}
}
