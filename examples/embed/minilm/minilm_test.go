package minilm_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/examples/embed/internal/reference"
	"github.com/kiln/kiln/examples/embed/minilm"
)

const tolerance = 1e-5

var loaded *minilm.Model

func realModel(t testing.TB) *minilm.Model {
	if loaded == nil {
		var err error
		loaded, err = minilm.Load(reference.ModelDir(t))
		require.NoError(t, err)
	}
	return loaded
}

func embeddedCases(t *testing.T) []reference.Case {
	cases := slices.DeleteFunc(reference.Cases(t), func(c reference.Case) bool { return c.Embedding == nil })
	require.NotEmpty(t, cases)
	return cases
}

func assertEmbeddings(t *testing.T, want []reference.Case, got [][]float32, err error) {
	t.Helper()
	if assert.NoError(t, err) && assert.Len(t, got, len(want)) {
		for i, c := range want {
			assert.Len(t, got[i], len(c.Embedding))
			assert.InDeltaSlice(t, c.Embedding, got[i], tolerance, "%.40q", c.Text)
		}
	}
}

func TestIDsEqualHuggingFaces(t *testing.T) {
	model := realModel(t)
	for _, c := range reference.Cases(t) {
		assert.Equal(t, c.IDs, model.Tokenize(c.Text), "%+q", c.Text)
	}
}

func TestConcurrentSentences(t *testing.T) {
	model := realModel(t)
	var requests sync.WaitGroup
	for _, c := range embeddedCases(t) {
		requests.Go(func() {
			got, err := model.Embed(t.Context(), []string{c.Text})
			assertEmbeddings(t, []reference.Case{c}, got, err)
		})
	}
	requests.Wait()
}

// Rows of 256 and 19 tokens share one pass, and rows of 2 to 11 another.
func TestPaddedBatch(t *testing.T) {
	cases := embeddedCases(t)
	var batch [][]int32
	for _, c := range cases {
		batch = append(batch, c.IDs)
	}
	got, err := realModel(t).EmbedBatch(t.Context(), batch)
	assertEmbeddings(t, cases, got, err)
}

func TestManySentencesKeepTheirOrder(t *testing.T) {
	cases := slices.Repeat(embeddedCases(t), 3)
	var sentences []string
	for _, c := range cases {
		sentences = append(sentences, c.Text)
	}
	got, err := realModel(t).Embed(t.Context(), sentences)
	assertEmbeddings(t, cases, got, err)
}

func TestBadBatches(t *testing.T) {
	model := realModel(t)
	_, err := model.EmbedBatch(t.Context(), [][]int32{{101, 30522}})
	assert.ErrorIs(t, err, api.ErrIndex)
	_, err = model.EmbedBatch(t.Context(), [][]int32{{101}, {}})
	assert.ErrorContains(t, err, "0 tokens")
	_, err = model.EmbedBatch(t.Context(), [][]int32{make([]int32, 513)})
	assert.ErrorContains(t, err, "513 tokens")

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = model.Embed(cancelled, []string{"a"})
	assert.ErrorIs(t, err, context.Canceled)

	none, err := model.EmbedBatch(t.Context(), nil)
	assert.NoError(t, err)
	assert.Empty(t, none)
}

// editedModel returns a directory like the model's, with one file edited.
func editedModel(t *testing.T, file string, edit func(string) string) string {
	source, dir := reference.ModelDir(t), t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(dir, "1_Pooling"), 0o700))
	for _, name := range []string{"config.json", "modules.json", "1_Pooling/config.json", "tokenizer.json", "model.safetensors"} {
		from, to := filepath.Join(source, name), filepath.Join(dir, name)
		if name != file {
			require.NoError(t, os.Symlink(from, to))
			continue
		}
		data, err := os.ReadFile(from)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(to, []byte(edit(string(data))), 0o600))
	}
	return dir
}

func TestOtherModelsAreRefused(t *testing.T) {
	for _, c := range []struct{ file, old, replacement, message string }{
		{"config.json", `"bert"`, `"mpnet"`, "mpnet"},
		{"config.json", `heads": 12`, `heads": 0`, "0 heads"},
		{"config.json", `layers": 6`, `layers": 2000000000`, "encoder.layer.6."},
		{"config.json", "1536", "1024", "[1024 384]"},
		{"modules.json", "models.Normalize", "models.Dense", "Dense"},
		{"1_Pooling/config.json", `mean_tokens": true`, `mean_tokens": false`, "mean pooling"},
		{"1_Pooling/config.json", `cls_token": false`, `cls_token": true`, "mean pooling"},
	} {
		_, err := minilm.Load(editedModel(t, c.file, func(s string) string { return strings.Replace(s, c.old, c.replacement, 1) }))
		assert.ErrorContains(t, err, c.message)
	}
}

func TestConfigSavedOnWindows(t *testing.T) {
	model, err := minilm.Load(editedModel(t, "config.json", func(s string) string {
		return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n")
	}))
	require.NoError(t, err)
	first := embeddedCases(t)[:1]
	got, err := model.Embed(t.Context(), []string{first[0].Text})
	assertEmbeddings(t, first, got, err)
}

func BenchmarkEmbedBatch(b *testing.B) {
	model, random := realModel(b), rand.New(rand.NewPCG(1, 2))
	for _, size := range []struct{ sentences, tokens int }{{1, 16}, {1, 128}, {7, 37}, {32, 128}} {
		batch := make([][]int32, size.sentences)
		for i := range batch {
			for range size.tokens {
				batch[i] = append(batch[i], random.Int32N(30522))
			}
		}
		b.Run(fmt.Sprintf("%dx%d", size.sentences, size.tokens), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := model.EmbedBatch(b.Context(), batch); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.N*size.sentences*size.tokens)/b.Elapsed().Seconds(), "tokens/s")
		})
	}
}

func TestInt8KeepsTheDirectionOfEachVector(t *testing.T) {
	model, err := minilm.LoadInt8(reference.ModelDir(t))
	require.NoError(t, err)
	for _, c := range embeddedCases(t) {
		got, err := model.Embed(t.Context(), []string{c.Text})
		require.NoError(t, err)
		var cosine float64
		for i, want := range c.Embedding {
			cosine += float64(want) * float64(got[0][i])
		}
		t.Logf("%.5f for %.40q", cosine, c.Text)
		assert.InDelta(t, 1, cosine, 0.01, "%.40q", c.Text)
	}
}
