package formats_test

import (
	"path/filepath"
	"runtime/debug"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kiln/kiln/formats"
	"github.com/kiln/kiln/tensor"
)

// BenchmarkFiles times what testdata/timing.py does in Python. Like Python's, each load gets fresh memory from the system.
func BenchmarkFiles(b *testing.B) {
	for _, size := range []struct{ count, side int }{{16, 1024}, {2000, 16}} {
		tensors := formats.Tensors{}
		for i := range size.count {
			tensors["layer."+strconv.Itoa(i)] = tensor.Random.Normal(tensor.F32, 0, 1, size.side, size.side)
		}
		for _, extension := range []string{".safetensors", ".npz", ".gguf"} {
			path := filepath.Join(b.TempDir(), strconv.Itoa(size.count)+extension)
			require.NoError(b, formats.Save(path, tensors))
			b.Run("save/"+filepath.Base(path), func(b *testing.B) {
				for b.Loop() {
					require.NoError(b, formats.Save(path, tensors))
				}
			})
			for name, open := range map[string]func(string) (formats.File, error){"load/": formats.Open, "map/": formats.Map} {
				b.Run(name+filepath.Base(path), func(b *testing.B) { benchmarkReading(b, path, open) })
			}
		}
	}
}

func benchmarkReading(b *testing.B, path string, open func(string) (formats.File, error)) {
	for b.Loop() {
		b.StopTimer()
		debug.FreeOSMemory()
		b.StartTimer()
		file, err := open(path)
		require.NoError(b, err)
		_, err = file.Tensors()
		require.NoError(b, err)
		require.NoError(b, file.Close())
	}
}
