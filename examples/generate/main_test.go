package main

import (
	"flag"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kiln/kiln/examples/generate/internal/reference"
	"github.com/kiln/kiln/examples/internal/command"
)

type writes []string

func (w *writes) Write(p []byte) (int, error) {
	*w = append(*w, string(p))
	return len(p), nil
}

func TestStreamsTheAnswer(t *testing.T) {
	chat := reference.Read(t).Chats[0]
	var stdout writes
	var stderr strings.Builder
	require.NoError(t, run(t.Context(), []string{"-model", reference.ModelDir(t), chat.Question, "-temperature", "0"}, &stdout, &stderr))
	assert.Equal(t, chat.Text+"\n", strings.Join(stdout, ""))
	assert.Len(t, stdout, len(chat.Answer))
	assert.Empty(t, stderr.String())
}

func TestWrongCalls(t *testing.T) {
	t.Setenv("HF_HUB_CACHE", t.TempDir())
	t.Setenv("HF_HUB_OFFLINE", "1")
	call := func(args ...string) error { return run(t.Context(), args, io.Discard, io.Discard) }
	for _, args := range []string{"", "a -sed 1", "a -temperature NaN", "a -save b", "a -quantize q4_0", "-save b.gguf -quantize q3", "-save model.safetensors"} {
		assert.ErrorIs(t, call(strings.Fields(args)...), command.ErrUsage, args)
	}
	assert.ErrorIs(t, call("-h"), flag.ErrHelp)
	assert.ErrorContains(t, call("--", "-a"), "HF_HUB_OFFLINE")
	assert.ErrorContains(t, call("-model", t.TempDir(), "a"), "config.json")
}
