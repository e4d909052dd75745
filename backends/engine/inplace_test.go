package engine_test

import (
	"math"
	"slices"
	"testing"

	"github.com/kiln/kiln/api"
)

func TestOutputMayBeAnInput(t *testing.T) {
	forSamples(t, 200, func(t *testing.T, s sampler) {
		d, shape := s.dtype(api.Floats|api.Signed), s.shape(0)
		target := s.destination(d, shape)
		fill := &api.Call{Op: api.Neg, In: []api.View{s.source(d, shape, -11, 12)}}
		*planCall(t, fill) = target
		if err := genericBackend.Run(fill); err != nil {
			t.Fatal(err)
		}
		c := &api.Call{Op: api.Sub, In: []api.View{target, s.source(d, s.broadcastable(shape), -11, 12)}}
		if s.IntN(2) == 0 {
			slices.Reverse(c.In)
		}
		*planCall(t, c) = target
		want, y := numbersAs(&c.In[0], shape), numbersAs(&c.In[1], shape)
		for i := range want {
			want[i] -= y[i]
		}
		requireResult(t, c, want)
	})
}

func TestClampWithAbsentBounds(t *testing.T) {
	forSamples(t, 200, func(t *testing.T, s sampler) {
		d, shape := s.dtype(api.Numbers), s.shape(0)
		c := &api.Call{Op: api.Clamp, In: []api.View{s.source(d, shape, -11, 12), {}, {}}}
		want := numbersAs(&c.In[0], shape)
		for side, limit := range []func(x, y float64) float64{math.Max, math.Min} {
			if s.IntN(2) == 0 {
				c.In[1+side] = s.source(d, s.broadcastable(shape), -11, 12)
				for i, bound := range numbersAs(&c.In[1+side], shape) {
					want[i] = limit(want[i], bound)
				}
			}
		}
		planCall(t, c)
		requireResult(t, c, want)
	})
}
