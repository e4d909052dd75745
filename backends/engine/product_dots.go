package engine

import (
	"unsafe"

	"github.com/kiln/kiln/api"
)

// minDotLength is the depth from which a dot product pays for its kernel calls.
const minDotLength = 64

// dotPanels serves a single row times a matrix whose columns are contiguous,
// which would take longer to pack than to use. It stands for a matrix that holds
// the dot products of each run of the depth; a row of ones adds those up.
type dotPanels struct {
	vector, matrix block
	runs           partition
}

var (
	one32 = float32(1)
	one64 = float64(1)
)

// suitsDots reports whether a single row times b is best done as dot products.
func (p *product) suitsDots(b block) bool {
	return api.Floats.Has(p.dtype) && p.k >= minDotLength && b.row == 1 && b.col != 1
}

// useDots turns p into the sum of its runs' dot products.
func (p *product) useDots() {
	p.dots = dotPanels{p.a, p.strided.block, partsOfAtMost(p.k, stageElements)}
	p.k, p.a, p.b = p.dots.runs.parts, block{unsafe.Pointer(&one32), p.dtype, 0, 0}, &p.dots
	if p.dtype == api.F64 {
		p.a.data = unsafe.Pointer(&one64)
	}
	for axis := range p.batch.rank {
		strides := &p.batch.strides[axis]
		strides[operandVector], strides[operandA] = strides[operandA], 0
	}
}

func (d *dotPanels) panels(p *product, w *workspace, at batchOffsets, k, depth, col, cols int) panelBlock {
	e, dots := p.engine, w.right.matrix(p.dtype, depth, cols)
	multiply, sum := e.kernels.Map[api.Mul][p.dtype], e.kernels.ReduceRows[api.Sum][p.dtype]
	for run := range depth {
		start, length := d.runs.part(k + run)
		vector := e.plain(&w.left, d.vector.shifted(at[operandVector]).from(0, start), p.dtype, 1, length)
		lines := d.matrix.shifted(at[operandB]).from(start, col).transposed()
		group := stageElements / length
		terms := w.scores.matrix(p.dtype, group, length)
		for first := 0; first < cols; first += group {
			count := min(group, cols-first)
			factors := e.plain(&w.scores, lines.from(first, 0), p.dtype, count, length)
			for i := range count {
				multiply(terms.from(i, 0).data, factors.from(i, 0).data, vector.data, nil, length, 0)
			}
			sum(dots.from(run, first).data, terms.data, count, length, 1, length)
		}
	}
	return panelBlock{dots.data, p.kernels.Panel, cols}
}
