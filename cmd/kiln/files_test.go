package main

import (
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kiln/kiln/formats"
	"github.com/kiln/kiln/quant"
	"github.com/kiln/kiln/tensor"
)

func weightFile(t *testing.T, name string, tensors formats.Tensors, metadata map[string]any) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, formats.SaveFrom(t.Context(), path, tensors, formats.SaveOptions{Metadata: metadata}))
	return path
}

func descriptors(t *testing.T, path string) map[string]string {
	t.Helper()
	tensors, err := formats.Load(path)
	require.NoError(t, err)
	described := map[string]string{}
	for name, x := range tensors {
		described[name] = x.Descriptor().String()
	}
	return described
}

func TestInspect(t *testing.T) {
	path := weightFile(t, "x.gguf", formats.Tensors{"w\x1b\u009b": tensor.Ones(tensor.F32, 2, 32).Quantize(quant.GGUFQ80)},
		map[string]any{"a\n": "\x1b", "bytes": []uint8{1, 2}, "limit": math.Inf(1)})
	text, _ := kiln(t, exitOK, "inspect", path)
	assert.Equal(t, `a\n = "\x1b"
bytes = [2 values]
limit = +Inf

w\x1b\u009b  q8_0[2, 32]                    68 B
1 tensor, 64 elements, 68 bytes (68 B)
`, text)
	text, _ = kiln(t, exitOK, "inspect", "--format", "json", path)
	assert.NotContains(t, text, "\u009b")
	assert.JSONEq(t, `{"tensors":[{"name":"w\u001b\u009b","kind":"float","dtype":"f32","scheme":"q8_0","shape":[2,32],"rank":2,
		"elements":64,"bytes":68}],"unsupported":[],"metadata":{"a\n":"\u001b","bytes":[1,2],"limit":"+Inf"},"elements":64,"bytes":68}`, text)

	_, message := kiln(t, exitFailed, "inspect", fileOf(t, "version https://git-lfs.github.com/spec/v1"))
	assert.Contains(t, message, "Git LFS pointer")
}

func TestConvertWidensWhatAFormatLacks(t *testing.T) {
	x := tensor.Ones(tensor.F32, 1, 32)
	in := weightFile(t, "in.safetensors", formats.Tensors{
		"gguf": x.Quantize(quant.GGUFQ40), "own": x.Quantize(quant.Q8Row), "half": x.Cast(tensor.BF16), "mask": x.Cast(tensor.Bool),
	}, nil)
	for extension, want := range map[string][4]string{
		".safetensors": {"f32", "q8s-row", "bf16", "bool"}, ".index.json": {"f32", "q8s-row", "bf16", "bool"},
		".gguf": {"q4_0", "f32", "bf16", "i8"}, ".npz": {"f32", "f32", "f32", "bool"},
	} {
		kiln(t, exitOK, "convert", in, in+extension)
		got := descriptors(t, in+extension)
		for i, name := range []string{"gguf", "own", "half", "mask"} {
			assert.Equal(t, want[i]+"[1, 32]", got[name], extension)
		}
	}
	_, message := kiln(t, exitFailed, "convert", in, in+".npy")
	assert.Contains(t, message, "one tensor, not 4")
	kiln(t, exitWrongCall, "convert", in, in+".pt")
	kiln(t, exitWrongCall, "convert", "--shard-size", "9", in, in+".gguf")
}

func TestConvertNamesWhatItLeavesOut(t *testing.T) {
	data, err := os.ReadFile("../../formats/safetensors/testdata/python.safetensors")
	require.NoError(t, err)
	in := filepath.Join(t.TempDir(), "in.safetensors")
	require.NoError(t, os.WriteFile(in, data, 0o600))
	kiln(t, exitFailed, "convert", in, in)
	_, message := kiln(t, exitFailed, "convert", in, in+".npz")
	assert.Contains(t, message, `left out: tensor "fp8"`)
	assert.Len(t, descriptors(t, in+".npz"), 15)
}

func TestQuantize(t *testing.T) {
	// The scale is 1, so 3.25 is off by 0.25 in a norm of 127.04.
	values := make([]float32, 32)
	values[0], values[1] = 127, 3.25
	w := tensor.FromSlice(values, 1, 32)
	in := weightFile(t, "in.npz", formats.Tensors{"w": w, "head": w, "bias": w.Select(0, 0), "narrow": w.Reshape(2, 16)}, nil)
	text, _ := kiln(t, exitOK, "quantize", "--scheme", "q8_0", "--skip", "^head", in, in+".gguf")
	assert.Regexp(t, `\[4/4\] w +q8_0\[1, 32\] +128 B -> +34 B  error 0.20% rms, 0.25 at most\nwrote 4 tensors, 512 B -> 418 B\n$`, text)
	assert.Equal(t, map[string]string{"w": "q8_0[1, 32]", "head": "f32[1, 32]", "bias": "f32[32]", "narrow": "f32[2, 16]"}, descriptors(t, in+".gguf"))

	for scheme, extension := range map[string]string{"q9": ".gguf", "q4_k": ".gguf", "q8s": ".gguf", "q8_0": ".npz"} {
		kiln(t, exitWrongCall, "quantize", "--scheme", scheme, in, in+extension)
	}
	kiln(t, exitFailed, "quantize", "--scheme", "q8_0", "--skip", ".", in, in+".gguf")
	in = weightFile(t, "w.npy", formats.Tensors{"w": w.DivScalar(0)}, nil)
	_, message := kiln(t, exitFailed, "quantize", "--scheme", "q4s", in, in+".safetensors")
	assert.Regexp(t, `tensor "w": element 0 is .Inf`, message)
	assert.NoFileExists(t, in+".safetensors")
}
