package safetensors_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kiln/kiln/formats"
	"github.com/kiln/kiln/formats/safetensors"
)

func build(header, data string) []byte {
	return append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header+data...)
}

func parse(file []byte) (*safetensors.File, error) {
	return safetensors.Read(bytes.NewReader(file), int64(len(file)))
}

// one is a file with a single tensor, x, and four bytes of data.
func one(dtype, shape, offsets string) []byte {
	return build(`{"x":{"dtype":"`+dtype+`","shape":`+shape+`,"data_offsets":`+offsets+`}}`, "abcd")
}

const fourBytes = `{"dtype":"U8","shape":[4],"data_offsets":[0,4]}`

var badFiles = []struct {
	message string
	file    []byte
}{
	{"only 0 bytes", nil},
	{"Git LFS pointer", []byte("version https://git-lfs.github.com/spec/v1\r\noid sha256:53aa\r\nsize 90868376\r\n")},
	{"HTML", []byte("\ufeff\r\n<!DOCTYPE html><title>404</title>")},
	{"JSON text", []byte(`{"error":"Invalid username or password."}`)},
	{"pickle", []byte("\x80\x02\x8a\x0al\xfc\x9cF\xf9 j\xa8P\x19.")},
	{"pickle", []byte("PK\x03\x04\x00\x00\x08\x08\x00\x00archive/data.pkl")},
	{"GGUF", []byte("GGUF\x03\x00\x00\x00\x01\x00\x00\x00")},
	{"does not start with a JSON header", []byte("Entry not found")},
	{"at most 100000000 bytes", []byte("\xff\xff\xff\xff\xff\xff\xff\xff{}")},
	{"the header alone takes 16777215 bytes", []byte("\xff\xff\xff\x00\x00\x00\x00\x00{}")},
	{"not JSON", build(`{"x":`, "")},
	{"not JSON", build("{\"\xff\":"+fourBytes+"}", "abcd")},
	{`"x": appears twice`, build(`{"x":`+fourBytes+`,"x":`+fourBytes+`}`, "abcd")},
	{`"y" overlaps`, build(`{"x":`+fourBytes+`,"y":`+fourBytes+`}`, "abcd")},
	{"__metadata__", build(`{"__metadata__":{"epoch":3}}`, "")},
	{"needs a dtype", build(`{"x":null}`, "")},
	{"two data_offsets", one("U8", "[4]", "[0,4,4]")},
	{`format version "2"`, versioned("2", "q8s", "[2]")},
	{"q8s[3] takes 7 bytes", versioned("1", "q8s", "[3]")},
	{"multiple of 32", versioned("1", "q8_0", "[2]")},
	{"not a range", one("U8", "[4]", "[4,0]")},
	{"not a range", one("U8", "[4]", "[-4,0]")},
	{"f32[2] takes 8 bytes", one("F32", "[2]", "[0,4]")},
	{"-4", one("U8", "[-4,-1]", "[0,4]")},
	{"65536", one("U8", "[65536,65536,65536,65536]", "[0,0]")},
	{`1 bytes before tensor "x"`, one("U8", "[3]", "[1,4]")},
	{"1 bytes at the end", one("U8", "[3]", "[0,3]")},
	{"truncated file: the tensors take 200000000 bytes", one("U8", "[200000000]", "[0,200000000]")},
}

func TestBadFilesAreNamed(t *testing.T) {
	for _, c := range badFiles {
		_, err := parse(c.file)
		assert.ErrorIs(t, err, formats.ErrFormat, "%q", c.file)
		assert.ErrorContains(t, err, c.message, "%q", c.file)
	}
}

func TestEveryTruncationIsNamed(t *testing.T) {
	file, err := os.ReadFile(recorded)
	require.NoError(t, err)
	for size := range len(file) {
		_, err := parse(file[:size])
		require.ErrorContains(t, err, "truncated", "%d bytes", size)
	}
}

func TestLengthsThatLookLikeOtherFormats(t *testing.T) {
	for _, length := range []int{'<', '{', 0x0280} {
		_, err := parse(build("{}"+strings.Repeat(" ", length-2), ""))
		assert.NoError(t, err)
	}
}

// FuzzReader checks that a file is either refused as invalid, or loads in full
// into no more memory than it has bytes.
func FuzzReader(f *testing.F) {
	file, err := os.ReadFile(recorded)
	require.NoError(f, err)
	f.Add(file)
	f.Add(one("F16", "[2,1]", "[0,4]"))
	f.Add(versioned("1", "q4s-block2-f16", "[2,2]"))
	for _, c := range badFiles {
		f.Add(c.file)
	}
	f.Fuzz(checkReader)
}

// FuzzHeader keeps the length right, so that mutations reach the JSON.
func FuzzHeader(f *testing.F) {
	f.Add(`{"__metadata__":{"a":"b"},"x":`+fourBytes+`,"y":{"dtype":"BOOL","shape":[],"data_offsets":[4,5]}}`, "abcde")
	f.Fuzz(func(t *testing.T, header, data string) { checkReader(t, build(header, data)) })
}

func checkReader(t *testing.T, file []byte) {
	reader, err := parse(file)
	if err != nil {
		require.ErrorIs(t, err, formats.ErrFormat)
		require.NotContains(t, err.Error(), "\x1b")
		return
	}
	tensors, err := reader.Tensors()
	require.Equal(t, len(reader.Unsupported()) > 0, errors.Is(err, errors.ErrUnsupported))
	require.Len(t, tensors, len(reader.Parameters()))
	total := 0
	for _, p := range reader.Parameters() {
		require.Equal(t, p.Descriptor, tensors[p.Name].Descriptor())
		total += p.ByteSize()
	}
	require.Less(t, total, len(file))
}
