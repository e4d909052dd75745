package minilm_test

import (
	"os"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kiln/kiln/backends/plugin"
	"github.com/kiln/kiln/dispatch"
)

// TestMain lets the test binary stand in for kiln-plugin.
func TestMain(m *testing.M) {
	if os.Getenv("KILN_PLUGIN") != "" {
		dispatcher, err := dispatch.Default()
		if err != nil {
			panic(err)
		}
		plugin.Serve(dispatcher.Backend())
	}
	m.Run()
}

var registerPlugin = sync.OnceValue(func() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	return plugin.Register("self", plugin.Config{Path: self})
})

// usePlugin makes realModel load its weights into a plugin.
func usePlugin(t testing.TB) {
	require.NoError(t, registerPlugin())
	require.NoError(t, dispatch.Configure(dispatch.Config{Backend: "self"}))
	loaded = nil
	t.Cleanup(func() {
		loaded = nil
		assert.NoError(t, dispatch.Configure(dispatch.Config{}))
	})
}

func TestThroughAPlugin(t *testing.T) {
	usePlugin(t)
	TestPaddedBatch(t)
}

func BenchmarkThroughAPlugin(b *testing.B) {
	usePlugin(b)
	BenchmarkEmbedBatch(b)
}
