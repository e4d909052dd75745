// Package reference gives tests the real model, and what sentence-transformers
// computes with it.
package reference

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kiln/kiln/examples/embed/minilm"
	"github.com/kiln/kiln/examples/internal/modeltest"
)

// Case is one text. Only some have an embedding.
type Case struct {
	Text      string
	IDs       []int32
	Embedding []float32
}

//go:embed reference.jsonl
var recorded []byte

// Cases returns what record.py recorded.
func Cases(t testing.TB) []Case {
	var cases []Case
	for line := range bytes.Lines(recorded) {
		var c Case
		require.NoError(t, json.Unmarshal(line, &c))
		cases = append(cases, c)
	}
	require.NotEmpty(t, cases)
	return cases
}

// ModelDir returns the model's directory.
var ModelDir = modeltest.Dir(minilm.Fetch)
