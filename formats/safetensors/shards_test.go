package safetensors_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kiln/kiln/formats/internal/store"
	"github.com/kiln/kiln/formats/safetensors"
	"github.com/kiln/kiln/tensor"
)

const first, second = "m-00001-of-00002.safetensors", "m-00002-of-00002.safetensors"

func saveShards(t testing.TB) (index string) {
	index = filepath.Join(t.TempDir(), "m.safetensors.index.json")
	tensors := store.Map{"a": tensor.Scalar[int32](1), "b": tensor.Scalar[int32](2), "c": tensor.FromSlice([]int32{3, 4, 5})}
	require.NoError(t, safetensors.SaveShards(t.Context(), index, tensors, nil, 8))
	return index
}

func TestShards(t *testing.T) {
	index := saveShards(t)
	text, err := os.ReadFile(index)
	require.NoError(t, err)
	assert.JSONEq(t, `{"metadata":{"total_size":20},"weight_map":{"a":"`+first+`","b":"`+first+`","c":"`+second+`"}}`, string(text))

	require.NoError(t, os.WriteFile(index, append([]byte("\ufeff"), text...), 0o600))
	tensors, err := safetensors.Load(index)
	require.NoError(t, err)
	holds[int32](t, tensors["b"], nil, 2)
	holds[int32](t, tensors["c"], []int{3}, 3, 4, 5)
}

func TestIndexesOfSimilarNamesShareNoShard(t *testing.T) {
	dir, names := t.TempDir(), []string{"m.safetensors.index.json", "m.index.json", "m.safetensors.json", "m.json"}
	for i, name := range names {
		require.NoError(t, safetensors.Save(filepath.Join(dir, name), store.Map{"a": tensor.Scalar(int32(i))}, nil))
	}
	for i, name := range names {
		tensors, err := safetensors.Load(filepath.Join(dir, name))
		require.NoError(t, err)
		holds(t, tensors["a"], nil, int32(i))
	}
}

func TestAFailedLastShardHarmsNoEarlierOne(t *testing.T) {
	index := saveShards(t)
	tensors := store.Map{"A": tensor.Scalar[int64](9), "__metadata__": tensor.Scalar[int64](9)}
	require.ErrorContains(t, safetensors.SaveShards(t.Context(), index, tensors, nil, 8), "m-00002-of-00002")
	old, err := safetensors.Load(index)
	require.NoError(t, err)
	holds[int32](t, old["a"], nil, 1)
	files, err := os.ReadDir(filepath.Dir(index))
	require.NoError(t, err)
	assert.Len(t, files, 3)
}

// The old index must stay whole until the new one takes its place.
func TestSavingAgainOverwritesNoShardInUse(t *testing.T) {
	index := saveShards(t)
	for round, want := range [][]string{{"m-00001-of-00002.alt.safetensors", "m-00002-of-00002.alt.safetensors"}, {first, second}} {
		tensors := store.Map{"a": tensor.Scalar(int64(round)), "b": tensor.Scalar[int64](7)}
		require.NoError(t, safetensors.SaveShards(t.Context(), index, tensors, nil, 8))
		files, err := fs.Glob(os.DirFS(filepath.Dir(index)), "*")
		require.NoError(t, err)
		assert.Equal(t, append(want, filepath.Base(index)), files)
		loaded, err := safetensors.Load(index)
		require.NoError(t, err)
		holds(t, loaded["a"], nil, int64(round))
	}
}

func TestNewShardsKeepTheOldOnesPermissions(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("there are no such permissions")
	}
	index := saveShards(t)
	require.NoError(t, os.Chmod(filepath.Join(filepath.Dir(index), first), 0o600))
	for _, name := range []string{"m-00001-of-00002.alt.safetensors", "m-00001-of-00001.safetensors"} {
		tensors, size := store.Map{"a": tensor.Scalar[int64](1), "b": tensor.Scalar[int64](2)}, int64(16)
		if strings.Contains(name, "alt") {
			size = 8
		}
		require.NoError(t, safetensors.SaveShards(t.Context(), index, tensors, nil, size))
		info, err := os.Stat(filepath.Join(filepath.Dir(index), name))
		require.NoError(t, err)
		assert.Equal(t, fs.FileMode(0o600), info.Mode().Perm(), name)
	}
}

var badIndexes = map[string]string{
	"version https://git-lfs.github.com/spec/v1": "Git LFS pointer",
	"<html>":              "HTML",
	`{"weight_map":{"a":`: "truncated",
	`{"hidden_size":3}`:   "no weight_map",
	`{"weight_map":{"a":"../` + first + `"}}`:         "beside the index",
	`{"weight_map":{"a":"/` + first + `"}}`:           "beside the index",
	`{"weight_map":{"a":"\u001b[2J"}}`:                "beside the index",
	`{"weight_map":{"a":null}}`:                       "beside the index",
	`{"weight_map":{"a":"absent"}}`:                   "absent",
	`{"weight_map":{"a":"m.safetensors.index.json"}}`: "but JSON text",
	`{"weight_map":{"a":"` + second + `"}}`:           `"a" is not in its shard`,
}

func TestBadIndexesAreNamed(t *testing.T) {
	index := saveShards(t)
	for text, message := range badIndexes {
		require.NoError(t, os.WriteFile(index, []byte(text), 0o600))
		_, err := safetensors.Open(index)
		assert.ErrorContains(t, err, message, text)
	}
}

func FuzzIndex(f *testing.F) {
	index := saveShards(f)
	for text := range badIndexes {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		require.NoError(t, os.WriteFile(index, []byte(text), 0o600))
		tensors, err := safetensors.Load(index)
		if require.LessOrEqual(t, len(tensors), 3); err != nil {
			require.NotContains(t, err.Error(), "\x1b")
		}
	})
}
