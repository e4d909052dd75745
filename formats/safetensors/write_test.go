package safetensors_test

import (
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kiln/kiln/formats/internal/store"
	"github.com/kiln/kiln/formats/safetensors"
	"github.com/kiln/kiln/quant"
	"github.com/kiln/kiln/tensor"
)

func TestQuantizedTensorsSurviveBitForBit(t *testing.T) {
	x := tensor.NewGenerator(1).Normal(tensor.F32, 0, 1, 5, 64)
	tensors := map[string]*tensor.Tensor{"rows": x.Quantize(quant.Q4Block).Narrow(0, 1, 3)}
	for _, name := range []string{"q8s", "q8f-channel1-bf16", "q4s-row-f16", "q2f-block2x24-e4m3-twolevel", "q8_0", "q4_0"} {
		scheme, err := quant.Parse(name)
		require.NoError(t, err)
		tensors[name] = x.Quantize(scheme)
	}
	tensors["scalar"], tensors["empty"] = x.Sum().Quantize(tensors["q8s"].Scheme()), x.Narrow(0, 0, 0).Quantize(quant.Q8Row)
	for _, name := range []string{"x.safetensors", "x.safetensors.index.json"} {
		path, metadata := filepath.Join(t.TempDir(), name), map[string]string{"note": "<é>"}
		require.NoError(t, safetensors.Save(path, tensors, metadata))
		file, err := safetensors.Map(path)
		require.NoError(t, err)
		assert.Equal(t, metadata, file.Metadata())
		for name, saved := range tensors {
			loaded, err := file.Tensor(name)
			require.NoError(t, err)
			assert.Equal(t, saved.Descriptor(), loaded.Descriptor())
			want, err := saved.QuantizedBytes()
			require.NoError(t, err)
			got, err := loaded.QuantizedBytes()
			require.NoError(t, err)
			assert.Equal(t, string(want), string(got), name)
			loaded.Release()
		}
		require.NoError(t, file.Close())
	}
}

// versioned holds the codes 1 and -2 and the scale 0.5, as docs/files.md lays them out.
func versioned(version, scheme, shape string) []byte {
	table := strconv.Quote(`{"w":{"scheme":"` + scheme + `","shape":` + shape + `}}`)
	return build(`{"__metadata__":{"kiln.format":"`+version+`","kiln.quantized":`+table+`},`+
		`"w":{"dtype":"U8","shape":[6],"data_offsets":[0,6]}}`, "\x01\xfe\x00\x00\x00\x3f")
}

func TestFormatVersions(t *testing.T) {
	file, err := parse(versioned("1", "q8s", "[2]"))
	require.NoError(t, err)
	w, err := file.Tensor("w")
	require.NoError(t, err)
	holds[float32](t, w, []int{2}, 0.5, -1)

	file, err = parse(versioned("1", "q3s", "[2]"))
	require.NoError(t, err)
	assert.Equal(t, []*store.UnsupportedError{{Name: "w", DType: "q3s", Shape: []int{2}}}, file.Unsupported())
}

func TestRefusesReservedNames(t *testing.T) {
	path := filepath.Join(t.TempDir(), "x.safetensors")
	assert.ErrorContains(t, safetensors.Save(path, store.Map{"__metadata__": tensor.Scalar(1.0)}, nil), "no tensor may be named")
	assert.ErrorContains(t, safetensors.Save(path, store.Map{"\xff": tensor.Scalar(1.0)}, nil), "UTF-8")
	assert.ErrorContains(t, safetensors.Save(path, nil, map[string]string{"kiln.format": "2"}), "reserved")
}
