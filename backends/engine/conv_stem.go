package engine

import (
	"unsafe"

	"github.com/kiln/kiln/api"
)

// isPlanarStem reports whether channels-first windows are so shallow that laying them
// out costs less than transposing the output would, as in a network's first layer.
func (v *convolution) isPlanarStem() bool {
	const deepest = 64
	f, depth := &v.filters, &v.window[depthAxis]
	return f.depth() <= min(deepest, 2*f.outputs) && v.window[widthAxis].Out >= longRow && v.x.step[widthAxis] == 1 &&
		*depth == api.WindowAxis{In: 1, Out: 1, Kernel: 1, Stride: 1, Dilation: 1} && v.makesPlanes()
}

// runStem multiplies the filters by each tile's windows, which have a column for each pixel.
func (v *convolution) runStem() error {
	const tilePixels = 1024
	d := &v.direct
	d.regions = cutPlane(v.samples, v.window[heightAxis].Out, v.window[widthAxis].Out, tilePixels)
	d.panels = v.cutPanels(d.count(), maxTileRows/v.filters.width())
	return v.parallel(d.count()*d.panels.parts, v.work(), (*convolution).runStemTiles)
}

func (v *convolution) runStemTiles(w *workspace, first, count int) {
	d, f, line := &v.direct, &v.filters, lineBytes/v.dtype.Size()
	for i := first; i < first+count; i++ {
		r := d.region(i / d.panels.parts)
		// An odd number of whole cache lines keeps the rows aligned, and out of each other's sets.
		windows := w.right.matrix(v.dtype, f.depth()+1, ((r.rows*r.cols+line-1)/line|1)*line)
		for tap := range f.taps() {
			dst := plane{windows.from(tap*f.inputs, 0).data, v.dtype, r.cols, 1, windows.row}
			v.engine.unfoldTap(w, dst, v.x.plane(r.sample, point{}, 0), &v.window, &r, tap, f.inputs)
		}
		// The bias is one more tap, which reads ones.
		v.engine.copyBlock(windows.from(f.depth(), 0), block{data: unsafe.Pointer(&unitFactor), dtype: api.F32}, 1, r.rows*r.cols)
		start, channels := v.channelsOf(d.panels, i%d.panels.parts)
		for c := start; c < start+channels; c += f.width() {
			v.multiplyStem(w, &r, windows, c, min(f.width(), f.outputs-c))
		}
	}
}

// multiplyStem runs one panel of filters over as many windows at a time as the first-level cache holds.
func (v *convolution) multiplyStem(w *workspace, r *region, windows block, output, channels int) {
	e, depth, panel := v.engine, v.filters.depth(), v.kernels.Panel
	filters := w.left.matrix(v.dtype, depth+1, channels)
	e.copyBlock(filters, v.filters.from(0, output), depth, channels)
	if v.bias.data != nil {
		e.copyBlock(filters.from(depth, 0), v.bias.from(0, output), 1, channels)
		depth++
	}
	rowsOf := func(m *image) block { return block{m.plane(r.sample, r.first, output).data, m.dtype, m.channel, 1} }
	out, add, step := rowsOf(&v.out), rowsOf(&v.add), max(nearBytes/(depth*panel*v.dtype.Size()), 1)*panel
	for pixel := 0; pixel < r.rows*r.cols; pixel += step {
		pixels := min(step, r.rows*r.cols-pixel)
		e.multiplyRows(w, out.shifted(pixel), filters.transposed(), windows.shifted(pixel), add.shifted(pixel), channels, pixels, depth)
		if v.activation != nil {
			v.activate(out.shifted(pixel), channels, pixels)
		}
	}
}
