package tensor

import "github.com/kiln/kiln/api"

// Interpolation is a way to find values between pixels.
type Interpolation string

// The interpolations.
const (
	// Nearest takes the pixel in which an output begins; in GridSample, the nearest.
	Nearest Interpolation = api.ModeNearest
	// NearestExact takes the pixel in which an output's centre lies.
	NearestExact Interpolation = api.ModeNearestExact
	// Linear1D, Bilinear and Trilinear are for one, two and three spatial axes.
	Linear1D  Interpolation = api.ModeLinear
	Bilinear  Interpolation = api.ModeBilinear
	Trilinear Interpolation = api.ModeTrilinear
	Bicubic   Interpolation = api.ModeBicubic
	// Lanczos3 has six taps along each axis.
	Lanczos3 Interpolation = api.ModeLanczos3
)

// InterpolateOptions says how to resample.
type InterpolateOptions struct {
	// Mode is Nearest by default, which like NearestExact takes no other option.
	Mode Interpolation
	// AlignCorners lines up the centres of the corner pixels, and not their outer edges.
	AlignCorners bool
	// Antialias widens the filter along axes that shrink, so that every pixel counts.
	Antialias bool
}

// Interpolate resamples t, which is [batch, channels] and 1 to 3 spatial axes,
// to the given size of each spatial axis. The result has t's memory order.
func (t *Tensor) Interpolate(size []int, o InterpolateOptions) *Tensor {
	return begin(api.Interpolate, t).withInterpolation(size, o).result()
}

// InterpolateBackward returns the gradient of x, given that of x.Interpolate's
// result. Only the shape and memory order of x matter.
func InterpolateBackward(grad, x *Tensor, size []int, o InterpolateOptions) *Tensor {
	return begin(api.InterpolateBackward, grad, x).withInterpolation(size, o).result()
}

func (c *call) withInterpolation(size []int, o InterpolateOptions) *call {
	return c.withInts(api.AttrSize, size).withText(api.AttrMode, string(o.Mode)).
		withBool(api.AttrAlignCorners, o.AlignCorners).withBool(api.AttrAntialias, o.Antialias)
}

// Outside says what GridSample finds beyond the image.
type Outside string

// The padding modes of GridSample.
const (
	OutsideZeros      Outside = api.OutsideZeros
	OutsideBorder     Outside = api.OutsideBorder
	OutsideReflection Outside = api.OutsideReflection
)

// GridSampleOptions says how to sample.
type GridSampleOptions struct {
	// Mode is Bilinear, the default, Nearest or Bicubic.
	Mode Interpolation
	// Padding is OutsideZeros by default.
	Padding Outside
	// AlignCorners puts -1 and 1 at the centres of the corner pixels, and not at their outer edges.
	AlignCorners bool
}

// GridSample reads t, which is [batch, channels, height, width], at the points
// of grid, which is [batch, rows, columns, 2] and holds x and then y, from -1 to 1.
// The result is [batch, channels, rows, columns], and channels-last if t is.
func (t *Tensor) GridSample(grid *Tensor, o GridSampleOptions) *Tensor {
	return begin(api.GridSample, t, grid).withText(api.AttrMode, string(o.Mode)).
		withText(api.AttrPaddingMode, string(o.Padding)).withBool(api.AttrAlignCorners, o.AlignCorners).result()
}
