package engine

import (
	"unsafe"

	"github.com/kiln/kiln/api"
)

// directWork is the multiply-adds up to which a second thread, which must fetch
// the operands and hand back its results, gains nothing.
const directWork = 4 * taskWork

// isDirect reports whether each matrix is so small and plain that the kernels
// can take it as it is. The cost of tiles would outweigh its arithmetic.
func (p *product) isDirect() bool {
	b := &p.strided
	return p.b == b && p.form == byPanels && p.k <= maxDepth && p.isNear(p.k, p.n) && p.m <= directWork/(p.k*p.n) &&
		p.a.dtype == p.dtype && p.c.dtype == p.dtype && b.isPlain(p.factor, p.n) &&
		p.add.data == nil && (p.bias.data == nil || p.bias.isPlain(p.dtype, p.n))
}

// runDirect computes some of the matrices of a direct product.
func (p *product) runDirect(s *api.Strip, first, count int) {
	b := &p.strided
	*s = api.Strip{
		Bias: p.bias.data, N: p.n, K: p.k, ARow: p.a.row, AStep: p.a.col, BPanel: p.kernels.Panel, BStep: b.row, CRow: p.c.row,
	}
	for end := first + count; first < end; {
		run := end - first
		if p.batch.rank > 1 {
			run = min(run, p.batch.sizes[0]-first%p.batch.sizes[0])
		}
		p.runDirectAlongAxis(s, first, run)
		first += run
	}
}

// runDirectAlongAxis computes matrices that differ only in the innermost batch axis.
func (p *product) runDirectAlongAxis(s *api.Strip, first, count int) {
	size, factorSize := p.dtype.Size(), p.factor.Size()
	height, higher, strips := p.m, 0, 1
	if p.m > len(p.strips) {
		strips = partsOfAtMost(p.m, len(p.strips)).parts
		height, higher = p.m/strips, p.m%strips
	}
	at, step := p.batch.offsets(first), &p.batch.strides[0]
	a, b, c := at[operandA], at[operandB], at[operandC]
	for range count {
		s.B = unsafe.Add(p.strided.data, b*factorSize)
		for i, row := 0, 0; i < strips; i++ {
			rows := height
			if i < higher {
				rows++
			}
			s.A, s.C = unsafe.Add(p.a.data, (a+row*p.a.row)*size), unsafe.Add(p.c.data, (c+row*p.c.row)*size)
			p.strips[rows-1](s)
			row += rows
		}
		if p.activation != nil {
			activate(p.activation, p.c.shifted(c), p.m, p.n)
		}
		a, b, c = a+step[operandA], b+step[operandB], c+step[operandC]
	}
}
