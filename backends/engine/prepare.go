package engine

import (
	"unsafe"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/bufpool"
)

// packedWeight is the transpose of linear's weight as panels, in the weight's
// own dtype. Each panel holds a few of the outputs for all of the inputs.
type packedWeight struct {
	engine          *engine
	outputs, inputs int
	// stack holds the panels one below the other.
	stack block
}

var (
	_ api.Preparer = (*engine)(nil)
	_ api.Restorer = (*packedWeight)(nil)
)

// Prepare packs a weight of linear or conv.
func (e *engine) Prepare(c *api.Call, weight *api.View) (api.Prepared, error) {
	switch {
	case c.Op == api.Conv && weight.Quant == nil:
		return e.prepareFilters(c, weight)
	case c.Op == api.Linear && weight.Quant != nil:
		return e.prepareCoded(c, weight)
	}
	if c.Op != api.Linear || weight.Rank() != 2 || !api.Floats.Has(weight.DType) || weight.Len() == 0 || weight.Data == nil {
		return nil, api.Errorf(api.ErrUnsupported, "%v has no prepared form as the weight of %v", weight, c.Op)
	}
	w := &packedWeight{engine: e, outputs: weight.Shape[0], inputs: weight.Shape[1]}
	width := w.widthOn(e, weight.DType)
	memory := bufpool.Allocate((w.outputs + width - 1) / width * width * w.inputs * weight.DType.Size())
	w.stack = block{unsafe.Pointer(&memory[0]), weight.DType, width, 1}
	plain := matrixOf(weight)
	return w, w.eachPart(c, func(output, input, outputs, inputs int) {
		part := w.rowsFrom(output).from(0, input)
		if outputs < width {
			clear(unsafe.Slice((*byte)(part.data), inputs*width*weight.DType.Size()))
		}
		e.copyBlock(part, plain.from(output, input), outputs, inputs)
	})
}

// packElements is the part of a weight that a task packs or unpacks.
const packElements = 1 << 16

// eachPart visits the panels, a block of one's depth at a time.
func (w *packedWeight) eachPart(c *api.Call, visit func(output, input, outputs, inputs int)) error {
	width, depths := w.stack.row, partsOfAtMost(w.inputs, 2*maxDepth)
	return inShares(c, (w.outputs+width-1)/width*depths.parts, width*depths.largest(), packElements, func(_ *workspace, i int) {
		output := i / depths.parts * width
		input, inputs := depths.part(i % depths.parts)
		visit(output, input, min(width, w.outputs-output), inputs)
	})
}

// widthOn is the width of the panels that e multiplies by.
func (w *packedWeight) widthOn(e *engine, dtype api.DType) int {
	return min(e.kernels.Product[dtype.Compute()].Panel, w.outputs)
}

// Serves accepts every engine whose panels are as wide.
func (w *packedWeight) Serves(backend api.Backend, op api.Op, input int) bool {
	e, ok := backend.(*engine)
	return ok && w.widthOn(e, w.stack.dtype) == w.stack.row &&
		(op == api.Linear && input == 1 || op == api.IndexSelect && input == 0)
}

// Release has nothing to do, since the panels are on Go's heap.
func (w *packedWeight) Release() {}

// Restore unpacks the weight.
func (w *packedWeight) Restore(c *api.Call, dst *api.View) error {
	plain := matrixOf(dst)
	return w.eachPart(c, func(output, input, outputs, inputs int) {
		w.engine.copyBlock(plain.from(output, input), w.rowsFrom(output).from(0, input), outputs, inputs)
	})
}

// rowsFrom returns the weight's rows from output to the end of its panel.
func (w *packedWeight) rowsFrom(output int) block {
	return w.stack.from(output/w.stack.row*w.inputs, output%w.stack.row).transposed()
}

func (w *packedWeight) panels(p *product, scratch *workspace, _ batchOffsets, k, depth, col, cols int) panelBlock {
	src, width := w.rowsFrom(col).from(0, k), w.stack.row
	if src.dtype == p.factor {
		return panelBlock{src.data, w.inputs * width, width}
	}
	panels := (cols + width - 1) / width
	wide := p.engine.plain(&scratch.right, block{src.data, src.dtype, w.inputs * width, 1}, p.dtype, panels, depth*width)
	return panelBlock{wide.data, wide.row, width}
}

// selectPackedRows is index_select on a packed weight, along either axis. The
// indices are in range.
func (e *engine) selectPackedRows(c *api.Call, indices []int) error {
	const taskElements = 1 << 13 // Each is in a cache line of its own.
	w, out := c.In[0].Prepared.(*packedWeight), matrixOf(&c.Out[0])
	if c.Attrs.Int(api.AttrDim) == 0 {
		return inShares(c, len(indices), w.inputs, taskElements, func(_ *workspace, i int) {
			e.copyBlock(out.from(i, 0), w.rowsFrom(indices[i]), 1, w.inputs)
		})
	}
	width := w.stack.row
	return inShares(c, (w.outputs+width-1)/width, len(indices)*width, taskElements, func(_ *workspace, panel int) {
		output := panel * width
		for i, input := range indices {
			e.copyBlock(out.from(output, i), w.rowsFrom(output).from(0, input), min(width, w.outputs-output), 1)
		}
	})
}
