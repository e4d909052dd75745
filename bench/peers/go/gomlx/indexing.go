package main

import (
	"slices"

	"github.com/gomlx/compute"
	"github.com/gomlx/gomlx/core/graph"

	"github.com/kiln/kiln/bench/peers/go/internal/peer"
)

// positions turns indices along one axis into indices of the flattened tensor:
// GoMLX gathers and scatters by whole coordinates, and these are the shortest.
func positions(a args) *node {
	x, index := a.in[0], graph.ConvertDType(a.in[1], dtypeByName["i64"])
	strides := x.Shape().Strides()
	position := index
	if strides[a.Axis()] != 1 {
		position = graph.MulScalar(index, strides[a.Axis()])
	}
	for axis, stride := range strides {
		if axis != a.Axis() {
			line := index.Shape().Clone()
			line.Dimensions = slices.Repeat([]int{1}, x.Rank())
			line.Dimensions[axis] = index.Shape().Dim(axis)
			position = graph.Add(position, graph.MulScalar(graph.Iota(x.Graph(), line, axis), stride))
		}
	}
	return graph.Reshape(position, -1, 1)
}

func gather(a args) *node {
	return graph.Reshape(graph.Gather(graph.Reshape(a.in[0], -1), positions(a)), a.in[1].Shape().Dimensions...)
}

func scatter(a args) *node {
	flat := args{a.Row, []*node{graph.Reshape(a.in[0], -1), nil, graph.Reshape(a.in[2], -1)}}
	return graph.ReshapeLike(scatterAt(flat, positions(a)), a.in[0])
}

func indexAssign(a args) *node {
	require(a.Axis() == 0, "scatter of slices along an inner axis")
	return scatterAt(a, graph.InsertAxes(a.in[1], -1))
}

var scatters = map[string]func(x, coordinates, updates *node, sorted, unique bool) *node{
	"add": graph.ScatterSum, "min": graph.ScatterMin, "max": graph.ScatterMax,
}

func scatterAt(a args, coordinates *node) *node {
	reduce := peer.Attr(a.Row, "reduce", "assign")
	require(scatters[reduce] != nil, "scatter by "+reduce+" that allows repeated indices")
	return scatters[reduce](a.in[0], coordinates, a.in[2], false, false)
}

func pad(a args) *node {
	mode := peer.Attr(a.Row, "mode", "constant")
	require(mode == "constant", mode+" padding")
	x, pads := a.in[0], peer.Attr[[][2]int](a.Row, "pads", nil)
	axes := make([]compute.PadAxis, x.Rank()-len(pads), x.Rank())
	for _, p := range pads {
		axes = append(axes, compute.PadAxis{Start: p[0], End: p[1]})
	}
	return graph.Pad(x, graph.Scalar(x.Graph(), x.DType(), peer.Attr(a.Row, "value", 0.0)), axes...)
}
