package engine

import (
	"unsafe"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/workers"
)

var unitFactor float32 = 1

// ones returns a row of ones in buffer.
func (e *engine) ones(buffer *area, dtype api.DType, cols int) block {
	row := buffer.matrix(dtype, 1, cols)
	e.copyBlock(row, block{data: unsafe.Pointer(&unitFactor), dtype: api.F32}, 1, cols)
	return row
}

// pointwiseConv is a 1x1 convolution of channels-first data, as the product of the
// filters and a matrix with a row for each channel. Nothing is transposed.
type pointwiseConv struct {
	// pixels cuts a sample's pixels, in whole panels, and panels the output channels.
	pixels, panels partition
	// ones is a row of a panel.
	ones block
}

func (v *convolution) isPlanarPointwise() bool {
	for i := range v.window {
		if a := &v.window[i]; a.Kernel > 1 || a.Stride > 1 || a.ReadsPadding() || a.Padding != 0 {
			return false
		}
	}
	return v.makesPlanes() && v.isFlat(&v.x)
}

// makesPlanes reports whether strips can write rows of pixels straight into the output.
func (v *convolution) makesPlanes() bool {
	// With fewer pixels, too much of the last vector is idle.
	const fewestPixels = 96
	return v.groups == 1 && v.window.Positions() >= fewestPixels && v.filters.stack.dtype == v.dtype && v.out.dtype == v.dtype &&
		v.isFlat(&v.out) && (v.add.data == nil || v.isFlat(&v.add))
}

// isFlat reports whether the pixels of each of m's channels are one run.
func (v *convolution) isFlat(m *image) bool {
	step := 1
	for i := widthAxis; i >= 0; i-- {
		if v.window[i].Out > 1 && m.step[i] != step {
			return false
		}
		step *= v.window[i].Out
	}
	return true
}

func (v *convolution) runPointwise() error {
	const mostPixels = 512
	p, f, panel := &v.pointwise, &v.filters, v.kernels.Panel
	pixels := min(blockBytes()/2/(min(f.inputs, maxDepth)*v.dtype.Size()), mostPixels)
	p.pixels = partsOfAtMost((v.window.Positions()-1)/panel+1, max(pixels/panel, 1))
	w := newWorkspace()
	defer w.release()
	p.ones = v.engine.ones(&w.vector, v.dtype, panel)
	p.panels = v.cutPanels(v.samples*p.pixels.parts, maxTileRows/f.width())
	return v.parallel(v.samples*p.pixels.parts*p.panels.parts, v.work(), (*convolution).runPointwiseTiles)
}

func (v *convolution) runPointwiseTiles(w *workspace, first, count int) {
	p, f, panel := &v.pointwise, &v.filters, v.kernels.Panel
	depths := partsOfAtMost(f.inputs, maxDepth)
	for i := first; i < first+count; i++ {
		tile := i / p.panels.parts
		pixel, panels := p.pixels.part(tile % p.pixels.parts)
		pixel *= panel
		pixels := min(panels*panel, v.window.Positions()-pixel)
		rowsOf := func(m *image) block {
			return block{m.data, m.dtype, m.channel, 1}.shifted(tile/p.pixels.parts*m.batch + pixel)
		}
		start, channels := v.channelsOf(p.panels, i%p.panels.parts)
		x, out, add := rowsOf(&v.x), rowsOf(&v.out), rowsOf(&v.add)
		var turn workers.Turn
		for part := 0; part < depths.parts && v.call.Err() == nil; part++ {
			turn.Step()
			input, depth := depths.part(part)
			packed := w.right.matrix(v.dtype, panels*depth, panel)
			for j := range panels {
				v.engine.copyBlock(packed.from(j*depth, 0), x.from(input, j*panel), depth, min(panel, pixels-j*panel))
			}
			over := api.Strip{B: packed.data, N: pixels, K: depth, ARow: 1, AStep: f.width(), BPanel: depth * panel, BStep: panel, CRow: out.row}
			for c := start; c < start+channels; c += f.width() {
				v.multiplyPlanes(w, &over, input, c, out, add, part == depths.parts-1)
			}
			add = out
		}
	}
}

// multiplyPlanes runs one panel of filters, from an input and an output channel on, over packed pixels.
func (v *convolution) multiplyPlanes(w *workspace, over *api.Strip, input, output int, out, add block, last bool) {
	f, s := &v.filters, &w.strip
	strips := partsOfAtMost(min(f.width(), f.outputs-output), len(v.kernels.Strips))
	bias := v.biasOf(w, output, strips.size)
	for i := range strips.parts {
		row, rows := strips.part(i)
		sums := out.from(output+row, 0)
		*s = *over
		s.A, s.C, s.Add, s.AddRow = f.from(input, output+row).data, sums.data, add.from(output+row, 0).data, add.row
		v.kernels.Strips[rows-1](s)
		if last && bias.data != nil {
			// A strip's own bias goes by column. This one is a product with a row of ones.
			s.A, s.B, s.BPanel, s.K, s.Add, s.AddRow = bias.element(row), v.pointwise.ones.data, 0, 1, s.C, s.CRow
			v.kernels.Strips[rows-1](s)
		}
		if last && v.activation != nil {
			v.activate(sums, rows, s.N)
		}
	}
}
