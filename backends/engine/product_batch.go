package engine

import "github.com/kiln/kiln/api"

// The operands of a product that differ from one matrix of a batch to the next.
const (
	operandA = iota
	operandB
	operandC
	operandAdd
	numProductOperands
)

// batchOffsets holds a distance in elements for each operand.
type batchOffsets [numProductOperands]int

// batchAxes is the axes over which a product repeats, the innermost first.
type batchAxes struct {
	rank    int
	sizes   [api.MaxRank]int
	strides [api.MaxRank]batchOffsets
}

// addAxis adds a batch axis outside those that p has. Where b is shared and the
// other operands allow it, the axis becomes more rows.
func (p *product) addAxis(size int, strides batchOffsets) {
	if size == 1 {
		return
	}
	if p.batch.rank == 0 && strides[operandB] == 0 {
		if p.m == 1 {
			p.a.row, p.c.row, p.add.row = strides[operandA], strides[operandC], strides[operandAdd]
		}
		if strides == (batchOffsets{operandA: p.m * p.a.row, operandC: p.m * p.c.row, operandAdd: p.m * p.add.row}) {
			p.m *= size
			return
		}
		// Each matrix fetches b again, so the longer axis serves as the rows.
		if size > p.m {
			rows := batchOffsets{operandA: p.a.row, operandC: p.c.row, operandAdd: p.add.row}
			p.a.row, p.c.row, p.add.row = strides[operandA], strides[operandC], strides[operandAdd]
			p.m, size, strides = size, p.m, rows
		}
	}
	p.batch.sizes[p.batch.rank], p.batch.strides[p.batch.rank] = size, strides
	p.batch.rank++
}

func (b *batchAxes) count() int {
	count := 1
	for _, size := range b.sizes[:b.rank] {
		count *= size
	}
	return count
}

// offsets places one matrix of each operand, in elements.
func (b *batchAxes) offsets(matrix int) (offsets batchOffsets) {
	for axis, size := range b.sizes[:b.rank] {
		index := matrix
		if axis+1 < b.rank {
			index, matrix = matrix%size, matrix/size
		}
		for operand, stride := range &b.strides[axis] {
			offsets[operand] += index * stride
		}
	}
	return offsets
}
