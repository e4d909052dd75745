package resnet

import (
	"fmt"
	"image"
	"image/draw"
	"path/filepath"

	"github.com/kiln/kiln/examples/internal/weights"
	"github.com/kiln/kiln/tensor"
)

const (
	// maxAspect bounds the memory of a resized picture.
	maxAspect = 64
	// pillowBicubic is the value of Pillow's Resampling.BICUBIC.
	pillowBicubic = 3
	// leastUncroppedSize is the size from which transformers stretches a picture and does not crop it.
	leastUncroppedSize = 384
)

// preprocessor does what transformers' ConvNextImageProcessor does.
type preprocessor struct {
	Size     int        `json:"size"`
	Crop     float64    `json:"crop_pct"`
	Resample int        `json:"resample"`
	Mean     [3]float32 `json:"image_mean"`
	Std      [3]float32 `json:"image_std"`
}

func readPreprocessor(dir string) (p preprocessor, err error) {
	path := filepath.Join(dir, preprocessorFile)
	if err := weights.ReadJSON(path, &p); err != nil {
		return p, err
	}
	if p.Size < 1 || p.Size >= leastUncroppedSize || p.Crop < 0.5 || p.Crop > 1 || p.Resample != pillowBicubic ||
		min(p.Std[0], p.Std[1], p.Std[2]) <= 0 {
		return p, fmt.Errorf("%s: need a size below %d, a crop_pct from 0.5 to 1, bicubic resampling and a positive image_std, but got %+v",
			path, leastUncroppedSize, p)
	}
	return p, nil
}

// pixels resizes a picture, cuts out its centre and normalises that, as [1, 3, size, size].
func (p *preprocessor) pixels(scope *tensor.Scope, picture image.Image) *tensor.Tensor {
	height, width := picture.Bounds().Dy(), picture.Bounds().Dx()
	short := min(height, width)
	if short < 1 || max(height, width) > maxAspect*short {
		return tensor.Failed(fmt.Errorf("the picture is %dx%d, but a side must be 1 to %d times the other", width, height, maxAspect))
	}
	resized := func(side int) int { return int(float64(p.Size)/p.Crop) * side / short }
	// Pillow resizes the width and then the height, and rounds to bytes after each.
	resize := func(x *tensor.Tensor, size ...int) *tensor.Tensor {
		return x.Interpolate(size, tensor.InterpolateOptions{Mode: tensor.Bicubic, Antialias: true}).Round().ClampScalar(0, 255)
	}
	x := resize(colors(scope, picture), height, resized(width)).Narrow(3, (resized(width)-p.Size)/2, p.Size)
	x = resize(x, resized(height), p.Size).Narrow(2, (resized(height)-p.Size)/2, p.Size)
	mean, std := tensor.FromSliceIn(scope, p.Mean[:], 3, 1, 1), tensor.FromSliceIn(scope, p.Std[:], 3, 1, 1)
	return x.DivScalar(255).Sub(mean).Div(std)
}

// colors returns [1, 3, height, width], from 0 to 255. What is transparent shows white.
func colors(scope *tensor.Scope, picture image.Image) *tensor.Tensor {
	bounds := picture.Bounds()
	canvas := image.NewRGBA(bounds)
	draw.Draw(canvas, bounds, image.White, image.Point{}, draw.Src)
	draw.Draw(canvas, bounds, picture, bounds.Min, draw.Over)
	return tensor.FromSliceIn(scope, canvas.Pix, 1, bounds.Dy(), bounds.Dx(), 4).Narrow(3, 0, 3).Cast(tensor.F32).Permute(0, 3, 1, 2)
}
