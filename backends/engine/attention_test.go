package engine_test

import (
	"bytes"
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/kiln/kiln/api"
	"github.com/stretchr/testify/require"
)

// plainAttention computes a planned call one query at a time.
func plainAttention(c *api.Call) (out []float64) {
	q, k, v := &c.In[0], &c.In[1], &c.In[2]
	queries, keys, keyDim, valueDim := q.Shape[2], k.Shape[2], q.Shape[3], v.Shape[3]
	scoreShape := []int{q.Shape[0], q.Shape[1], queries, keys}
	qs, ks, vs := numbersAs(q, q.Shape), numbersAs(k, k.Shape), numbersAs(v, v.Shape)
	mask, bias := numbersOr(&c.In[3], scoreShape, 1), numbersOr(&c.In[4], scoreShape, 0)
	ahead := map[string]int{api.None: keys, api.CausalTopLeft: 0, api.CausalBottomRight: keys - queries}[c.Attrs.Text(api.AttrCausal)]
	for row := range q.Shape[0] * q.Shape[1] * queries {
		firstKey := row / queries / (q.Shape[1] / k.Shape[1]) * keys
		scores, seen := make([]float64, keys), false
		for key := range scores {
			score := 0.0
			for i := range keyDim {
				score += qs[row*keyDim+i] * ks[(firstKey+key)*keyDim+i]
			}
			score *= c.Attrs.Float(api.AttrScale)
			if softcap := c.Attrs.Float(api.AttrSoftcap); softcap != 0 {
				score = softcap * math.Tanh(score/softcap)
			}
			scores[key] = math.Inf(-1)
			if mask[row*keys+key] != 0 && key <= row%queries+ahead {
				scores[key] = score + bias[row*keys+key]
			}
			seen = seen || !math.IsInf(scores[key], -1)
		}
		sums := make([]float64, valueDim)
		if seen {
			for key, weight := range plainSoftmax(scores) {
				if math.IsInf(scores[key], -1) {
					continue
				}
				for i := range sums {
					sums[i] += weight * vs[(firstKey+key)*valueDim+i]
				}
			}
		}
		out = append(out, sums...)
	}
	return out
}

// mask is random, or hides a run of keys, which may be whole tiles or all of them.
func (s sampler) mask(scoreShape []int) api.View {
	batch, keys := scoreShape[0], scoreShape[3]
	if s.IntN(2) == 0 {
		return s.source(api.Bool, s.broadcastable(scoreShape), 0, 2)
	}
	shape := oneOf(s, []int{batch, 1, 1, keys}, []int{scoreShape[2], keys})
	shown := make([]bool, (&api.Layout{Shape: shape}).Len())
	first, end := oneOf(s, 0, 100, s.IntN(keys+1)), oneOf(s, keys, 256, s.IntN(keys+1))
	for i := range shown {
		shown[i] = i%keys < first || i%keys >= end
	}
	return api.ViewOf(shown, shape...)
}

func TestAttentionOnAnyLayout(t *testing.T) {
	forSamples(t, 400, func(t *testing.T, s sampler) {
		d := oneOf(s, api.F32, s.dtype(api.Floats))
		sizes := s.sizes(oneOf(s, 3000, 30_000, 200_000), []int{1, 2}, []int{1, 2}, []int{1, 1, 3, 8},
			around(2, 4, 12, 16, 32, 64, 128), around(1, 6, 128, 256, 384), []int{0, 1, 5, 8, 8, 32, 33, 513})
		batch, keyHeads, heads, queries, keys, keyDim := sizes[0], sizes[1], sizes[1]*sizes[2], sizes[3], sizes[4], sizes[5]
		scoreShape := []int{batch, heads, queries, keys}
		c := &api.Call{Op: api.Attention, In: []api.View{
			s.reals(d, []int{batch, heads, queries, keyDim}, 2),
			s.reals(d, []int{batch, keyHeads, keys, keyDim}, 2),
			s.reals(d, []int{batch, keyHeads, keys, oneOf(s, 1, 5, 7, 16, 33)}, 1),
			s.maybe(s.mask(scoreShape)),
			s.maybe(s.reals(d, s.broadcastable(scoreShape), 3)),
		}}
		c.Attrs.SetText(api.AttrCausal, oneOf(s, api.None, api.CausalTopLeft, api.CausalBottomRight))
		c.Attrs.SetFloat(api.AttrSoftcap, oneOf(s, 0, 0, 2.5))
		if s.IntN(4) == 0 {
			c.Attrs.SetFloat(api.AttrScale, -0.03)
		}
		planCall(t, c)
		requireClose(t, oneOf(s, allBackends...), c, plainAttention(c), 32)
	})
}

// attentionPaths are query heads to a key head, queries and keys. They lead to queries
// in rows and in columns, each with the keys whole and in spans.
var attentionPaths = [][3]int{{1, 3, 40}, {4, 1, 700}, {2, 5, 390}, {1, 13, 450}, {2, 70, 140}, {16, 1, 520}}

// maskedAttention is a call with dense keys and values, of which some are hidden.
func (s sampler) maskedAttention(d api.DType, path [3]int, dim int) *api.Call {
	const keyHeads = 2
	heads, queries, keys := keyHeads*path[0], path[1], path[2]
	cache := func() api.View {
		v := api.View{DType: d, Layout: api.RowMajor(1, keyHeads, keys, dim)}
		v.Data = api.Bytes(make([]uint64, v.Len()))[:v.Len()*d.Size()]
		for i := range v.Len() {
			setNumber(&v, i, s.Float64()-0.5)
		}
		return v
	}
	c := &api.Call{Op: api.Attention, In: []api.View{
		s.reals(d, []int{1, heads, queries, dim}, 2), cache(), cache(), s.maybe(s.mask([]int{1, heads, queries, keys})),
	}}
	c.Attrs.SetText(api.AttrCausal, oneOf(s, api.None, api.CausalBottomRight))
	return c
}

func TestAttentionShowsNaNAndInfOnlyToQueriesThatSeeThem(t *testing.T) {
	forSamples(t, 20*len(attentionPaths), func(t *testing.T, s sampler) {
		const dim = 5
		path := attentionPaths[s.seed%len(attentionPaths)]
		c, keys := s.maskedAttention(oneOf(s, api.F32, s.dtype(api.Floats)), path, dim), path[2]
		poisoned := &c.In[oneOf(s, 1, 2, 2)]
		for range 2 {
			key := oneOf(s, 0, keys-2, keys-1, s.IntN(keys))
			setNumber(poisoned, key*dim+s.IntN(dim), oneOf(s, math.NaN(), math.Inf(1), math.Inf(-1)))
		}
		planCall(t, c)
		requireClose(t, oneOf(s, allBackends...), c, plainAttention(c), 32)
	})
}

func TestAttentionHasTheSameBitsOnAnyThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	forSamples(t, 3*len(attentionPaths), func(t *testing.T, s sampler) {
		c := s.maskedAttention(s.dtype(api.Floats), attentionPaths[s.seed%len(attentionPaths)], 64)
		backend := oneOf(s, allBackends...)
		var alone []byte
		for _, c.Threads = range []int{1, 2, 3, 8} {
			result := planCall(t, c).Data
			require.NoError(t, backend.Run(c))
			if alone == nil {
				alone = result
			}
			require.True(t, bytes.Equal(alone, result), "%v on %d threads", c, c.Threads)
		}
	})
}

func TestLongAttentionNeedsLittleMemory(t *testing.T) {
	if testing.Short() || len(vectorBackends) == 0 {
		t.Skip("too slow without native vector kernels")
	}
	const tokens, dim = 16_384, 16
	// All scores are equal, so query i gets the mean of the values 0 to i.
	values, want := make([]float32, tokens*dim), make([]float64, tokens*dim)
	for i := range values {
		values[i], want[i] = float32(i/dim), float64(i/dim)/2
	}
	ones := api.ViewOf(slices.Repeat([]float32{1}, tokens*dim), 1, 1, tokens, dim)
	c := &api.Call{Op: api.Attention, In: []api.View{
		ones, ones, api.ViewOf(values, 1, 1, tokens, dim),
		api.ViewOf(slices.Repeat([]bool{true}, tokens), tokens), api.ViewOf(make([]float32, tokens), tokens),
	}}
	c.Attrs.SetText(api.AttrCausal, api.CausalTopLeft)
	planCall(t, c)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	requireClose(t, vectorBackends[0], c, want, 32)
	runtime.ReadMemStats(&after)
	require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(64_000_000))
}

func TestAttentionKeepsNaNsThatItSeesAndNoOthers(t *testing.T) {
	nan := float32(math.NaN())
	for _, backend := range allBackends {
		c := &api.Call{Op: api.Attention, In: []api.View{
			api.ViewOf([]float32{1, 1}, 1, 1, 2, 1), api.ViewOf([]float32{1, nan}, 1, 1, 2, 1), api.ViewOf([]float32{5, 7}, 1, 1, 2, 1),
		}}
		c.Attrs.SetText(api.AttrCausal, api.CausalTopLeft)
		planCall(t, c)
		requireResultOn(t, backend, c, []float64{5, math.NaN()})
	}
}

func TestAttentionSurvivesHugeScoresInAnyTile(t *testing.T) {
	const keys = 300
	for _, backend := range allBackends {
		for _, winner := range []int{0, 150, keys - 1} {
			k, v := slices.Repeat([]float32{-1e30}, keys), slices.Repeat([]float32{1}, keys)
			k[winner], v[winner] = 1e30, 9
			c := &api.Call{Op: api.Attention, In: []api.View{
				api.ViewOf([]float32{1}, 1, 1, 1, 1), api.ViewOf(k, 1, 1, keys, 1), api.ViewOf(v, 1, 1, keys, 1),
			}}
			planCall(t, c)
			requireResultOn(t, backend, c, []float64{9})
		}
	}
}
