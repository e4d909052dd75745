package engine

import "github.com/kiln/kiln/api"

// A pair is two bf16 that follow each other in depth. It is moved as one f32,
// and an odd depth ends in a zero.

// pairPanels turns panels of bf16 into panels of pairs.
func (p *product) pairPanels(w *workspace, b panelBlock, depth, cols int) panelBlock {
	const band = packBand / 2
	pairRows, panel := p.engine.kernels.Product[api.BF16].PairRows, p.kernels.Panel
	whole, pairs, width := depth/2, (depth+1)/2, min(panel, cols)
	dst, src := w.spare.matrix(api.F32, (cols+panel-1)/panel*pairs, width), block{b.data, api.BF16, b.step, 1}
	for pair := 0; pair < whole; pair += band {
		for i := 0; i*panel < cols; i++ {
			from := src.shifted(i*b.panel + 2*pair*b.step)
			pairRows(dst.from(i*pairs+pair, 0).data, from.data, min(band, whole-pair), min(panel, cols-i*panel), width, b.step)
		}
	}
	for i := 0; whole < pairs && i*panel < cols; i++ {
		last, count := src.shifted(i*b.panel+2*whole*b.step), min(panel, cols-i*panel)
		p.engine.kernels.Cast[api.U16][api.U32](dst.from(i*pairs+whole, 0).data, last.data, nil, nil, count, 0)
	}
	return panelBlock{dst.data, pairs * width, width}
}

// pairedRows returns rows of bf16 as rows of pairs: a itself, or else a copy.
func (p *product) pairedRows(w *workspace, a block, rows, depth int) block {
	if a.col != 1 || (a.row|depth)%2 != 0 {
		copied := w.left.matrix(api.BF16, rows, depth+depth%2)
		p.engine.copyBlock(copied, a, rows, depth)
		p.engine.copyBlock(copied.from(0, depth), zeros(api.BF16), rows, depth%2)
		a = copied
	}
	return block{a.data, api.F32, a.row / 2, 1}
}
