// Package reference gives tests the real model, and what PyTorch computes with it.
package reference

import (
	_ "embed"
	"encoding/json"
	"image"
	"image/color"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kiln/kiln/examples/classify/resnet"
	"github.com/kiln/kiln/examples/internal/modeltest"
)

//go:embed reference.json
var recorded []byte

// Logits returns what record.py recorded for "batch" or "picture".
func Logits(t testing.TB, name string) []float32 {
	var logits map[string][]float32
	require.NoError(t, json.Unmarshal(recorded, &logits))
	require.NotEmpty(t, logits[name])
	return logits[name]
}

// Pattern draws the rings and stripes that record.py does.
func Pattern(height, width int) *image.RGBA {
	picture := image.NewRGBA(image.Rect(0, 0, width, height))
	for y := range height {
		for x := range width {
			rings := ((x-90)*(x-90) + (y-120)*(y-120)) / 16
			picture.SetRGBA(x, y, color.RGBA{R: uint8(rings), G: uint8(3*x + y), B: uint8(x * y / 64), A: 255})
		}
	}
	return picture
}

// ModelDir returns the model's directory.
var ModelDir = modeltest.Dir(resnet.Fetch)
