package formats_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kiln/kiln/formats"
	"github.com/kiln/kiln/quant"
	"github.com/kiln/kiln/tensor"
)

var extensions = []string{".safetensors", ".safetensors.index.json", ".gguf", ".npz", ".npy"}

func requireEqual(t *testing.T, want, got *tensor.Tensor) {
	t.Helper()
	require.Equal(t, want.Descriptor(), got.Descriptor())
	wantBytes, errWant := want.Bytes()
	gotBytes, errGot := got.Bytes()
	require.NoError(t, errors.Join(errWant, errGot))
	require.Equal(t, wantBytes, gotBytes)
}

func saved(t *testing.T, name string, x *tensor.Tensor) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, formats.Save(path, formats.Tensors{"x": x}))
	return path
}

func TestAnyTensorSurvivesAnyFormat(t *testing.T) {
	x := tensor.NewGenerator(1).Normal(tensor.F32, 0, 9, 5, 32)
	tensors := formats.Tensors{
		"view": x.Transpose(0, 1).Flip(1), "rows": x.Narrow(0, 2, 2), "expanded": x.Select(0, 0).Expand(3, 32),
		"scalar": x.Sum(), "empty": x.Narrow(1, 32, 0), "prepared": x.PrepareLinear(),
		"odd": x.Cast(tensor.I8).Select(1, 0), "wide": x.Cast(tensor.F64), "codes": x.Quantize(quant.Q4Block).Transpose(0, 1),
	}
	for _, extension := range extensions[:4] {
		path := filepath.Join(t.TempDir(), "x"+extension)
		require.NoError(t, formats.Save(path, tensors))
		for _, open := range []func(string) (formats.File, error){formats.Open, formats.Map} {
			file, err := open(path)
			require.NoError(t, err)
			loaded, err := file.Tensors()
			require.NoError(t, errors.Join(err, file.Close()))
			require.Len(t, loaded, len(tensors))
			for name, want := range tensors {
				requireEqual(t, want, loaded[name])
				loaded[name].Release()
			}
		}
	}
}

func TestATensorOfSeveralPieces(t *testing.T) {
	x := tensor.Arange(tensor.I32, 0, 1<<21+5, 1)
	loaded, err := formats.Load(saved(t, "x.npz", x))
	require.NoError(t, err)
	requireEqual(t, x, loaded["x"])
}

func TestFormatsAreToldApart(t *testing.T) {
	for extension, description := range map[string]string{".gguf": "a GGUF file", ".safetensors": "a safetensors file", ".npz": "a zip"} {
		path := saved(t, "x"+extension, tensor.Scalar(1.0))
		for _, other := range []string{".bin", ".gguf", ".safetensors", ".npz"} {
			require.NoError(t, os.Rename(path, path+other))
			path += other
			if _, err := formats.Load(path); other == ".bin" || other == extension {
				assert.NoError(t, err)
			} else {
				assert.ErrorIs(t, err, formats.ErrFormat)
				assert.ErrorContains(t, err, "but "+description)
			}
		}
	}
}

// failing yields a tensor that is not the one it describes.
type failing struct{ formats.Tensors }

func (failing) Tensor(string) (*tensor.Tensor, error) { return tensor.Scalar(true), nil }

func TestAFailedSaveLeavesTheOldFileAlone(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	old, fresh := tensor.Scalar(1.0), formats.Tensors{"x": tensor.Scalar(2.0)}
	for _, extension := range extensions {
		path := saved(t, "x"+extension, old)
		before, _ := filepath.Glob(filepath.Join(filepath.Dir(path), "*"))
		assert.ErrorIs(t, formats.SaveFrom(cancelled, path, fresh, formats.SaveOptions{}), context.Canceled)
		assert.ErrorContains(t, formats.SaveFrom(t.Context(), path, failing{fresh}, formats.SaveOptions{}), "was described as")
		assert.ErrorIs(t, formats.Save(path, formats.Tensors{"x": old.Reshape(3)}), tensor.ErrShape)
		assert.ErrorContains(t, formats.Save(path, formats.Tensors{"x": nil}), `tensor "x"`)
		after, _ := filepath.Glob(filepath.Join(filepath.Dir(path), "*"))
		assert.Equal(t, before, after)
		loaded, err := formats.Load(path)
		require.NoError(t, err)
		requireEqual(t, old, loaded["x"])
	}
}

func TestSavingOverAMappedFile(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("other systems differ in permissions, and in renaming over an open file")
	}
	old := tensor.Scalar(1.0)
	path := saved(t, "x.gguf", old)
	require.NoError(t, os.Chmod(path, 0o660))
	file, err := formats.Map(path)
	require.NoError(t, err)
	defer file.Close()
	require.NoError(t, formats.Save(path, formats.Tensors{"x": tensor.Scalar(2.0)}))
	x, err := file.Tensor("x")
	require.NoError(t, err)
	requireEqual(t, old, x)
	info, err := os.Stat(path)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o660), info.Mode())
}

func TestAMappingLivesAsLongAsItsTensors(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux lists its mappings")
	}
	want := tensor.Arange(tensor.F32, 0, 9, 1)
	path := saved(t, "x.safetensors", want)
	isMapped := func() bool {
		runtime.GC()
		mappings, _ := os.ReadFile("/proc/self/maps")
		return strings.Contains(string(mappings), path)
	}
	open := func() (formats.File, *tensor.Tensor) {
		file, err := formats.Map(path)
		require.NoError(t, err)
		x, err := file.Tensor("x")
		require.NoError(t, err)
		return file, x
	}

	file, x := open()
	assert.ErrorIs(t, x.CopyFrom(want), tensor.ErrReadOnly)
	require.NoError(t, file.Close())
	_, err := file.Tensor("x")
	assert.ErrorIs(t, err, os.ErrClosed)
	require.True(t, isMapped())
	x.Release()
	require.False(t, isMapped())
	assert.ErrorIs(t, x.Neg().Err(), tensor.ErrReleased)

	_, x = open()
	view := x.Flip(0)
	require.Never(t, func() bool { return !isMapped() }, 30*time.Millisecond, 5*time.Millisecond)
	requireEqual(t, want.Flip(0), view)
	require.Eventually(t, func() bool { return !isMapped() }, 10*time.Second, time.Millisecond)
}
