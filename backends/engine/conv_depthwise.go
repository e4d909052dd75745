package engine

import "github.com/kiln/kiln/api"

// stencilWork is the multiply-adds of a product that take as long as one of a
// depthwise kernel, which loads an operand for each.
const stencilWork = 4

func (v *convolution) isDepthwise() bool { return v.filters.inputs == 1 && v.groups > 1 }

// runDepthwise convolves each channel alone, with vectors that run along rows if
// those are contiguous and long, and otherwise across channels.
func (v *convolution) runDepthwise() error {
	const longRow = 24
	d, f, out := &v.direct, &v.filters, v.out.plane(0, point{}, 0)
	work, elements := v.work()*stencilWork, min(blockBytes()/4/v.dtype.Size(), 8*taskWork/f.taps())
	for _, a := range v.window[heightAxis:] {
		elements /= min(a.Stride, a.Kernel)
	}
	if f.outputs == v.groups && (!out.isPlanar() || v.window[widthAxis].Out < longRow) {
		d.panels = partsOfAtMost(f.panelCount(), max(narrowCols/2/f.width(), 1))
		channels := min(d.panels.largest()*f.width(), f.outputs)
		d.regions = v.cutRegions(elements/channels, 1)
		tapStep := v.planWindows(channels)
		d.runs = appendOffsets(d.runs[:0], f.kernel, tapStep)
		return v.parallel(d.count()*d.panels.parts, work, (*convolution).runDepthwisePixels)
	}
	rows := v.window[heightAxis].Out
	d.regions = regions{samples: v.samples, depth: v.window[depthAxis].Out}
	d.cols = partsOfAtMost(v.window[widthAxis].Out, max(elements/min(rows, 16), longRow))
	d.rows = partsOfAtMost(rows, max(elements/d.cols.largest(), 1))
	d.patch = newPatch(&v.window, d.largest(), 1, v.dtype, true)
	var tapStep point
	d.outputStep, tapStep = d.patch.steps()
	d.runs = appendOffsets(d.runs[:0], f.kernel, tapStep)
	return v.parallel(d.count()*f.outputs, work, (*convolution).runDepthwisePlanes)
}

func (v *convolution) runDepthwisePixels(w *workspace, first, count int) {
	d, f, s := &v.direct, &v.filters, &w.stencil
	for i := first; i < first+count; i++ {
		r := d.region(i / d.panels.parts)
		start, channels := v.channelsOf(d.panels, i%d.panels.parts)
		windows, t := v.windows(w, &r, start, channels), v.openTile(w, &r, start, channels)
		*s = api.Stencil{Offsets: &d.runs[0], Taps: len(d.runs), Rows: r.cols, XRow: windows.col, OutRow: t.sums.col, AddRow: t.add.col}
		for c := 0; c < channels; c += f.width() {
			s.N = min(f.width(), channels-c)
			weights := f.read(v.engine, w, v.dtype, 0, s.Taps, start+c, s.N)
			s.W, s.WStep, s.Bias = weights.data, weights.step, t.bias.shifted(c).data
			for row := range r.rows {
				s.X, s.Out, s.Add = windows.from(row, 0, c).data, t.sums.from(row, 0, c).data, t.add.from(row, 0, c).data
				v.engine.kernels.DepthwisePixels[v.dtype](s)
			}
		}
		v.activateTile(&t)
		v.closeTile(w, &t)
	}
}

func (v *convolution) runDepthwisePlanes(w *workspace, first, count int) {
	e, d, f := v.engine, &v.direct, &v.filters
	for i := first; i < first+count; i++ {
		r, output := d.region(i/f.outputs), i%f.outputs
		x := e.fillPatch(w, &d.patch, &v.x, &r, output/(f.outputs/v.groups), 1)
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
		e.kernels.DepthwisePlane[v.dtype](&w.stencil)
		if v.activation != nil {
			v.activate(sums, r.rows, r.cols)
		}
		if sums != out {
			e.copyBlock(out, sums, r.rows, r.cols)
		}
	}
}
