package main

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"

	"github.com/kiln/kiln/bench/peers/go/internal/peer"
)

// addOperand puts operand i into the graph, as a constant or a parameter.
func (c *call) addOperand(row peer.Row, i int) (*node, error) {
	operand := row.Inputs[i]
	if operand == nil {
		return nil, nil
	}
	dtype, ok := dtypeByName[operand.DType]
	if !ok {
		return nil, peer.Lacks("GoMLX has no dtype " + operand.DType)
	}
	view, err := viewOf(operand)
	if err != nil {
		return nil, err
	}
	shape := shapes.Make(dtype, view.stored...)
	data := make([]byte, shape.ByteSize()) // A stepped storage may end before its last row does.
	copy(data, operand.Storage[view.offset*dtype.Size():])
	tensor, err := tensors.FromRaw(c.graph.Backend(), 0, shape, data)
	if err != nil {
		return nil, err
	}
	c.inputs = append(c.inputs, tensor)
	// A graph of constants alone would be computed when it is compiled.
	if operand.Constant && slices.ContainsFunc(row.Inputs, func(o *peer.Operand) bool { return o != nil && !o.Constant }) {
		return view.apply(graph.ConstTensor(c.graph, tensor)), nil
	}
	buffer, err := tensor.Buffer(c.graph.Backend(), 0)
	if err != nil {
		return nil, err
	}
	c.buffers, c.donate = append(c.buffers, buffer), append(c.donate, false)
	return view.apply(graph.Parameter(c.graph, "input"+strconv.Itoa(i), shape)), nil
}

// GoMLX has no strided tensors, so a view is a slice, a transposition and a
// reversal of a dense one, all inside the graph.
type view struct {
	stored      []int
	slice       []graph.SliceAxisSpec
	permutation []int
	flipped     []int
	offset      int
}

func viewOf(o *peer.Operand) (view, error) {
	if o.RowMajor() {
		return view{stored: o.Shape, offset: o.Offset}, nil
	}
	rank := len(o.Shape)
	v := view{stored: make([]int, rank), slice: make([]graph.SliceAxisSpec, rank), permutation: make([]int, rank), offset: o.Offset}
	strides := slices.Clone(o.Strides)
	for axis, stride := range strides {
		if stride < 0 {
			v.flipped = append(v.flipped, axis)
			v.offset += (o.Shape[axis] - 1) * stride
			strides[axis] = -stride
		}
	}
	order := axesFrom(0, rank)
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Or(cmp.Compare(strides[b], strides[a]), cmp.Compare(o.Shape[b], o.Shape[a]))
	})
	for i, axis := range order {
		size, stride := o.Shape[axis], strides[axis]
		room := size * stride
		if i > 0 {
			room = strides[order[i-1]]
		}
		unit := stride // The storage's own stride along this axis.
		if i == rank-1 {
			unit = 1
		}
		if stride <= 0 || room%unit != 0 || (size-1)*stride >= room {
			return view{}, peer.Lacks("the layout is not a slice and a transposition of a dense tensor")
		}
		step := stride / unit
		v.stored[i] = room / unit
		v.slice[i] = graph.AxisRange(0, (size-1)*step+1).Stride(step)
		v.permutation[axis] = i
	}
	if peer.Count(v.stored) == peer.Count(o.Shape) {
		v.slice = nil
	}
	return v, nil
}

func (v view) apply(x *node) *node {
	if v.slice != nil {
		x = graph.Slice(x, v.slice...)
	}
	if !slices.IsSorted(v.permutation) {
		x = graph.TransposeAllAxes(x, v.permutation...)
	}
	if v.flipped != nil {
		x = graph.Reverse(x, v.flipped...)
	}
	return x
}

func axesFrom(first, end int) []int {
	var axes []int
	for axis := first; axis < end; axis++ {
		axes = append(axes, axis)
	}
	return axes
}
