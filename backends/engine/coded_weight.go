package engine

import (
	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/bufpool"
	"github.com/kiln/kiln/quant/codec"
)

// codedWeight is a quantized weight of linear as the panels of [api.CodedKernels].
// Unless it is prepared, each task packs the part that it needs from the source.
type codedWeight struct {
	engine          *engine
	outputs, inputs int
	// A panel has width columns, and blocks of the given length, whose end may pass the inputs.
	width, blocks, length int
	bits, header          int

	packed []byte
	source *codedSource
}

var _ api.QuantizedForm = (*codedWeight)(nil)

// codedWeightOf returns nil unless v is whole rows or all columns of its storage,
// with runs of inputs that share a scale.
func (e *engine) codedWeightOf(v *api.View) *codedWeight {
	if v.Quant == nil || v.Rank() != 2 || v.Len() == 0 || len(v.Quant.Shape) == 0 {
		return nil
	}
	source := &codedSource{Storage: codec.NewStorage(v.Quant, v.Data), start: v.Offset}
	w := &codedWeight{engine: e, outputs: v.Shape[0], inputs: v.Shape[1], width: e.kernels.Coded[0].Panel, bits: 8, header: 4, source: source}
	var shared int
	switch stored := v.Quant.Shape; {
	case isStoredRows(v):
		shared = source.GroupLength()
	case len(stored) == 2 && stored[0] == w.inputs && stored[1] == w.outputs && v.Offset == 0 && v.Strides[0] == 1 && v.Strides[1] == w.outputs:
		shared, source.transposed = v.Quant.BlockSize(0), true
	}
	switch {
	case shared >= w.inputs:
		// Equal blocks, in which any usual group of activations fits.
		const usualGroup = 32
		grains := partsOfAtMost((w.inputs-1)/usualGroup+1, maxDepth/usualGroup)
		w.length = grains.largest() * usualGroup
	case shared > maxDepth:
		w.length = greatestCommonDivisor(shared, maxDepth)
	default:
		w.length = shared
	}
	if w.length == 0 || w.length%api.CodedStep != 0 || source.transposed && v.Quant.Scheme.Encoding.IsGGUF() {
		return nil
	}
	if w.blocks = (w.inputs-1)/w.length + 1; source.HasOffsets() {
		w.header = 8
	}
	return w
}

// isStoredRows reports whether a quantized view is consecutive lines of its storage.
func isStoredRows(v *api.View) bool {
	stored, line := v.Quant.Shape, v.Shape[v.Rank()-1]
	return len(stored) > 0 && stored[len(stored)-1] == line && v.Offset%line == 0 && v.IsContiguous()
}

func (w *codedWeight) kernelsOn(e *engine) *api.CodedKernels { return &e.kernels.Coded[8/w.bits-1] }

func (w *codedWeight) panelCount() int { return (w.outputs-1)/w.width + 1 }

func (w *codedWeight) blockBytes() int { return w.width * (w.header + w.length*w.bits/8) }

func (e *engine) prepareCoded(c *api.Call, weight *api.View) (api.Prepared, error) {
	w := e.codedWeightOf(weight)
	if w == nil {
		return nil, api.Errorf(api.ErrUnsupported, "%v in %v has no prepared form", weight, weight.Quant.Scheme)
	}
	if w.source.HasHalfScales() && !w.source.HasOffsets() {
		w.header = 2
	}
	if w.source.Scheme.Encoding.Bits() <= 4 {
		w.bits = 4
	}
	err := w.packAll(c)
	if err == nil && w.source.inexact.Load() {
		w.bits = 8
		err = w.packAll(c)
	}
	w.source = nil
	return w, err
}

func (w *codedWeight) packAll(c *api.Call) error {
	w.packed = bufpool.Allocate(w.panelCount() * w.blocks * w.blockBytes())
	return w.eachPart(c, func(scratch *workspace, panel, first, count int) {
		w.pack(scratch, w.packedFrom(panel, first), panel, first, count)
	})
}

// eachPart visits the panels, count blocks at a time.
func (w *codedWeight) eachPart(c *api.Call, visit func(scratch *workspace, panel, first, count int)) error {
	depths := partsOfAtMost(w.blocks, packDepth/w.length)
	return inShares(c, w.panelCount()*depths.parts, w.width*w.length*depths.largest(), packElements, func(scratch *workspace, i int) {
		first, count := depths.part(i % depths.parts)
		visit(scratch, i/depths.parts, first, count)
	})
}

func (w *codedWeight) packedFrom(panel, block int) []byte {
	return w.packed[(panel*w.blocks+block)*w.blockBytes():]
}

// describe sets s to count blocks of a panel, from first on, which may then lie in scratch.scores.
func (w *codedWeight) describe(s *api.CodedStrip, scratch *workspace, panel, first, count int) {
	s.Blocks, s.Groups, s.Steps, s.Header = count, 1, w.length/api.CodedStep, w.header
	if w.source == nil {
		s.B = addressOf(w.packedFrom(panel, first))
		return
	}
	packed, depths := sliceOf[byte](&scratch.scores, count*w.blockBytes()), partsOfAtMost(count, packDepth/w.length)
	for i := range depths.parts {
		skipped, blocks := depths.part(i)
		w.pack(scratch, packed[skipped*w.blockBytes():], panel, first+skipped, blocks)
	}
	s.B = addressOf(packed)
}

// unpack writes the values of whole blocks of a panel as rows of f32.
func (w *codedWeight) unpack(scratch *workspace, dst block, panel, first, count int) {
	s := &scratch.coded
	w.describe(s, scratch, panel, first, count)
	s.C, s.Ahead = dst.data, streamAhead
	w.kernelsOn(w.engine).Unpack(s)
}

// read copies a part of the weight, whose first is at the given output and input, to dst.
func (w *codedWeight) read(scratch *workspace, dst block, output, input, outputs, inputs int) {
	const depth = 128
	most := max(depth/w.length, 1)
	values := scratch.tile.matrix(api.F32, most*w.length, w.width)
	for row := 0; row < outputs; {
		panel, column := (output+row)/w.width, (output+row)%w.width
		rows := min(outputs-row, w.width-column)
		for done := 0; done < inputs; {
			first, skipped := (input+done)/w.length, (input+done)%w.length
			cols := min(inputs-done, most*w.length-skipped)
			w.unpack(scratch, values, panel, first, (skipped+cols-1)/w.length+1)
			w.engine.copyBlock(dst.from(row, done), values.from(skipped, column).transposed(), rows, cols)
			done += cols
		}
		row += rows
	}
}

func (w *codedWeight) panels(p *product, scratch *workspace, _ batchOffsets, k, depth, col, cols int) panelBlock {
	width, blocks := p.kernels.Panel, (depth-1)/w.length+1
	rows := blocks * w.length
	dst := scratch.right.matrix(p.dtype, ((cols-1)/width+1)*rows, width)
	for done := 0; done < cols; done += width {
		panel := dst.from(done/width*rows, 0)
		if p.dtype == api.F32 && width == w.width {
			w.unpack(scratch, panel, (col+done)/width, k/w.length, blocks)
		} else {
			w.read(scratch, panel.transposed(), col+done, k, min(width, cols-done), depth)
		}
		// Beside 16-bit floats the weight dequantizes to their dtype.
		if api.Halves.Has(p.c.dtype) {
			rounded := scratch.spare.matrix(p.c.dtype, depth, width)
			p.engine.copyBlock(rounded, panel, depth, width)
			p.engine.copyBlock(panel, rounded, depth, width)
		}
	}
	return panelBlock{dst.data, rows * width, width}
}

// Serves accepts every engine whose panels are as wide.
func (w *codedWeight) Serves(backend api.Backend, op api.Op, input int) bool {
	e, ok := backend.(*engine)
	return ok && w.kernelsOn(e).Panel == w.width && (op == api.Linear && input == 1 || op == api.IndexSelect && input == 0)
}

// Release has nothing to do, since the panels are on Go's heap.
func (w *codedWeight) Release() {}

// KeepsCodes marks the form as quantized.
func (w *codedWeight) KeepsCodes() {}

// Restore dequantizes the weight.
func (w *codedWeight) Restore(c *api.Call, dst *api.View) error {
	return w.eachPart(c, func(scratch *workspace, panel, first, count int) {
		output, input := panel*w.width, first*w.length
		w.read(scratch, matrixOf(dst).from(output, input), output, input, min(w.width, w.outputs-output), min(count*w.length, w.inputs-input))
	})
}

// selectRows is index_select along either axis. The indices are in range.
func (w *codedWeight) selectRows(c *api.Call, indices []int) error {
	const taskElements = 1 << 18 // Whole blocks of whole panels are unpacked.
	out := matrixOf(&c.Out[0])
	if c.Attrs.Int(api.AttrDim) == 0 {
		return inShares(c, len(indices), w.inputs*w.width, taskElements, func(scratch *workspace, i int) {
			w.read(scratch, out.from(i, 0), indices[i], 0, 1, w.inputs)
		})
	}
	return inShares(c, len(indices), w.outputs*w.length, taskElements, func(scratch *workspace, i int) {
		w.read(scratch, out.from(0, i), 0, indices[i], w.outputs, 1)
	})
}
