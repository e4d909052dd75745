// Package reference gives tests the real model, and what sentence-transformers
// computes with it.
package reference

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"os"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kiln/kiln/examples/embed/minilm"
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

var fetch = sync.OnceValues(func() (string, error) { return minilm.Fetch(context.Background()) })

// ModelDir returns the model's directory. If the model cannot be had, it skips
// the test, or fails it when CI is "true".
func ModelDir(t testing.TB) string {
	dir, err := fetch()
	if err != nil && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	require.NoError(t, err)
	return dir
}
