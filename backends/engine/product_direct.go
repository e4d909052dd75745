package engine

import (
	"unsafe"

	"github.com/kiln/kiln/api"
)

// isDirect reports whether each matrix is so small and plain that the kernels
// can take it as it is. The cost of tiles would outweigh its arithmetic.
func (p *product) isDirect() bool {
	b := &p.strided
	return p.b == b && p.form == byPanels && p.k <= maxDepth && p.isNear(p.k, p.n) && p.m <= taskWork/(p.k*p.n) &&
		p.a.dtype == p.dtype && p.c.dtype == p.dtype && b.isPlain(p.factor, p.n) &&
		p.add.data == nil && (p.bias.data == nil || p.bias.isPlain(p.dtype, p.n))
}

// runDirect computes some of the matrices of a direct product.
func (p *product) runDirect(s *api.Strip, first, count int) {
	b, size := &p.strided, p.dtype.Size()
	*s = api.Strip{
		Bias: p.bias.data, N: p.n, K: p.k, ARow: p.a.row, AStep: p.a.col, BPanel: p.kernels.Panel, BStep: b.row, CRow: p.c.row,
	}
	strips := partsOfAtMost(p.m, len(p.strips))
	height, higher := p.m/strips.parts, p.m%strips.parts
	for matrix := range count {
		at := p.batch.offsets(first + matrix)
		s.B = b.element(at[operandB])
		for i, row := 0, 0; i < strips.parts; i++ {
			rows := height
			if i < higher {
				rows++
			}
			s.A = unsafe.Add(p.a.data, (at[operandA]+row*p.a.row)*size)
			s.C = unsafe.Add(p.c.data, (at[operandC]+row*p.c.row)*size)
			p.strips[rows-1](s)
			row += rows
		}
		if p.activation != nil {
			p.activate(p.c.shifted(at[operandC]), p.m, p.n)
		}
	}
}
