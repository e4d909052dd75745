package llama_test

import (
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kiln/kiln/examples/generate/internal/reference"
	"github.com/kiln/kiln/examples/generate/llama"
	"github.com/kiln/kiln/formats/gguf"
	"github.com/kiln/kiln/quant"
)

func TestGGUF(t *testing.T) {
	if testing.Short() {
		t.Skip("converts and runs the whole model")
	}
	recorded, path := reference.Read(t), filepath.Join(t.TempDir(), "model.gguf")
	require.NoError(t, llama.SaveGGUF(t.Context(), path, reference.ModelDir(t), quant.GGUFQ80))
	m, err := llama.Load(t.Context(), path)
	require.NoError(t, err)

	t.Run("the tokenizer comes along", func(t *testing.T) {
		for _, c := range recorded.Texts {
			assert.Equal(t, c.IDs, append([]int32{}, m.Encode(c.Text)...), "%+q", c.Text)
		}
	})
	t.Run("Q8_0's perplexity is within 1% of transformers' in f32", func(t *testing.T) {
		perplexity, err := m.Perplexity(t.Context(), m.Encode(reference.Passage))
		require.NoError(t, err)
		assert.InEpsilon(t, recorded.Whole.Perplexity, perplexity, 0.01)
		t.Log(perplexity, recorded.Whole)
	})
	t.Run("it gives transformers' answer", func(t *testing.T) {
		// Whether to stop after the sentence is nearly a tie in f32, which rounding may tip.
		chat := recorded.Chats[0]
		sentence := chat.Answer[:len(chat.Answer)-1]
		answer, err := generate(t.Context(), m, chat.Prompt, len(sentence), llama.Sampling{})
		require.NoError(t, err)
		assert.Equal(t, sentence, answer)
	})
	t.Run("other models are refused", func(t *testing.T) {
		file, err := gguf.Open(path)
		require.NoError(t, err)
		defer file.Close()
		for want, change := range map[string]gguf.Metadata{
			`not "qwen2"`:       {"general.architecture": "qwen2"},
			"llama-bpe":         {"tokenizer.ggml.pre": "llama-bpe"},
			"rope scaling":      {"llama.rope.scaling.type": "yarn"},
			"rope on 32":        {"llama.rope.dimension_count": uint32(32)},
			"KeyHeads:2":        {"llama.attention.head_count_kv": uint32(2)},
			"llama.block_count": {"llama.block_count": "30"},
			"token_embd.weight": {},
		} {
			metadata, other := file.Metadata(), filepath.Join(t.TempDir(), "other.gguf")
			maps.Copy(metadata, change)
			require.NoError(t, gguf.Save(other, nil, metadata))
			_, err := llama.Load(t.Context(), other)
			assert.ErrorContains(t, err, want)
		}
		page := filepath.Join(t.TempDir(), "page.gguf")
		require.NoError(t, os.WriteFile(page, []byte("<!DOCTYPE html><html><body>Not found</body></html>"), 0o600))
		_, err = llama.Load(t.Context(), page)
		assert.ErrorContains(t, err, "HTML")
		assert.ErrorContains(t, llama.SaveGGUF(t.Context(), page, path, quant.Q4Block), "q8_0 or q4_0")
	})
}
