// Package modeltest gives the examples' tests their real models.
package modeltest

import (
	"context"
	"os"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// Dir returns a function that gives a model's directory, and fetches it at most once.
// If the model cannot be had, that skips the test, or fails it when CI is "true".
func Dir(fetch func(context.Context) (string, error)) func(testing.TB) string {
	once := sync.OnceValues(func() (string, error) { return fetch(context.Background()) })
	return func(t testing.TB) string {
		dir, err := once()
		if err != nil && os.Getenv("CI") != "true" {
			t.Skip(err)
		}
		require.NoError(t, err)
		return dir
	}
}
