package engine

import (
	"math"
	"math/bits"
	"unsafe"

	"github.com/kiln/kiln/api"
)

func init() {
	drivers[api.ConvBackward] = (*engine).convBackward
	drivers[api.ConvTransposeBackward] = (*engine).convBackward
}

// convBackward serves a convolution and its transpose, each of which is the other's gradient.
func (e *engine) convBackward(c *api.Call) error {
	const ofInput, ofWeight, ofBias = 0, 1, 2
	p := passes{engine: e, call: c}
	grad, weight := &c.In[0], &c.In[2]
	// The window slides over image, and has a position for each pixel of positions.
	image, positions := &c.In[1], grad
	if c.Op == api.ConvTransposeBackward {
		image, positions = positions, image
	}
	window, groups := api.WindowOf(&c.Attrs, image.Shape[2:], weight.Shape[2:], positions.Shape[2:]), c.Attrs.Int(api.AttrGroups)
	switch dst := c.Gradient(ofInput); {
	case dst == nil || dst.Len() == 0:
	case c.Op == api.ConvBackward:
		p.convolveTransposed(dst, grad, weight, nil)
	default:
		p.err = e.convolve(c, &convOperands{
			x: grad, weight: weight, out: dst, window: window, groups: groups, activation: api.None,
			allowWinograd: hasUnitStrides(&c.Attrs),
		})
	}
	switch dst := c.Gradient(ofWeight); {
	case dst == nil || dst.Len() == 0:
	case image.Len() == 0 || positions.Len() == 0:
		p.fillChannels(dst, nil)
	default:
		p.filterGradient(dst, image, positions, &window, groups)
	}
	p.sumChannels(c.Gradient(ofBias), grad)
	return p.release()
}

// filterSums is the gradient of a convolution's weight: a product whose depth is the
// pixels. A task sums one block of the weight over one span of the regions.
type filterSums struct {
	*engine
	call    *api.Call
	dtype   api.DType
	x, grad image
	window  *api.Window
	regions regions
	// A group's channels are cut into blocks. A depthwise layer counts as one group, cut by its outputs.
	spans, inputs, outputs partition
	groups                 int
	depthwise              bool
	// partial is [span, output, tap, input].
	partial *api.View
}

func (p *passes) filterGradient(dst, x, grad *api.View, window *api.Window, groups int) {
	// A block has about blockCols columns, in whole vectors of channels, and blockRows rows.
	const regionPixels, blockCols, blockRows, vector = 192, 640, 128, 16
	rank, taps := x.Rank(), window.Taps()
	f := filterSums{
		engine: p.engine, call: p.call, dtype: x.DType.Compute(), x: imageOf(x, rank), grad: imageOf(grad, rank), window: window,
		regions: cutRegions(window, x.Shape[0], regionPixels, 1), groups: groups,
		inputs:  partsOfAtMost(dst.Shape[1], min(max(blockCols/taps/vector, 1)*vector, narrowCols)),
		outputs: partsOfAtMost(dst.Shape[0]/groups, blockRows),
	}
	work := float64(grad.Len()) * float64(taps) * float64(dst.Shape[1])
	if groups > 1 && dst.Shape[0] == groups && dst.Shape[1] == 1 {
		f.depthwise, f.groups, f.outputs, work = true, 1, partsOfAtMost(groups, blockRows/2), work*stencilWork
	}
	if g := newWinogradSums(&f); g != nil {
		if g.run(p, dst, work, g.runBlock); !g.spoiled.Load() {
			return
		}
	}
	f.run(p, dst, work, f.runBlock)
}

// run cuts the regions into spans, and sums each block of each into dst. work counts multiply-adds.
func (f *filterSums) run(p *passes, dst *api.View, work float64, runBlock func(w *workspace, task int)) {
	// Each span adds a copy of the weight to sum up, which takes spanPixels to pay for.
	const wantedTasks, spanPixels = 64, 512
	blocks, pixels := f.groups*f.inputs.parts*f.outputs.parts, f.regions.samples*f.window.Positions()
	worthwhile := int(min(math.Sqrt(work/(4*taskWork)), wantedTasks))
	spans := max(min(worthwhile, max(pixels/spanPixels, 2))/blocks, 1)
	// A power of two shares out evenly.
	f.spans = partition{f.regions.count(), min(1<<(bits.Len(uint(spans))-1), f.regions.count())}
	f.partial = p.partialFilters(f.spans.parts, dst)
	tasks := blocks * f.spans.parts
	p.run(func() error {
		return inShares(p.call, tasks, int(min(work/float64(tasks), 1<<30)), 4*taskWork, runBlock)
	})
	p.run(p.call.Err) // A task may have stopped half-way.
	p.sumFilters(dst, f.partial)
}

// filterBlock is the part of a weight that a task sums.
type filterBlock struct {
	// channel is the first channel of x, input that of the weight, and output that of grad.
	span, channel, input, channels, output, outputs int
	outputStep, tapStep                             point
	// add is absent until sums holds something.
	sums, add block
}

func (f *filterSums) block(task int) (b filterBlock) {
	b.output, b.outputs = f.outputs.part(task % f.outputs.parts)
	task /= f.outputs.parts
	b.input, b.channels = f.inputs.part(task % f.inputs.parts)
	task /= f.inputs.parts
	group := task % f.groups
	b.span, b.channel, b.output = task/f.groups, group*f.inputs.size+b.input, group*f.outputs.size+b.output
	return b
}

// partialOf returns b's part of the partial sums, with a row for each output and a column for each tap.
func (f *filterSums) partialOf(b *filterBlock) plane {
	step := f.partial.Strides
	return plane{f.partial.Pointer(), f.dtype, step[1], step[2], 1}.shifted(b.span*step[0]).from(b.output, 0, b.input)
}

func (f *filterSums) runBlock(w *workspace, task int) {
	b := f.block(task)
	taps, inputs := f.window.Taps(), b.channels
	b.sums = w.sums.matrix(f.dtype, b.outputs, taps*inputs)
	sums := plane{b.sums.data, f.dtype, taps * inputs, inputs, 1}
	if f.depthwise {
		b.channel, b.channels = b.output, b.outputs
		b.sums.row, sums.row, sums.col = b.outputs, 1, b.outputs
	}
	patch := newPatch(f.window, f.regions.largest(), b.channels, f.dtype, false)
	b.outputStep, b.tapStep = patch.steps()
	first, count := f.spans.part(b.span)
	for i := first; i < first+count && f.call.Err() == nil; i++ {
		r := f.regions.region(i)
		windows := plane{f.fillPatch(w, &patch, &f.x, &r, b.channel, b.channels).data, f.dtype, b.outputStep[heightAxis], b.outputStep[widthAxis], 1}
		if f.depthwise {
			f.addStencils(w, &b, windows, r)
		} else {
			f.addProducts(w, &b, windows, r)
		}
		b.add = b.sums
	}
	f.copyPlane(w, f.partialOf(&b), sums, b.outputs, taps, inputs)
}

// addProducts lays out a region's windows one panel at a time, and runs the output channels over each.
func (f *filterSums) addProducts(w *workspace, b *filterBlock, windows plane, r region) {
	pixels, width := r.rows*r.cols, f.kernels.Product[f.dtype].Panel
	grad := f.grad.plane(r.sample, r.first, b.output)
	if grad.dtype != f.dtype || grad.col != 1 || r.rows > 1 && !grad.joinsRows(r.cols) {
		planar := plane{w.scores.matrix(f.dtype, b.outputs, pixels).data, f.dtype, r.cols, 1, pixels}
		f.copyPlane(w, planar, grad, r.rows, r.cols, b.outputs)
		grad = planar
	}
	runs, length := joinTaps(kernelOf(f.window), b.tapStep, b.channels)
	panel, copyRows, size := w.right.plane(f.dtype, r.rows, r.cols, width), f.kernels.CopyRows[f.dtype], f.dtype.Size()
	for first := 0; first < b.sums.row; first += width {
		cols := min(width, b.sums.row-first)
		for done := 0; done < cols; {
			run, within := (first+done)/length, (first+done)%length
			piece := min(length-within, cols-done)
			src := windows.shifted(runs.index(run).dot(b.tapStep) + within)
			for row := range r.rows {
				copyRows(unsafe.Add(panel.data, (row*panel.row+done)*size), unsafe.Add(src.data, row*src.row*size), r.cols, piece, width, src.col)
			}
			done += piece
		}
		f.multiplyRows(w, b.sums.shifted(first), grad.pixels().transposed(), panel.pixels(), b.add.shifted(first), b.outputs, cols, pixels)
	}
}

// addStencils runs the depthwise kernel with the roles exchanged: its taps are the region's pixels, and its weights their gradients.
func (f *filterSums) addStencils(w *workspace, b *filterBlock, windows plane, r region) {
	const tapsPerCall = 32
	grad, kernel := w.scores.plane(f.dtype, r.rows, r.cols, b.channels), kernelOf(f.window)
	f.copyPlane(w, grad, f.grad.plane(r.sample, r.first, b.output), r.rows, r.cols, b.channels)
	w.offsets = appendOffsets(w.offsets[:0], point{1, r.rows, r.cols}, b.outputStep)
	s := &w.stencil
	*s = api.Stencil{
		W: grad.data, Offsets: &w.offsets[0], N: b.channels, Taps: len(w.offsets),
		XRow: b.tapStep[widthAxis], WStep: b.channels, OutRow: b.channels, AddRow: b.channels,
	}
	for tap := 0; tap < f.window.Taps(); tap += s.Rows {
		at := kernel.index(tap)
		s.Rows = min(kernel[widthAxis]-at[widthAxis], tapsPerCall)
		s.X, s.Out, s.Add = windows.shifted(at.dot(b.tapStep)).data, b.sums.from(tap, 0).data, b.add.from(tap, 0).data
		f.kernels.DepthwisePixels[f.dtype](s)
	}
}
