// Package reference gives tests the real model, and what PyTorch computes with it.
package reference

import (
	"context"
	_ "embed"
	"encoding/json"
	"image"
	"image/color"
	"os"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kiln/kiln/examples/classify/resnet"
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

var fetch = sync.OnceValues(func() (string, error) { return resnet.Fetch(context.Background()) })

// ModelDir returns the model's directory. If the model cannot be had, it skips
// the test, or fails it when CI is "true".
func ModelDir(t testing.TB) string {
	dir, err := fetch()
	if err != nil && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	require.NoError(t, err)
	return dir
}
