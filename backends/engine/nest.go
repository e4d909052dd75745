package engine

import (
	"unsafe"

	"github.com/kiln/kiln/api"
)

const (
	// maxOperands is a result and the three inputs of a map kernel.
	maxOperands = 4
	// maxAxes leaves room for a reduction to split one axis in three.
	maxAxes = api.MaxRank + 2
	// shortAxis is the length below which a loop along an axis costs more to
	// start than to run.
	shortAxis = 8
)

// nest is a set of nested loops that moves through several operands in step.
// Operand 0 is the result. Axis 0 is the innermost loop.
type nest struct {
	data  [maxOperands]unsafe.Pointer
	dtype [maxOperands]api.DType
	rank  int
	axes  [maxAxes]loopAxis
}

// loopAxis is one loop of a nest, with each operand's stride in elements.
type loopAxis struct {
	size   int
	stride [maxOperands]int
}

// setShape gives an empty nest one loop for each axis of shape.
func (n *nest) setShape(shape []int) {
	n.rank = len(shape)
	for i, size := range shape {
		n.axes[n.rank-1-i].size = size
	}
}

// bind makes v, broadcast to the nest's shape, one of its operands.
func (n *nest) bind(operand int, v *api.View) {
	n.data[operand], n.dtype[operand] = v.Pointer(), v.DType
	for i, size := range v.Shape {
		if size != 1 {
			n.axes[len(v.Shape)-1-i].stride[operand] = v.Strides[i]
		}
	}
}

// add appends an outermost loop.
func (n *nest) add(a loopAxis) {
	n.axes[n.rank] = a
	n.rank++
}

func (n *nest) elements() int {
	count := 1
	for i := range n.rank {
		count *= n.axes[i].size
	}
	return count
}

// skip moves an operand's start by the given number of elements.
func (n *nest) skip(operand, elements int) {
	n.data[operand] = unsafe.Add(n.data[operand], elements*n.dtype[operand].Size())
}

// follow reorders the loops to move forwards through the memory of the lead
// operand, with those along which it stands still outermost, and merges them.
func (n *nest) follow(lead int) {
	for i := range n.rank {
		a := &n.axes[i]
		if a.stride[lead] < 0 {
			for operand, stride := range a.stride {
				n.skip(operand, (a.size-1)*stride)
				a.stride[operand] = -stride
			}
		}
		// As unsigned numbers, strides less one put 0 last.
		for j := i; j > 0 && uint(n.axes[j].stride[lead]-1) < uint(n.axes[j-1].stride[lead]-1); j-- {
			n.axes[j], n.axes[j-1] = n.axes[j-1], n.axes[j]
		}
	}
	n.merge()
}

// merge drops loops of one step, and joins neighbours that every operand
// crosses as if they were one. It keeps the order in which elements are met.
func (n *nest) merge() {
	rank := 0
	for i := range n.rank {
		switch a := &n.axes[i]; {
		case a.size == 1:
		case rank > 0 && a.continues(&n.axes[rank-1]):
			n.axes[rank-1].size *= a.size
		default:
			if rank != i {
				n.axes[rank] = *a
			}
			rank++
		}
	}
	n.rank = rank
}

func (a *loopAxis) continues(inner *loopAxis) bool {
	for operand := range a.stride {
		if a.stride[operand] != inner.stride[operand]*inner.size {
			return false
		}
	}
	return true
}

// pad adds loops of one step until there are at least rank.
func (n *nest) pad(rank int) {
	for n.rank < rank {
		n.add(loopAxis{size: 1})
	}
}

// longAxis returns the innermost axis from first on that has at least the given
// size, or failing that the longest.
func (n *nest) longAxis(first, size int) int {
	best := first
	for i := first; i < n.rank && n.axes[best].size < size; i++ {
		if n.axes[i].size > n.axes[best].size {
			best = i
		}
	}
	return best
}

// nearestAxis returns the axis along which an operand moves least, but moves.
func (n *nest) nearestAxis(operand int) int {
	best := 0
	for i := 1; i < n.rank; i++ {
		if uint(magnitude(n.axes[i].stride[operand])-1) < uint(magnitude(n.axes[best].stride[operand])-1) {
			best = i
		}
	}
	return best
}

func magnitude(stride int) int { return max(stride, -stride) }
