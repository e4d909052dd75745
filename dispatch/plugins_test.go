package dispatch_test

import (
	"errors"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/dispatch"
)

func TestAPluginInTheFile(t *testing.T) {
	path := setUp(t, "", "", "\ufeffbackend = 'vendor'\r\n[Plugins.Vendor]\r\nPath = './bin/p'\r\n"+
		"args = ['-v']\r\nenv = ['A=b']\r\nsha256 = 'ab'\r\ntimeout = '3s'\r\n")
	_, err := dispatch.Default()
	require.ErrorIs(t, err, dispatch.ErrConfig)
	assert.ErrorContains(t, err, `must import _ "github.com/kiln/kiln/backends/plugin"`)

	var got dispatch.Plugin
	dispatch.OpenPluginsWith(func(p dispatch.Plugin) (api.Backend, error) {
		got = p
		return newPartial(nil), nil
	})
	t.Cleanup(dispatch.ForgetPlugins)
	_, err = dispatch.Default()
	require.NoError(t, err)
	assert.Equal(t, dispatch.Plugin{
		Path: filepath.Join(filepath.Dir(path), "bin", "p"), Args: []string{"-v"}, Env: []string{"A=b"}, SHA256: "ab", Timeout: 3 * time.Second,
	}, got)
}

func TestWrongPluginsInTheFile(t *testing.T) {
	for text, want := range map[string]string{
		"plugins = 'a'":                          ":1: each plugin must be a table",
		"[plugins]\na = 'b'":                     ":2: each plugin must be a table",
		"[plugins.a]":                            `the plugin "a" has no path`,
		"[plugins.a]\nprogram = 'b'":             `:2: unknown key "program"`,
		"[plugins.a]\nargs = '-v'":               ":2: args must be a list",
		"[plugins.a]\nenv = ['A']":               ":2: env must be a list",
		"[plugins.a]\ntimeout = 30":              ":2: timeout must be a time",
		"[plugins.a]\nsha256 = ''":               ":2: sha256 must be",
		"[plugins.a]\npath = 'b'\n[plugins.A]\n": `:3: the plugin "a" is named twice`,
	} {
		setUp(t, "", "", text)
		_, err := dispatch.Default()
		require.ErrorIs(t, err, dispatch.ErrConfig, text)
		assert.ErrorContains(t, err, want)
	}
}

func TestAFailedStartIsTriedAgainLater(t *testing.T) {
	setUp(t, "", "", "[plugins.vendor]\npath = 'p'")
	starts := 0
	dispatch.OpenPluginsWith(func(dispatch.Plugin) (api.Backend, error) {
		if starts++; starts == 1 {
			return nil, errors.New("the device is busy")
		}
		return newPartial(nil), nil
	})
	t.Cleanup(dispatch.ForgetPlugins)
	usual := *dispatch.RetryAfter
	t.Cleanup(func() { *dispatch.RetryAfter = usual })

	_, err := dispatch.Named("vendro")
	require.ErrorContains(t, err, "vendor")
	require.Zero(t, starts, "a misspelt name starts nothing")

	*dispatch.RetryAfter = time.Hour
	for range 2 {
		_, err = dispatch.Named("vendor")
		require.ErrorContains(t, err, "the device is busy")
	}
	*dispatch.RetryAfter = 0
	for range 2 {
		_, err = dispatch.Named("vendor")
		require.NoError(t, err)
	}
	assert.Equal(t, 2, starts)
}
