package main

import (
	"encoding/json"
	"flag"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kiln/kiln/examples/embed/internal/reference"
	"github.com/kiln/kiln/examples/internal/command"
)

func TestPrintsVectors(t *testing.T) {
	cases := reference.Cases(t)
	short, long := cases[0], cases[5]
	var stdout, stderr strings.Builder
	args := []string{"-model", reference.ModelDir(t), short.Text, long.Text, "-json"}
	require.NoError(t, run(t.Context(), args, &stdout, &stderr))
	var vectors [][]float32
	require.NoError(t, json.Unmarshal([]byte(stdout.String()), &vectors))
	require.Len(t, vectors, 2)
	assert.InDeltaSlice(t, short.Embedding, vectors[0], 1e-5)
	assert.InDeltaSlice(t, long.Embedding, vectors[1], 1e-5)
	assert.Equal(t, "embed: the model reads only the first 256 tokens of sentence 2\n", stderr.String())
}

func TestPrintsSimilarities(t *testing.T) {
	var out strings.Builder
	require.NoError(t, printSimilarities(&out, []string{"a", "b\x1b\n"}, [][]float32{{1, 0}, {-0.6, 0.8}}))
	assert.Equal(t, `         1      2
  1  1.000 -0.600  "a"
  2 -0.600  1.000  "b\x1b\n"
`, out.String())
}

func TestWrongCalls(t *testing.T) {
	t.Setenv("HF_HUB_CACHE", t.TempDir())
	t.Setenv("HF_HUB_OFFLINE", "1")
	call := func(args ...string) error { return run(t.Context(), args, io.Discard, io.Discard) }
	assert.ErrorIs(t, call(), command.ErrUsage)
	assert.ErrorIs(t, call("a", "-jsn"), command.ErrUsage)
	assert.ErrorIs(t, call("-h"), flag.ErrHelp)
	assert.ErrorContains(t, call("a"), "HF_HUB_OFFLINE")
	assert.ErrorContains(t, call("-model", t.TempDir(), "a"), "config.json")
}
