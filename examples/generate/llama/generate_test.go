package llama

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kiln/kiln/tensor"
)

const draws = 4000

func shares(t *testing.T, s Sampling, weights ...float64) []float64 {
	logits, random := tensor.FromSlice(weights, len(weights)).Log().Cast(tensor.F32), tensor.NewGenerator(7)
	found := make([]float64, len(weights))
	for range draws {
		id, err := tensor.Item[int64](s.choose(logits, random))
		require.NoError(t, err)
		found[id] += 1.0 / draws
	}
	return found
}

func TestSamplingFollowsTheChances(t *testing.T) {
	for s, want := range map[Sampling][]float64{
		{}:                             {0, 1, 0, 0},
		{Temperature: 1e-300, TopP: 1}: {0, 1, 0, 0},
		{Temperature: 1}:               {0, 1, 0, 0},
		{Temperature: 1, TopP: 1}:      {0.1, 0.4, 0.2, 0.3},
		{Temperature: 1, TopP: 0.5}:    {0, 4.0 / 7, 0, 3.0 / 7},
		{Temperature: 0.5, TopP: 0.9}:  {0, 16.0 / 29, 4.0 / 29, 9.0 / 29},
	} {
		for i, share := range shares(t, s, 1, 4, 2, 3) {
			// Four standard deviations, which is none for a token that must not be drawn.
			assert.InDelta(t, want[i], share, 4*math.Sqrt(want[i]*(1-want[i])/draws)+1e-9, "token %d of %+v", i, s)
		}
	}
}

func TestTopPKeepsAsManyTokensAsItTakes(t *testing.T) {
	weights := make([]float64, 200)
	for i := range weights {
		weights[i] = 1e4 - float64(i)
	}
	// The first 99 hold 49.75% of the mass, and the first 100 hold 50.25%.
	for i, share := range shares(t, Sampling{Temperature: 1, TopP: 0.5}, weights...) {
		assert.Equal(t, i < 100, share > 0, "token %d", i)
	}
}
