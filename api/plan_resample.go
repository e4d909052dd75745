package api

// The values of AttrMode and AttrPaddingMode for resampling.
const (
	ModeNearest      = "nearest"
	ModeNearestExact = "nearest-exact"
	ModeLinear       = "linear"
	ModeBilinear     = "bilinear"
	ModeTrilinear    = "trilinear"
	ModeBicubic      = "bicubic"
	ModeLanczos3     = "lanczos3"

	OutsideZeros      = "zeros"
	OutsideBorder     = "border"
	OutsideReflection = "reflection"
)

func init() {
	opTable[Interpolate] = define("interpolate(x)", Floats, planInterpolate, required(AttrSize),
		oneOf(AttrMode, ModeNearest, ModeNearestExact, ModeLinear, ModeBilinear, ModeTrilinear, ModeBicubic, ModeLanczos3),
		boolOr(AttrAlignCorners, false), boolOr(AttrAntialias, false))
	opTable[InterpolateBackward] = backwardOf(Interpolate)
	opTable[GridSample] = define("grid_sample(x, grid)", Floats, planGridSample,
		oneOf(AttrMode, ModeBilinear, ModeNearest, ModeBicubic), oneOf(AttrPaddingMode, GridPaddings[:]...),
		boolOr(AttrAlignCorners, false))
}

// axesOfMode holds the modes that are named for a number of axes.
var axesOfMode = map[string]int{ModeLinear: 1, ModeBilinear: 2, ModeTrilinear: 3}

func planInterpolate(c *Call) error {
	x, size, mode := &c.In[0], c.Attrs.Ints(AttrSize), c.Attrs.Text(AttrMode)
	axes := x.Rank() - 2
	switch named, isNamed := axesOfMode[mode]; {
	case axes < 1 || axes > 3:
		return Errorf(ErrShape, "x has shape %s but must be [batch, channels] and 1 to 3 spatial axes", FormatShape(x.Shape))
	case len(size) != axes:
		return Errorf(ErrArgument, "size %s must have an entry for each of the %d spatial axes", FormatShape(size), axes)
	case isNamed && named != axes:
		return Errorf(ErrArgument, "mode %s is for %d spatial axes, but x has %d", mode, named, axes)
	case (mode == ModeNearest || mode == ModeNearestExact) && (c.Attrs.Bool(AttrAlignCorners) || c.Attrs.Bool(AttrAntialias)):
		return Errorf(ErrArgument, "mode %s takes neither align_corners nor antialias", mode)
	}
	out := c.result(c.dtype, x.Shape)
	for i, n := range size {
		if n < 1 || x.Shape[2+i] < 1 {
			return Errorf(ErrShape, "cannot resample %s to %s: every size must be positive", FormatShape(x.Shape[2:]), FormatShape(size))
		}
		out.Shape[2+i] = n
	}
	layOutLike(out, x)
	return nil
}

func planGridSample(c *Call) error {
	x, grid := &c.In[0], &c.In[1]
	switch {
	case x.Rank() != 4 || x.Shape[2] == 0 || x.Shape[3] == 0:
		return Errorf(ErrShape, "x has shape %s but must be [batch, channels, height, width], with at least one pixel", FormatShape(x.Shape))
	case grid.Rank() != 4 || grid.Shape[0] != x.Shape[0] || grid.Shape[3] != 2:
		return Errorf(ErrShape, "grid has shape %s but must be [%d, height, width, 2]", FormatShape(grid.Shape), x.Shape[0])
	}
	out := c.result(c.dtype, x.Shape)
	copy(out.Shape[2:], grid.Shape[1:3])
	var order [4]int
	if x.Order(order[:0])[3] == 1 {
		out.SetDense([]int{0, 2, 3, 1})
	} else {
		out.SetRowMajor()
	}
	return c.needDType(1)
}
