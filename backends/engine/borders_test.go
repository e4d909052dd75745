package engine_test

import (
	"math"
	"testing"

	"github.com/kiln/kiln/api"
)

// paddedFrom is the index of x that index i of a padded axis shows, or -1 for the constant.
func paddedFrom(mode string, i, size, before, after int) int {
	switch i -= before; {
	case i >= 0 && i < size:
		return i
	case mode == api.PadReflect:
		return max(-i, min(i, 2*(size-1)-i))
	case mode == api.PadReplicate:
		return min(max(i, 0), size-1)
	case mode == api.PadCircular:
		first, kept := max(-before, 0), size+min(before, 0)+min(after, 0)
		return first + (i-first+kept)%kept
	}
	return -1
}

func TestPadOnAnyLayout(t *testing.T) {
	forSamples(t, 120, func(t *testing.T, s sampler) {
		shape, mode := s.shape(0), oneOf(s, api.PadConstant, api.PadReflect, api.PadReplicate, api.PadCircular)
		c := &api.Call{Op: api.Pad, In: []api.View{s.source(s.dtype(api.AllDTypes), shape, 0, 128)}}
		c.Attrs.SetText(api.AttrMode, mode)
		if mode == api.PadConstant {
			c.Attrs.SetNumber(api.AttrValue, api.NumberOf(1.0))
		}
		var pads []int
		sources, padded := []int{0}, s.IntN(len(shape)+1)
		for axis, size := range shape {
			var before, after int
			if axis >= len(shape)-padded {
				before, after = oneOf(s, 0, 1, size/2, -size/3)%size, oneOf(s, 0, 1, 3, -size/3)%size
				pads = append(pads, before, after)
			}
			var next []int
			for _, outer := range sources {
				for i := range before + size + after {
					from := paddedFrom(mode, i, size, before, after)
					if from >= 0 {
						from += outer * size
					}
					next = append(next, max(from, -1))
				}
			}
			sources = next
		}
		c.Attrs.SetInts(api.AttrPads, pads)
		out := planCall(t, c)
		*out = oneOf(s, *out, s.destination(out.DType, out.Shape))

		x, want := append([]float64{1}, numbersAs(&c.In[0], shape)...), make([]float64, len(sources))
		for i, from := range sources {
			want[i] = x[from+1]
		}
		requireResultOn(t, oneOf(s, allBackends...), c, want)
	})
}

func TestTrianglesOnAnyLayout(t *testing.T) {
	forSamples(t, 120, func(t *testing.T, s sampler) {
		shape := s.shape(2)
		rows, cols := shape[len(shape)-2], shape[len(shape)-1]
		diagonal := oneOf(s, 0, 0, 1, -1, cols/2, -rows/2, cols, -rows, math.MaxInt, math.MinInt)
		c := &api.Call{Op: oneOf(s, api.Tril, api.Triu), In: []api.View{s.source(s.dtype(api.AllDTypes), shape, 0, 128)}}
		c.Attrs.SetInt(api.AttrDiagonal, diagonal)
		out := planCall(t, c)
		*out = oneOf(s, *out, s.destination(out.DType, shape))

		want := numbersAs(&c.In[0], shape)
		for i := range want {
			if above := i%cols - i/cols%rows; c.Op == api.Tril && above > diagonal || c.Op == api.Triu && above < diagonal {
				want[i] = 0
			}
		}
		requireResultOn(t, oneOf(s, allBackends...), c, want)
	})
}
