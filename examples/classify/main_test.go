package main

import (
	"bytes"
	"flag"
	"image/jpeg"
	"image/png"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kiln/kiln/examples/classify/internal/reference"
	"github.com/kiln/kiln/examples/internal/command"
)

func fileOf(t *testing.T, data []byte) string {
	path := filepath.Join(t.TempDir(), "picture")
	require.NoError(t, os.WriteFile(path, data, 0o600))
	return path
}

func TestPrintsFiveLabels(t *testing.T) {
	var picture bytes.Buffer
	require.NoError(t, png.Encode(&picture, reference.Pattern(300, 437)))
	var stdout strings.Builder
	require.NoError(t, run(t.Context(), []string{"-model", reference.ModelDir(t), fileOf(t, picture.Bytes())}, &stdout, io.Discard))
	assert.Regexp(t, `^ *\d+\.\d%  web site, website, internet site, site\n(.+\n){4}$`, stdout.String())
}

func TestWrongCalls(t *testing.T) {
	t.Setenv("HF_HUB_CACHE", t.TempDir())
	t.Setenv("HF_HUB_OFFLINE", "1")
	var encoded bytes.Buffer
	require.NoError(t, jpeg.Encode(&encoded, reference.Pattern(16, 16), nil))
	picture := encoded.Bytes()
	// The frame header holds the bits of a sample, the height and the width.
	huge := bytes.Replace(picture, []byte{8, 0, 16, 0, 16}, []byte{8, 255, 255, 255, 255}, 1)

	call := func(args ...string) error { return run(t.Context(), args, io.Discard, io.Discard) }
	assert.ErrorIs(t, call(), command.ErrUsage)
	assert.ErrorIs(t, call("a", "b"), command.ErrUsage)
	assert.ErrorIs(t, call("-h"), flag.ErrHelp)
	assert.ErrorIs(t, call(filepath.Join(t.TempDir(), "absent")), os.ErrNotExist)
	assert.ErrorContains(t, call(fileOf(t, []byte("text"))), "JPEG or PNG")
	assert.ErrorContains(t, call(fileOf(t, huge)), "65535x65535")
	assert.ErrorContains(t, call(fileOf(t, picture)), "HF_HUB_OFFLINE")
	assert.ErrorContains(t, call("-model", t.TempDir(), fileOf(t, picture)), "config.json")
}
