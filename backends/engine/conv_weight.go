package engine

import (
	"sync/atomic"
	"unsafe"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/bufpool"
)

// filters is a convolution's weight as the right operand of a product: a column
// for each output channel, in panels, and a row for each input channel of each
// tap. Every stride, dilation and grouping can read it.
type filters struct {
	outputs, inputs int
	kernel          point
	// stack holds the panels one below the other.
	stack block
}

// filtersFor returns the layout of a weight, with no memory.
func (e *engine) filtersFor(weight *api.View, dtype api.DType) filters {
	f := filters{outputs: weight.Shape[0], inputs: weight.Shape[1], kernel: point{1, 1, 1}}
	copy(f.kernel[api.MaxSpatial+2-weight.Rank():], weight.Shape[2:])
	f.stack = block{nil, dtype, min(e.kernels.Product[dtype.Compute()].Panel, f.outputs), 1}
	return f
}

func (f *filters) taps() int       { return f.kernel[0] * f.kernel[1] * f.kernel[2] }
func (f *filters) depth() int      { return f.taps() * f.inputs }
func (f *filters) width() int      { return f.stack.row }
func (f *filters) panelCount() int { return (f.outputs-1)/f.width() + 1 }
func (f *filters) bytes() int      { return f.panelCount() * f.depth() * f.width() * f.stack.dtype.Size() }

// from returns the part of a panel that starts at a row and an output channel.
func (f *filters) from(row, output int) block {
	return f.stack.from(output/f.width()*f.depth()+row, output%f.width())
}

// read returns rows of cols output channels in dtype, widened into w.right if they
// must be. The channels start a panel or lie within one.
func (f *filters) read(e *engine, w *workspace, dtype api.DType, row, rows, output, cols int) panelBlock {
	src, width := f.from(row, output), f.width()
	if src.dtype == dtype {
		return panelBlock{data: src.data, panel: f.depth() * width, step: width}
	}
	if cols <= width {
		return panelBlock{data: e.plain(&w.right, src, dtype, rows, cols).data, step: cols}
	}
	src.row = f.depth() * width
	wide := e.plain(&w.right, src, dtype, (cols-1)/width+1, rows*width)
	return panelBlock{data: wide.data, panel: wide.row, step: width}
}

// pack copies one panel of a weight into f.
func (f *filters) pack(e *engine, w *workspace, weight *image, panel int) {
	output, taps := panel*f.width(), f.taps()
	cols := min(f.width(), f.outputs-output)
	if taps == 1 || !f.isRowMajor(weight) {
		for tap := range taps {
			e.copyBlock(f.from(tap*f.inputs, output), f.tapOf(weight, tap, output), f.inputs, cols)
		}
		return
	}
	// A tap's elements are scattered, so transpose whole filters and then sort the rows.
	for input, chunk := 0, max(nearBytes/8/(taps*cols), 1); input < f.inputs; input += chunk {
		inputs := min(chunk, f.inputs-input)
		rows, src := w.spare.plane(f.stack.dtype, inputs, taps, cols), weight.plane(output, point{}, input)
		e.copyBlock(rows.pixels(), block{src.data, src.dtype, 1, weight.batch}, inputs*taps, cols)
		dst := plane{f.from(input, output).data, f.stack.dtype, f.inputs * f.width(), f.width(), 1}
		e.copyPlane(w, dst, rows.transposed(), taps, inputs, cols)
	}
}

// isRowMajor reports whether each filter of the weight is contiguous.
func (f *filters) isRowMajor(weight *image) bool {
	step := 1
	for i := widthAxis; i >= 0; i-- {
		if f.kernel[i] > 1 && weight.step[i] != step {
			return false
		}
		step *= f.kernel[i]
	}
	return f.inputs == 1 || weight.channel == step
}

// tapOf returns one tap of a weight, as a matrix of inputs by outputs.
func (f *filters) tapOf(weight *image, tap, output int) block {
	return block{weight.plane(output, f.kernel.index(tap), 0).data, weight.dtype, weight.channel, weight.batch}
}

// index is the place of element i of a row-major box of size p.
func (p point) index(i int) point {
	return point{i / p[widthAxis] / p[heightAxis], i / p[widthAxis] % p[heightAxis], i % p[widthAxis]}
}

// preparedFilters is the prepared weight of a convolution, in its own dtype.
type preparedFilters struct {
	engine *engine
	filters
	// transformed holds the filters for each of Winograd's forms, from its first use on.
	transformed [len(api.WinogradForms)]atomic.Pointer[byte]
}

var _ api.Restorer = (*preparedFilters)(nil)

func (e *engine) prepareFilters(c *api.Call, weight *api.View) (api.Prepared, error) {
	if rank := weight.Rank(); rank < 3 || rank > 2+api.MaxSpatial || !api.Floats.Has(weight.DType) || weight.Len() == 0 || weight.Data == nil {
		return nil, api.Errorf(api.ErrUnsupported, "%v has no prepared form as the weight of %v", weight, api.Conv)
	}
	f := &preparedFilters{engine: e, filters: e.filtersFor(weight, weight.DType)}
	f.stack.data = unsafe.Pointer(&bufpool.Allocate(f.bytes())[0])
	source := imageOf(weight, weight.Rank())
	return f, f.eachPanel(c, func(w *workspace, panel int) {
		if output := panel * f.width(); output+f.width() > f.outputs {
			clear(unsafe.Slice((*byte)(f.from(0, output).data), f.bytes()/f.panelCount()))
		}
		f.pack(e, w, &source, panel)
	})
}

func (f *filters) eachPanel(c *api.Call, visit func(w *workspace, panel int)) error {
	return inShares(c, f.panelCount(), f.depth()*f.width(), packElements, visit)
}

// Serves accepts every engine whose panels are as wide.
func (f *preparedFilters) Serves(backend api.Backend, op api.Op, input int) bool {
	e, ok := backend.(*engine)
	return ok && op == api.Conv && input == 1 && f.width() == min(e.kernels.Product[f.stack.dtype.Compute()].Panel, f.outputs)
}

// Release has nothing to do, since the panels are on Go's heap.
func (f *preparedFilters) Release() {}

// Restore unpacks the weight.
func (f *preparedFilters) Restore(c *api.Call, dst *api.View) error {
	weight := imageOf(dst, dst.Rank())
	return f.eachPanel(c, func(_ *workspace, panel int) {
		output := panel * f.width()
		for tap := range f.taps() {
			f.engine.copyBlock(f.tapOf(&weight, tap, output), f.from(tap*f.inputs, output), f.inputs, min(f.width(), f.outputs-output))
		}
	})
}
