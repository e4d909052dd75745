package engine

import (
	"unsafe"

	"github.com/kiln/kiln/api"
)

// panelSource is the right operand of a product, which need not exist as a matrix.
type panelSource interface {
	// panels returns, as p.factor, depth rows from row k and cols columns from
	// col, which starts a panel. at picks the matrix of a batch. The result may
	// lie in w.right. p.factor is p.dtype for a source that storedDType does not know.
	panels(p *product, w *workspace, at batchOffsets, k, depth, col, cols int) panelBlock
}

// panelBlock is a matrix in the form that strip kernels read.
type panelBlock struct {
	data unsafe.Pointer
	// panel is the distance between panels and step between rows, in elements.
	panel, step int
}

func (b panelBlock) describe(s *api.Strip, depth, cols int) {
	s.B, s.BPanel, s.BStep, s.K, s.N = b.data, b.panel, b.step, depth, cols
}

// stridedPanels is a matrix in memory, which is packed block by block or read in place.
type stridedPanels struct{ block }

func (s *stridedPanels) panels(p *product, w *workspace, at batchOffsets, k, depth, col, cols int) panelBlock {
	src, panel := s.shifted(at[operandB]+k*s.row+col*s.col), p.kernels.Panel
	if p.form == byDots {
		columns := p.engine.plain(&w.right, src.transposed(), p.factor, cols, depth)
		return panelBlock{columns.data, columns.row, 1}
	}
	if !p.packB {
		return panelBlock{src.data, panel, src.row}
	}
	width := min(panel, cols)
	dst := w.right.matrix(p.factor, (cols+panel-1)/panel*depth, width)
	p.engine.packPanels(dst, src, depth, cols)
	return panelBlock{dst.data, depth * width, width}
}

// packPanels copies src, of depth rows and cols columns, to dst, in which panels
// as wide as dst's rows lie one below the other.
func (e *engine) packPanels(dst, src block, depth, cols int) {
	// A band of a row-major source is a few streams that run along their rows.
	band := depth
	if src.col == 1 {
		band = packBand
	}
	for k := 0; k < depth; k += band {
		for col, top := 0, k; col < cols; col, top = col+dst.row, top+depth {
			e.copyBlock(dst.from(top, 0), src.from(k, col), min(band, depth-k), min(dst.row, cols-col))
		}
	}
}

// plain returns src with contiguous rows of dtype: itself, or else a copy in buffer.
func (e *engine) plain(buffer *area, src block, dtype api.DType, rows, cols int) block {
	if src.isPlain(dtype, cols) {
		return src
	}
	dst := buffer.matrix(dtype, rows, cols)
	e.copyBlock(dst, src, rows, cols)
	return dst
}
