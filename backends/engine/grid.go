package engine

import (
	"math"
	"slices"
	"sync"
	"unsafe"

	"github.com/kiln/kiln/api"
)

func init() { drivers[api.GridSample] = (*engine).gridSample }

const (
	// gridPoints is how many points are located at a time.
	gridPoints = api.GridStride / 2
	// gridChannels is how many of their channels are sampled at a time, which fills the first-level cache.
	gridChannels = 64
	// sparseGrid is the ratio of pixels to points beyond which reading each
	// channel where it lies costs less than making the image channels-last.
	sparseGrid = 16
)

// gridJob samples a channels-last image, where a tap is a run of memory.
type gridJob struct {
	*engine
	dtype        api.DType
	x, grid, out *api.View
	kernels      *api.GridKernels
	padding      int
	// axes is the parameter of Locate, in memory that is kept.
	axes []byte
	// Each image has points, in runs. channels are sampled side by side.
	points, runs, channels int
	tasks                  partition
	task                   func(int)
}

var gridJobs = sync.Pool{New: func() any {
	j := new(gridJob)
	j.task = j.runTask
	return j
}}

func (e *engine) gridSample(c *api.Call) error {
	p, j := passes{engine: e, call: c}, gridJobs.Get().(*gridJob)
	defer func() {
		*j = gridJob{axes: j.axes[:0], task: j.task}
		gridJobs.Put(j)
	}()
	j.engine, j.dtype, j.x, j.grid, j.out = e, c.DType().Compute(), &c.In[0], &c.In[1], &c.Out[0]
	j.kernels = &e.kernels.Grid[slices.Index(api.GridModes[:], c.Attrs.Text(api.AttrMode))][j.dtype]
	j.padding = slices.Index(api.GridPaddings[:], c.Attrs.Text(api.AttrPaddingMode))
	j.describeAxes(c.Attrs.Bool(api.AttrAlignCorners))
	j.points, j.channels = j.out.Shape[2]*j.out.Shape[3], gridChannels

	switch x := j.x; {
	case x.DType == j.dtype && (x.Strides[1] == 1 || x.Shape[1] == 1):
	case x.DType == j.dtype && j.points < x.Shape[2]*x.Shape[3]/sparseGrid:
		j.channels = 1
	default:
		j.x = p.inOrder(x, 0, 2, 3, 1)
	}
	if j.grid.DType != j.dtype || !j.grid.IsContiguous() {
		j.grid = p.inOrder(j.grid, 0, 1, 2, 3)
	}
	if p.err == nil {
		const locating = 16 // a point costs as much as this many channels
		j.runs = (j.points-1)/gridPoints + 1
		j.tasks = partsOfAtMost(j.out.Shape[0]*j.runs, max(lightGrain/gridPoints/(j.out.Shape[1]+locating), 1))
		p.err = c.Parallel(j.tasks.parts, j.task)
	}
	return p.finish(j.out)
}

// inOrder returns a dense copy of v, with its axes in the given order from the outermost.
func (p *passes) inOrder(v *api.View, order ...int) *api.View {
	dense := p.orderedTemporary(v.Shape, order)
	p.convert(dense, v)
	return dense
}

func (j *gridJob) describeAxes(alignCorners bool) {
	width, height, low := float64(j.x.Shape[3]), float64(j.x.Shape[2]), -0.5
	if alignCorners {
		low = 0
	}
	last := func(size float64) float64 {
		// Rounded up, it would lie outside the image.
		if rounded := float32(size - 1); j.dtype == api.F32 && float64(rounded) > size-1 {
			return float64(math.Nextafter32(rounded, 0))
		}
		return size - 1
	}
	for _, value := range [...]float64{(width-1)/2 - low, (height-1)/2 - low, low, low, last(width), last(height)} {
		j.axes = appendFloat(j.axes, j.dtype, value)
	}
}

func (j *gridJob) runTask(task int) {
	const maxTaps = 1 << (len(api.GridModes) - 1)
	w := newWorkspace()
	index, weights := w.left.matrix(api.I64, maxTaps, api.GridStride).data, w.right.matrix(j.dtype, maxTaps, api.GridStride).data
	x, out, grid := j.x, j.out, block{j.grid.Pointer(), j.dtype, 2, 1}
	pointStride := out.Strides[3]
	if out.Shape[3] == 1 {
		pointStride = out.Strides[2]
	}
	first, count := j.tasks.part(task)
	for run := first; run < first+count; run++ {
		image, point := run/j.runs, run%j.runs*gridPoints
		points := min(gridPoints, j.points-point)
		j.kernels.Locate[j.padding](index, weights, grid.from(image*j.points+point, 0).data, unsafe.Pointer(&j.axes[0]), 2*points)
		src := block{x.Pointer(), j.dtype, x.Strides[0], x.Strides[1]}.from(image, 0)
		dst := block{out.Pointer(), out.DType, pointStride, out.Strides[1]}.shifted(image*out.Strides[0] + point*pointStride)
		for channel := 0; channel < x.Shape[1]; channel += j.channels {
			cols, to := min(j.channels, x.Shape[1]-channel), dst.from(0, channel)
			sampled := to
			if !to.isPlain(j.dtype, cols) || to.row != cols {
				sampled = w.scores.matrix(j.dtype, points, cols)
			}
			j.kernels.Sample(sampled.data, src.from(0, channel).data, points, cols, x.Strides[3], x.Strides[2], index, weights)
			if sampled != to {
				j.copyBlock(to, sampled, points, cols)
			}
		}
	}
	w.release()
}
