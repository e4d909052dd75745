package resnet_test

import (
	"context"
	"image"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kiln/kiln/examples/classify/internal/reference"
	"github.com/kiln/kiln/examples/classify/resnet"
	"github.com/kiln/kiln/tensor"
)

var loaded *resnet.Model

func realModel(t *testing.T) *resnet.Model {
	if loaded == nil {
		var err error
		loaded, err = resnet.Load(reference.ModelDir(t))
		require.NoError(t, err)
	}
	return loaded
}

func TestLogitsEqualPyTorchs(t *testing.T) {
	bytes := tensor.FromSlice(reference.Pattern(448, 224).Pix, 2, 224, 224, 4).Narrow(3, 0, 3)
	pixels := bytes.Cast(tensor.F32).Permute(0, 3, 1, 2).DivScalar(64).SubScalar(2).Contiguous()
	got, err := realModel(t).Logits(t.Context(), pixels)
	require.NoError(t, err)
	require.Len(t, got, 2)
	assert.InDeltaSlice(t, reference.Logits(t, "batch"), slices.Concat(got...), 1e-3)
}

// Pillow resizes in fixed point, so a few pixels round the other way.
func TestPictureIsPreparedAsInTransformers(t *testing.T) {
	want, sum := reference.Logits(t, "picture"), 0.0
	for _, logit := range want {
		sum += math.Exp(float64(logit))
	}
	guesses, err := realModel(t).Classify(t.Context(), reference.Pattern(300, 437), len(want))
	require.NoError(t, err)
	require.Len(t, guesses, len(want))
	for _, guess := range guesses {
		require.InDelta(t, float64(want[guess.Class])-math.Log(sum), math.Log(float64(guess.Probability)), 0.02, guess.Label)
	}
}

func TestBadInputs(t *testing.T) {
	model := realModel(t)
	_, err := model.Classify(t.Context(), image.NewGray(image.Rect(0, 0, 5000, 1)), 5)
	assert.ErrorContains(t, err, "5000x1")
	_, err = model.Logits(t.Context(), tensor.Zeros(tensor.F32, 1, 4, 32, 32))
	assert.ErrorContains(t, err, "channels")

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = model.Classify(cancelled, reference.Pattern(8, 8), 5)
	assert.ErrorIs(t, err, context.Canceled)
}

func TestOtherModelsAreRefused(t *testing.T) {
	source := reference.ModelDir(t)
	for _, c := range []struct{ old, replacement, message string }{
		{`"bottleneck"`, `"basic"`, "basic"},
		{`stage": false`, `stage": true`, "downsample_in_first_stage"},
		{`"depths": [`, `"depths": [2000000000,`, "stages.0.layers.3."},
		{"0.875", "0", "crop_pct"},
	} {
		dir := t.TempDir()
		require.NoError(t, os.Symlink(filepath.Join(source, "model.safetensors"), filepath.Join(dir, "model.safetensors")))
		for _, name := range []string{"config.json", "preprocessor_config.json"} {
			data, err := os.ReadFile(filepath.Join(source, name))
			require.NoError(t, err)
			require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(strings.Replace(string(data), c.old, c.replacement, 1)), 0o600))
		}
		_, err := resnet.Load(dir)
		assert.ErrorContains(t, err, c.message)
	}
}
