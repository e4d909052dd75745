package gguf_test

import (
	"bytes"
	"encoding/binary"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kiln/kiln/formats/gguf"
	"github.com/kiln/kiln/formats/internal/store"
)

// build joins a version 3 header's fields. An int takes 64 bits and a rune 32.
func build(fields ...any) []byte {
	file := []byte("GGUF\x03\x00\x00\x00")
	for _, field := range fields {
		switch field := field.(type) {
		case int:
			file = binary.LittleEndian.AppendUint64(file, uint64(field))
		case rune:
			file = binary.LittleEndian.AppendUint32(file, uint32(field))
		case string:
			file = append(binary.LittleEndian.AppendUint64(file, uint64(len(field))), field...)
		}
	}
	return append(file, make([]byte, 128)...)
}

const f32, u32, text, array, q80 rune = 0, 4, 8, 9, 8

var badFiles = []struct {
	message string
	file    []byte
}{
	{"Git LFS pointer", []byte("version https://git-lfs.github.com/spec/v1\n")},
	{"HTML", []byte("<html>")},
	{"pickle", []byte("\x80\x02\x8a\x0a")},
	{"not a GGUF file", []byte("Entry not found")},
	{"big-endian", []byte("GGUF\x00\x00\x00\x03")},
	{"version 1", []byte("GGUF\x01\x00\x00\x00")},
	{"more than the limits", build(-1, 0)},
	{"truncated", build(0, 1, -1)},
	{"truncated", build(0, 1, "k", array, text, 1<<30)},
	{"truncated", build(0, 1, "k", array, u32, -1)},
	{"unknown type 13", build(0, 1, "k", rune(13))},
	{"nested", build(append([]any{0, 1, "k", array}, slices.Repeat([]any{array, 1}, 9)...)...)},
	{`"k" appears twice`, build(0, 2, "k", text, "a", "k", text, "b")},
	{"above 0", build(0, 1, "general.alignment", u32, rune(0))},
	{"17 axes", build(1, 0, "x", rune(17))},
	{"too many elements", build(1, 0, "x", rune(1), -1, f32, 0)},
	{"multiple of 32", build(1, 0, "x", rune(1), 5, q80, 0)},
	{"the alignment is 32", build(1, 0, "x", rune(0), f32, 4)},
	{"truncated", build(1, 0, "x", rune(0), f32, 1<<30)},
	{`"y" overlaps`, build(2, 0, "x", rune(0), f32, 0, "y", rune(0), f32, 0)},
	{`"x" appears twice`, build(2, 0, "x", rune(0), f32, 0, "x", rune(0), f32, 32)},
}

func TestBadFilesAreNamed(t *testing.T) {
	for _, c := range badFiles {
		_, err := parse(c.file)
		assert.ErrorIs(t, err, store.ErrFormat, "%q", c.file)
		assert.ErrorContains(t, err, c.message, "%q", c.file)
	}
}

func TestTruncationsAreNamed(t *testing.T) {
	file, err := os.ReadFile(recorded)
	require.NoError(t, err)
	for size := 0; size < len(file); size += 1 + size/200 {
		_, err := parse(file[:size])
		require.ErrorContains(t, err, "truncated", "%d bytes", size)
	}
}

// FuzzRead checks that a file is either refused as invalid, or loads into no more
// memory than it has bytes and can be written again.
func FuzzRead(f *testing.F) {
	f.Add(build(1, 2, "a", array, text, 1, "b", "c", array, array, 1, u32, 1, rune(7), "x", rune(2), 32, 1, q80, 0))
	for _, c := range badFiles {
		f.Add(c.file)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := parse(data)
		if err != nil {
			require.ErrorIs(t, err, store.ErrFormat)
			require.NotContains(t, err.Error(), "\x1b")
			return
		}
		total := 0
		for _, p := range file.Parameters() {
			x, err := file.Tensor(p.Name)
			require.NoError(t, err)
			require.Equal(t, p.Descriptor, x.Descriptor())
			total += p.ByteSize()
		}
		require.Less(t, total, len(data))
		metadata := file.Metadata()
		delete(metadata, "general.alignment")
		var written bytes.Buffer
		require.NoError(t, gguf.Write(t.Context(), &written, store.Map{}, metadata))
		again, err := parse(written.Bytes())
		require.NoError(t, err)
		require.Len(t, again.Metadata(), len(metadata))
	})
}
