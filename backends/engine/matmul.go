package engine

import "github.com/kiln/kiln/api"

func init() { drivers[api.MatMul] = (*engine).matMul }

func (e *engine) matMul(c *api.Call) error {
	a, b, out := &c.In[0], &c.In[1], &c.Out[0]
	p := e.newProduct(c)
	p.m, p.n, p.k = 1, 1, a.Shape[a.Rank()-1]
	p.a, p.add = matrixOf(a), block{}
	right, batchRank := matrixOf(b), out.Rank()
	if a.Rank() > 1 {
		p.m = a.Shape[a.Rank()-2]
		batchRank--
	}
	if b.Rank() > 1 {
		p.n = b.Shape[b.Rank()-1]
		batchRank--
	} else {
		right = right.transposed()
	}
	// A single column fills no vector. Its transpose, a single row, does if the
	// columns of a are contiguous, or its rows are long.
	transposed := p.n == 1 && p.m > 1 && (p.a.row == 1 || p.a.col == 1 && p.k >= minDotLength)
	if transposed {
		p.m, p.n, p.a, right = 1, p.m, right.transposed(), p.a.transposed()
		a, b = b, a
	}
	p.setB(right)
	p.c = block{out.Pointer(), out.DType, p.n, 1}
	for i := range batchRank {
		axis := batchRank - 1 - i
		p.addAxis(out.Shape[axis], batchOffsets{
			operandA: strideFromEnd(a, 3+i), operandB: strideFromEnd(b, 3+i), operandC: out.Strides[axis],
		})
	}
	return p.run()
}
