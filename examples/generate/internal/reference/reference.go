// Package reference gives tests the real model, and what Hugging Face's
// libraries compute with it.
package reference

import (
	_ "embed"
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kiln/kiln/examples/generate/llama"
	"github.com/kiln/kiln/examples/internal/modeltest"
)

// Recording is what record.py recorded.
type Recording struct {
	Texts []struct {
		Text string
		IDs  []int32
	}
	// Chats are decoded greedily in f32. An answer that is complete includes its end token.
	Chats []struct {
		Question, Text string
		Prompt, Answer []int32
	}
	Whole, Opening Score
}

// Score is the perplexity in f32 of the first tokens of [Passage].
type Score struct {
	Tokens     int
	Perplexity float64
}

// Passage is a text that the model has not seen. A language model wrote it.
//
//go:embed passage.txt
var Passage string

//go:embed reference.json
var recorded []byte

// Read returns the recording.
func Read(t testing.TB) (r Recording) {
	require.NoError(t, json.Unmarshal(recorded, &r))
	require.NotEmpty(t, r.Texts)
	require.NotEmpty(t, r.Chats)
	return r
}

// ModelDir returns the model's directory.
var ModelDir = modeltest.Dir(llama.Fetch)
