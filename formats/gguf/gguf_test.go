package gguf_test

import (
	"bytes"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kiln/kiln/formats/gguf"
	"github.com/kiln/kiln/quant"
	"github.com/kiln/kiln/tensor"
)

// recorded was written by the reference implementation; see testdata/record.py.
const recorded = "testdata/python.gguf"

var recordedMetadata = gguf.Metadata{
	"general.architecture": "test", "general.alignment": uint32(2),
	"uint8": uint8(255), "uint16": uint16(65535), "uint32": uint32(1<<32 - 1), "uint64": uint64(1<<64 - 1),
	"int8": int8(-8), "int16": int16(-16), "int32": int32(-32), "int64": int64(-64),
	"float32": float32(0.25), "float64": 0.1, "bool": true,
	"strings": []string{"a", "", "é"}, "floats": []float32{0.5, -1}, "nested": []any{[]int32{1, 2}, []string{"x"}},
}

func parse(file []byte) (*gguf.File, error) {
	return gguf.Read(bytes.NewReader(file), int64(len(file)))
}

func floats(t *testing.T, x *tensor.Tensor) []float32 {
	t.Helper()
	values, err := tensor.Values[float32](x.Cast(tensor.F32))
	require.NoError(t, err)
	return values
}

func holdsTheRecording(t *testing.T, file *gguf.File) {
	t.Helper()
	assert.Equal(t, recordedMetadata, file.Metadata())
	tensors, _ := file.Tensors()
	require.NoError(t, file.Close())
	require.Len(t, tensors, 29)
	for name, dtype := range map[string]string{
		"int8": "i8", "int16": "i16", "int32": "i32", "int64": "i64",
		"float16": "f16", "bfloat16": "bf16", "float32": "f32", "float64": "f64",
	} {
		assert.Equal(t, dtype+"[2, 3]", tensors[name].Descriptor().String())
		assert.Equal(t, []float32{1, -2, 0, 3, 96, -1}, floats(t, tensors[name]), name)
	}
	assert.Equal(t, []int{2, 0}, tensors["empty"].Shape())
	for _, name := range strings.Fields("q8_0 q4_0 q4_1 q5_0 q5_1 q2_k q3_k q4_k q5_k q6_k") {
		assert.Equal(t, name, tensors[name].Scheme().String())
		assert.Equal(t, floats(t, tensors[name+".values"]), floats(t, tensors[name]), name)
	}
}

func TestLoadsWhatPythonWrote(t *testing.T) {
	for _, open := range []func(string) (*gguf.File, error){gguf.Open, gguf.Map} {
		file, err := open(recorded)
		require.NoError(t, err)
		holdsTheRecording(t, file)
	}
	tensors, err := gguf.Load(recorded)
	require.ErrorIs(t, err, errors.ErrUnsupported)
	require.ErrorContains(t, err, `"lacked" has dtype "IQ4_NL"`)
	require.Len(t, tensors, 29)
}

func TestSavesWhatItLoaded(t *testing.T) {
	tensors, _ := gguf.Load(recorded)
	path := filepath.Join(t.TempDir(), "copy.gguf")
	require.NoError(t, gguf.Save(path, tensors, recordedMetadata))
	file, err := gguf.Map(path)
	require.NoError(t, err)
	holdsTheRecording(t, file)
}

func TestAnyAlignment(t *testing.T) {
	path := filepath.Join(t.TempDir(), "x.gguf")
	for _, alignment := range []uint32{1, 3, 24, 4096} {
		tensors := map[string]*tensor.Tensor{"a": tensor.Scalar[int8](3), "b": tensor.Scalar(2.5)}
		require.NoError(t, gguf.Save(path, tensors, gguf.Metadata{"general.alignment": alignment}))
		file, err := gguf.Map(path)
		require.NoError(t, err)
		b, err := file.Tensor("b")
		require.NoError(t, errors.Join(err, file.Close()))
		assert.Equal(t, []float32{2.5}, floats(t, b))
		assert.Zero(t, b.Rank())
		b.Release()
	}
}

func TestRefusesWhatItCannotHold(t *testing.T) {
	path, x := filepath.Join(t.TempDir(), "x.gguf"), tensor.Ones(tensor.F32, 2, 32)
	for message, bad := range map[string]*tensor.Tensor{
		"cannot hold u8": x.Cast(tensor.U8), "cannot hold the scheme q8s-channel": x.Quantize(quant.Q8Channel),
	} {
		assert.ErrorContains(t, gguf.Save(path, map[string]*tensor.Tensor{"x": bad}, nil), message)
	}
	cycle := []any{nil}
	cycle[0] = cycle
	for message, bad := range map[string]any{"is nil": nil, "stated width": []int{1}, "only slices": []any{"a"}, "nested": cycle} {
		assert.ErrorContains(t, gguf.Save(path, nil, gguf.Metadata{"key": bad}), message)
	}
	assert.ErrorContains(t, gguf.Save(path, nil, gguf.Metadata{"general.alignment": 8}), "uint32")
	assert.NoFileExists(t, path)
}

func TestMetadataGetters(t *testing.T) {
	n, err := recordedMetadata.Int("uint16")
	require.NoError(t, err)
	assert.Equal(t, 65535, n)
	x, err := recordedMetadata.Float("float32")
	require.NoError(t, err)
	assert.Equal(t, 0.25, x)
	_, err = recordedMetadata.Int("uint64")
	assert.ErrorContains(t, err, "fits an int")
	_, err = gguf.Get[[]string](recordedMetadata, "floats")
	assert.ErrorContains(t, err, `"floats" is a []float32, not []string`)
	_, err = recordedMetadata.Float("absent")
	assert.ErrorContains(t, err, `has no "absent"`)
}
