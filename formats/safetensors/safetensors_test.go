package safetensors_test

import (
	"bytes"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/formats"
	"github.com/kiln/kiln/formats/internal/store"
	"github.com/kiln/kiln/formats/safetensors"
	"github.com/kiln/kiln/tensor"
)

// recorded was written by the reference implementation; see testdata/record.py.
const recorded = "testdata/python.safetensors"

func holds[T api.Element](t *testing.T, x *tensor.Tensor, shape []int, want ...T) {
	t.Helper()
	got, err := tensor.Values[T](x)
	require.NoError(t, err)
	assert.Equal(t, api.DTypeOf[T](), x.DType())
	assert.Equal(t, api.FormatShape(shape), api.FormatShape(x.Shape()))
	assert.Equal(t, want, append([]T(nil), got...))
}

func TestLoadsWhatPythonWrote(t *testing.T) {
	tensors, err := safetensors.Load(recorded)
	require.ErrorIs(t, err, errors.ErrUnsupported)
	require.ErrorContains(t, err, `"fp8" has dtype "F8_E4M3"`)
	require.Len(t, tensors, 15)

	matrix, row := []int{2, 3}, []int{3}
	holds[float64](t, tensors["float64"], matrix, 1.5, -2, 0, 0.25, 96, -1)
	holds[float32](t, tensors["float32"], matrix, 1.5, -2, 0, 0.25, 96, -1)
	holds[api.Float16](t, tensors["float16"], matrix, 0x3e00, 0xc000, 0, 0x3400, 0x5600, 0xbc00)
	holds[api.BFloat16](t, tensors["bfloat16"], matrix, 0x3fc0, 0xc000, 0, 0x3e80, 0x42c0, 0xbf80)
	holds[int64](t, tensors["int64"], row, math.MinInt64, 1, math.MaxInt64)
	holds[int32](t, tensors["int32"], row, math.MinInt32, 1, math.MaxInt32)
	holds[int16](t, tensors["int16"], row, math.MinInt16, 1, math.MaxInt16)
	holds[int8](t, tensors["int8"], row, math.MinInt8, 1, math.MaxInt8)
	holds[uint64](t, tensors["uint64"], row, 0, 1, math.MaxUint64)
	holds[uint32](t, tensors["uint32"], row, 0, 1, math.MaxUint32)
	holds[uint16](t, tensors["uint16"], row, 0, 1, math.MaxUint16)
	holds[uint8](t, tensors["uint8"], row, 0, 1, math.MaxUint8)
	holds(t, tensors["bool"], row, true, false, true)
	holds[float32](t, tensors["scalar"], nil, 7)
	holds[float32](t, tensors["empty"], []int{2, 0, 3})
}

func TestDescribesAFile(t *testing.T) {
	file, err := safetensors.Open(recorded)
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"format": "pt"}, file.Metadata())
	assert.Equal(t, []*store.UnsupportedError{{Name: "fp8", DType: "F8_E4M3", Shape: []int{5}}}, file.Unsupported())
	want, err := api.Describe(api.BF16, 2, 3)
	require.NoError(t, err)
	assert.Len(t, file.Parameters(), 15)
	assert.Contains(t, file.Parameters(), want.Named("bfloat16"))

	_, err = file.Tensor("fp8")
	require.ErrorIs(t, err, errors.ErrUnsupported)
	_, err = file.Tensor("absent\x1b")
	require.ErrorIs(t, err, formats.ErrNotFound)
	require.ErrorContains(t, err, `"absent\x1b"`)

	scalar, err := file.Tensor("scalar")
	require.NoError(t, err)
	require.NoError(t, file.Close())
	holds[float32](t, scalar, nil, 7)
	_, err = file.Tensor("scalar")
	require.ErrorIs(t, err, os.ErrClosed)
}

type countingReader struct {
	io.ReaderAt
	count int
}

func (c *countingReader) ReadAt(p []byte, offset int64) (int, error) {
	c.count += len(p)
	return c.ReaderAt.ReadAt(p, offset)
}

func TestCopiesOneTensorFromAnOddOffset(t *testing.T) {
	data := build(`{"x":{"dtype":"F32","shape":[1],"data_offsets":[3,7]},
		"flags":{"dtype":"BOOL","shape":[3],"data_offsets":[0,3]}}`, "\x00\x01\xfe"+"\x00\x00\xc0\x3f")
	source := &countingReader{ReaderAt: bytes.NewReader(data)}
	reader, err := safetensors.Read(source, int64(len(data)))
	require.NoError(t, err)

	source.count = 0
	x, err := reader.Tensor("x")
	require.NoError(t, err)
	assert.Equal(t, 4, source.count)
	flags, err := reader.Tensor("flags")
	require.NoError(t, err)

	clear(data)
	holds[float32](t, x, []int{1}, 1.5)
	holds(t, flags, []int{3}, false, true, true)
}

func TestFileThatShrinksAfterOpening(t *testing.T) {
	path := filepath.Join(t.TempDir(), "model.safetensors")
	data := build(`{"x":{"dtype":"U8","shape":[2],"data_offsets":[0,2]}}`, "ab")
	require.NoError(t, os.WriteFile(path, data, 0o600))
	file, err := safetensors.Open(path)
	require.NoError(t, err)
	require.NoError(t, os.Truncate(path, int64(len(data)-1)))
	_, err = file.Tensors()
	require.ErrorContains(t, err, `tensor "x": truncated`)
	require.NoError(t, file.Close())
}

func TestWrongPaths(t *testing.T) {
	dir := t.TempDir()
	_, err := safetensors.Load(dir)
	require.ErrorContains(t, err, dir+": not a weight file but a directory")
	_, err = safetensors.Load(filepath.Join(dir, "absent"))
	require.ErrorIs(t, err, os.ErrNotExist)
}
