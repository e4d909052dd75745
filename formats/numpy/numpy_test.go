package numpy_test

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kiln/kiln/formats/numpy"
	"github.com/kiln/kiln/quant"
	"github.com/kiln/kiln/tensor"
)

// The files in testdata were written by the reference implementation; see record.py there.

func counts(t *testing.T, x *tensor.Tensor, dtype string) {
	t.Helper()
	require.Equal(t, dtype+"[2, 3, 4]", x.Descriptor().String())
	values, err := tensor.Values[float64](x.Cast(tensor.F64))
	require.NoError(t, err)
	for i, value := range values {
		require.Equal(t, float64(i), value)
	}
}

func TestLoadsEveryDTypeAndOrder(t *testing.T) {
	tensors, err := numpy.Load("testdata/compressed.npz")
	require.NoError(t, err)
	for code, dtype := range map[string]string{
		"f8": "f64", "f4": "f32", "f2": "f16", "i8": "i64", "i4": "i32", "i2": "i16", "i1": "i8",
		"u8": "u64", "u4": "u32", "u2": "u16", "u1": "u8",
	} {
		for _, order := range []string{"/little", "/big", "/fortran"} {
			counts(t, tensors[code+order], dtype)
		}
	}
	zeros, err := tensor.Values[float32](tensors["zeros"])
	require.NoError(t, err)
	assert.Equal(t, make([]float32, 100_000), zeros)
}

func TestOddArraysDoNotBlockTheRest(t *testing.T) {
	for _, open := range []func(string) (*numpy.File, error){numpy.Open, numpy.Map} {
		file, err := open("testdata/stored.npz")
		require.NoError(t, err)
		tensors, err := file.Tensors()
		require.NoError(t, file.Close())
		require.ErrorIs(t, err, errors.ErrUnsupported)
		for _, message := range []string{`"complex" has dtype "<c8"`, "object (a pickle)", `"record" has dtype "structured"`} {
			assert.ErrorContains(t, err, message)
		}
		require.Len(t, tensors, 4)
		counts(t, tensors["counting"], "f32")
		flags, _ := tensor.Values[bool](tensors["bool"])
		assert.Equal(t, []bool{true, false}, flags)
		seven, _ := tensor.Item[float32](tensors["scalar"])
		assert.Equal(t, float32(7), seven)
		assert.Zero(t, tensors["scalar"].Rank())
		assert.Equal(t, []int{2, 0}, tensors["empty"].Shape())
	}
}

func TestAnArrayIsNamedAfterItsFile(t *testing.T) {
	file, err := numpy.Map("testdata/version3.npy")
	require.NoError(t, err)
	x, err := file.Tensor("version3")
	require.NoError(t, errors.Join(err, file.Close()))
	counts(t, x, "i16")
	_, err = numpy.LoadArray("testdata/stored.npz")
	assert.ErrorContains(t, err, "7 tensors, not one")
}

func TestSavesTheBytesThatNumPyDoes(t *testing.T) {
	x, err := numpy.LoadArray("testdata/plain.npy")
	require.NoError(t, err)
	counts(t, x, "f32")
	path := filepath.Join(t.TempDir(), "x.npy")
	require.NoError(t, numpy.SaveArray(path, x))
	want, errWant := os.ReadFile("testdata/plain.npy")
	got, errGot := os.ReadFile(path)
	require.NoError(t, errors.Join(errWant, errGot))
	assert.Equal(t, want, got)
}

func TestOurArchivesMapWithoutCopies(t *testing.T) {
	if runtime.GOARCH == "wasm" {
		t.Skip("there is no mapping")
	}
	path, tensors := filepath.Join(t.TempDir(), "x.npz"), map[string]*tensor.Tensor{}
	for i := range 8 {
		tensors[strings.Repeat("é", i)] = tensor.Ones(tensor.F64, 1+i)
	}
	require.NoError(t, numpy.Save(path, tensors))
	file, err := numpy.Map(path)
	require.NoError(t, err)
	defer file.Close()
	for name, x := range tensors {
		mapped, err := file.Tensor(name)
		require.NoError(t, err)
		assert.ErrorIs(t, mapped.CopyFrom(x), tensor.ErrReadOnly)
		mapped.Release()
	}
}

func TestRefusesWhatItCannotHold(t *testing.T) {
	path, x := filepath.Join(t.TempDir(), "x"), tensor.Ones(tensor.F32, 2, 32)
	assert.ErrorContains(t, numpy.SaveArray(path, x.Cast(tensor.BF16)), "cannot hold bf16")
	assert.ErrorContains(t, numpy.SaveArray(path, x.Quantize(quant.GGUFQ40)), "cannot hold q4_0")
	assert.ErrorContains(t, numpy.Save(path+".npy", map[string]*tensor.Tensor{"a": x, "b": x}), "one tensor, not 2")
	for _, name := range []string{"../x", "/x", `..\x`, "a\x00b"} {
		assert.ErrorContains(t, numpy.Save(path, map[string]*tensor.Tensor{name: x}), "relative path")
	}
}
