package engine

import (
	"unsafe"

	"github.com/kiln/kiln/api"
)

const (
	// stencilWork is the multiply-adds of a product that take as long as one of a
	// depthwise kernel, which loads an operand for each.
	stencilWork = 4
	// longRow is the pixels from which vectors run well along a row.
	longRow = 24
	// fewChannels would leave most of a vector idle.
	fewChannels = 4
)

func (v *convolution) isDepthwise() bool { return v.filters.inputs == 1 && v.groups > 1 }

// hasFewOutputs reports whether a group's output channels would leave most of a
// vector idle, while a row of pixels would fill it.
func (v *convolution) hasFewOutputs() bool {
	const deepest = 8 * maxDepth
	return v.filters.outputs/v.groups <= fewChannels && v.window[widthAxis].Out >= longRow && v.filters.depth() <= deepest
}

// stencilOutputs is how many outputs of one channel a tile can have, for its
// patch to stay in cache and its kernel calls to be short.
func (v *convolution) stencilOutputs() int {
	outputs := min(blockBytes()/4/v.dtype.Size()/v.filters.inputs, 8*taskWork/v.filters.depth())
	for _, a := range v.window[heightAxis:] {
		outputs /= min(a.Stride, a.Kernel)
	}
	return outputs
}

// runDepthwise convolves each channel alone, with vectors that run along rows if
// those are contiguous and long, and otherwise across channels.
func (v *convolution) runDepthwise() error {
	d, f := &v.direct, &v.filters
	if f.outputs > v.groups || v.out.plane(0, point{}, 0).isPlanar() && v.window[widthAxis].Out >= longRow {
		return v.runByPlanes()
	}
	d.panels = partsOfAtMost(f.panelCount(), max(narrowCols/4/f.width(), 1))
	channels := min(d.panels.largest()*f.width(), f.outputs)
	d.regions = cutRegions(&v.window, v.samples, v.stencilOutputs()/channels, 1)
	tapStep := v.planWindows(channels)
	d.runs = appendOffsets(d.runs[:0], f.kernel, tapStep)
	return v.parallel(d.count()*d.panels.parts, v.work()*stencilWork, (*convolution).runDepthwisePixels)
}

// runByPlanes makes one output channel at a time, from a planar patch of its group.
func (v *convolution) runByPlanes() error {
	const stripRows = 8
	d, f, outputs, rows := &v.direct, &v.filters, v.stencilOutputs(), v.window[heightAxis].Out
	d.regions = regions{samples: v.samples, depth: v.window[depthAxis].Out}
	d.cols = partsOfAtMost(v.window[widthAxis].Out, max(outputs/min(rows, stripRows), 2*longRow))
	d.rows = partsOfAtMost(rows, max(outputs/d.cols.largest(), 1))
	d.patch = newPatch(&v.window, d.largest(), f.inputs, v.dtype, true)
	d.outputStep, _ = d.patch.steps()
	d.runs = d.patch.appendPlanarTaps(d.runs[:0], f.kernel, f.inputs)
	return v.parallel(d.count()*v.groups, v.work()*stencilWork, (*convolution).runPlaneTiles)
}

func (v *convolution) runDepthwisePixels(w *workspace, first, count int) {
	d, f, s := &v.direct, &v.filters, &w.stencil
	for i := first; i < first+count; i++ {
		r := d.region(i / d.panels.parts)
		start, channels := v.channelsOf(d.panels, i%d.panels.parts)
		windows, t := v.windows(w, &r, start, channels), v.openTile(w, &r, start, channels)
		*s = api.Stencil{Offsets: &d.runs[0], Taps: len(d.runs), Rows: r.cols, XRow: windows.col, OutRow: t.sums.col, AddRow: t.add.col}
		weights := f.read(v.engine, w, v.dtype, 0, s.Taps, start, channels)
		s.WStep = weights.step
		size := v.dtype.Size()
		for row := range r.rows {
			x, sums, add := windows.from(row, 0, 0).data, t.sums.from(row, 0, 0).data, t.add.from(row, 0, 0).pixels()
			for c, panel := 0, 0; c < channels; c, panel = c+f.width(), panel+weights.panel {
				s.N, s.W, s.Bias = min(f.width(), channels-c), unsafe.Add(weights.data, panel*size), t.bias.shifted(c).data
				s.X, s.Out, s.Add = unsafe.Add(x, c*size), unsafe.Add(sums, c*size), add.shifted(c).data
				v.engine.kernels.DepthwisePixels[v.dtype](s)
			}
		}
		v.activateTile(&t)
		v.closeTile(w, &t)
	}
}

func (v *convolution) runPlaneTiles(w *workspace, first, count int) {
	d, f, perGroup := &v.direct, &v.filters, v.filters.outputs/v.groups
	for i := first; i < first+count; i++ {
		r, group := d.region(i/v.groups), i%v.groups
		x := v.engine.fillPatch(w, &d.patch, &v.x, &r, group*f.inputs, f.inputs)
		for output := range perGroup {
			if output > 0 && v.call.Err() != nil {
				return
			}
			v.makePlane(w, &x, &r, group*perGroup+output)
		}
	}
}

func (v *convolution) makePlane(w *workspace, x *image, r *region, output int) {
	e, d, f := v.engine, &v.direct, &v.filters
	out, add := v.out.plane(r.sample, r.first, output).grid(), v.add.plane(r.sample, r.first, output).grid()
	sums := out
	if !out.isPlain(v.dtype, r.cols) {
		sums = w.sums.matrix(v.dtype, r.rows, r.cols)
	}
	if add.data != nil {
		add = e.plain(&w.scores, add, v.dtype, r.rows, r.cols)
	}
	weights := f.read(e, w, v.dtype, 0, len(d.runs), output, 1)
	w.stencil = api.Stencil{
		X: x.data, W: weights.data, Out: sums.data, Bias: v.biasOf(w, output, 1).data, Add: add.data, Offsets: &d.runs[0],
		Rows: r.rows, N: r.cols, Taps: len(d.runs), XRow: d.outputStep[heightAxis], WStep: weights.step, OutRow: sums.row, AddRow: add.row,
	}
	w.stencil.Ahead, w.stencil.AheadBytes = v.nextPlane(r, output)
	e.kernels.DepthwisePlane[v.dtype](&w.stencil)
	if v.activation != nil {
		v.activate(sums, r.rows, r.cols)
	}
	if sums != out {
		e.copyBlock(out, sums, r.rows, r.cols)
	}
}

// nextPlane returns the rows that r reads of the next channel of a depthwise layer, if they are one run of memory.
func (v *convolution) nextPlane(r *region, output int) (start unsafe.Pointer, bytes int) {
	height, width := &v.window[heightAxis], &v.window[widthAxis]
	if v.filters.inputs > 1 || v.filters.outputs > v.groups || output+1 == v.groups || v.window[depthAxis].In != 1 ||
		r.cols < width.Out || v.x.step[widthAxis] != 1 || height.In > 1 && v.x.step[heightAxis] != width.In {
		return nil, 0
	}
	rows := (&patchAxis{WindowAxis: *height}).rangeOf(0, r.first[heightAxis], r.rows)
	if rows.inside == 0 {
		return nil, 0
	}
	return v.x.plane(r.sample, point{0, rows.first, 0}, output+1).data, rows.inside * width.In * v.x.dtype.Size()
}
