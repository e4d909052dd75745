package llama_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kiln/kiln/examples/generate/internal/reference"
	"github.com/kiln/kiln/examples/generate/llama"
	"github.com/kiln/kiln/tensor"
)

func generate(ctx context.Context, m *llama.Model, prompt []int32, limit int, sampling llama.Sampling) (ids []int32, err error) {
	for id, err := range m.Generate(ctx, prompt, limit, sampling) {
		if err != nil {
			return ids, err
		}
		ids = append(ids, id)
	}
	return ids, nil
}

func TestCheckpoint(t *testing.T) {
	recorded := reference.Read(t)
	m, err := llama.Load(t.Context(), reference.ModelDir(t))
	require.NoError(t, err)

	t.Run("greedy decoding gives transformers' tokens", func(t *testing.T) {
		for _, chat := range recorded.Chats {
			require.Equal(t, chat.Prompt, m.Encode(llama.Chat(chat.Question)))
			answer, err := generate(t.Context(), m, chat.Prompt, 24, llama.Sampling{})
			require.NoError(t, err)
			assert.Equal(t, chat.Answer, answer)
		}
	})
	t.Run("perplexity is transformers'", func(t *testing.T) {
		perplexity, err := m.Perplexity(t.Context(), m.Encode(reference.Passage)[:recorded.Opening.Tokens])
		require.NoError(t, err)
		assert.InEpsilon(t, recorded.Opening.Perplexity, perplexity, 1e-4)
	})
	t.Run("a seed decides the answer", func(t *testing.T) {
		draw := func(seed uint64) []int32 {
			answer, err := generate(t.Context(), m, m.Encode("Once"), 5, llama.Sampling{Temperature: 1.5, TopP: 0.95, Seed: seed})
			require.NoError(t, err)
			return answer
		}
		first := draw(1)
		assert.Equal(t, first, draw(1))
		assert.NotEqual(t, first, draw(2))
	})
	t.Run("a failed step leaves the sequence as it was", func(t *testing.T) {
		s, err := m.NewSession(3)
		require.NoError(t, err)
		want, err := tensor.Values[float32](s.Feed(t.Context(), 100, 200, 300))
		require.NoError(t, err)
		assert.ErrorContains(t, s.Feed(t.Context(), 1).Err(), "room for 0")
		s.Reset()
		require.NoError(t, s.Feed(t.Context(), 100, 200).Err())
		assert.ErrorContains(t, s.Feed(t.Context(), 1<<20).Err(), "1048576")
		got, err := tensor.Values[float32](s.Feed(t.Context(), 300))
		require.NoError(t, err)
		assert.InDeltaSlice(t, want, got, 1e-3)
	})
	t.Run("wrong calls", func(t *testing.T) {
		fails := func(ctx context.Context, prompt, limit int, sampling llama.Sampling) error {
			_, err := generate(ctx, m, slices.Repeat([]int32{100}, prompt), limit, sampling)
			return err
		}
		assert.ErrorContains(t, fails(t.Context(), 0, 1, llama.Sampling{}), "no tokens")
		assert.ErrorContains(t, fails(t.Context(), 9000, 1, llama.Sampling{}), "has 9000 tokens")
		assert.ErrorContains(t, fails(t.Context(), 1, 0, llama.Sampling{}), "limit")
		assert.ErrorContains(t, fails(t.Context(), 1, 1, llama.Sampling{TopP: 2}), "top-p")
		canceled, cancel := context.WithCancel(t.Context())
		cancel()
		assert.ErrorIs(t, fails(canceled, 1, 1, llama.Sampling{}), context.Canceled)
	})
}

func TestRefusesOtherModels(t *testing.T) {
	config, err := os.ReadFile(filepath.Join(reference.ModelDir(t), "config.json"))
	require.NoError(t, err)
	for _, c := range [][3]string{
		{`"llama"`, `"gpt2"`, `not "gpt2"`},
		{`"mlp_bias": false`, `"mlp_bias": true`, "biases"},
		{`"rope_scaling": null`, `"rope_scaling": {"rope_type": "llama3"}`, "rope scaling"},
		{`"num_attention_heads": 9`, `"num_attention_heads": 0`, "Heads:0"},
		{"", "", "tokenizer.json"},
	} {
		dir := t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(dir, "config.json"), []byte(strings.Replace(string(config), c[0], c[1], 1)), 0o600))
		_, err := llama.Load(t.Context(), dir)
		assert.ErrorContains(t, err, c[2])
	}
}
