package engine_test

import (
	"slices"
	"testing"

	"github.com/kiln/kiln/api"
)

func TestRopeOnAnyLayout(t *testing.T) {
	forSamples(t, 300, func(t *testing.T, s sampler) {
		sizes := s.sizes(oneOf(s, 500, 500, 5000, 40_000), []int{1, 2}, []int{1, 3, 9}, []int{1, 5, 70}, append(around(2, 16, 32), 2049))
		pairShape := sizes[s.IntN(len(sizes)):]
		shape, pairs := slices.Clone(pairShape), sizes[3]
		shape[len(shape)-1] *= 2
		d, interleaved := s.dtype(api.Floats), s.IntN(2) == 0
		c := &api.Call{Op: api.Rope, In: []api.View{
			s.reals(d, shape, 2), s.reals(d, s.broadcastable(pairShape), 1), s.reals(d, s.broadcastable(pairShape), 1),
		}}
		c.Attrs.SetBool(api.AttrInterleaved, interleaved)
		planCall(t, c)

		want, sin := numbersAs(&c.In[0], shape), numbersAs(&c.In[2], pairShape)
		for i, cos := range numbersAs(&c.In[1], pairShape) {
			a, b := i+i/pairs*pairs, i+i/pairs*pairs+pairs
			if interleaved {
				a, b = 2*i, 2*i+1
			}
			want[a], want[b] = want[a]*cos-want[b]*sin[i], want[b]*cos+want[a]*sin[i]
		}
		requireClose(t, oneOf(s, allBackends...), c, want, 2)
	})
}
