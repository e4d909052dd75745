package main

import (
	"slices"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors/images"
	"github.com/gomlx/gomlx/ml/layers/activation"
	"github.com/gomlx/gomlx/ml/nn"

	"github.com/kiln/kiln/bench/peers/go/internal/peer"
)

// perAxis returns an attribute that has one entry for each spatial axis.
func (a args) perAxis(name string, fallback int) []int {
	return peer.Attr(a.Row, name, slices.Repeat([]int{fallback}, a.in[0].Rank()-2))
}

func (a args) padding() [][2]int {
	before := a.perAxis("padding", 0)
	var pairs [][2]int
	for axis, after := range peer.Attr(a.Row, "padding_end", before) {
		pairs = append(pairs, [2]int{before[axis], after})
	}
	return pairs
}

func conv(a args) *node {
	spatial := axesFrom(2, a.in[0].Rank())
	y := convolve(a, graph.Convolve(a.in[0], a.in[1]).AxesConfig(graph.ConvolveAxesConfig{
		InputChannels: 1, InputSpatial: spatial,
		KernelInputChannels: 1, KernelSpatial: spatial,
		OutputChannels: 1, OutputSpatial: spatial,
	}))
	if residual := a.optional(3); residual != nil {
		y = graph.Add(y, residual)
	}
	return activation.Apply(fusedActivation(a), y)
}

func convTranspose(a args) *node {
	builder := graph.ConvTranspose(a.in[0], a.in[1]).ChannelsAxis(images.ChannelsFirst)
	return convolve(a, builder.OutputPaddingPerAxis(a.perAxis("output_padding", 0)...))
}

func convolve(a args, builder *graph.ConvolutionBuilder) *node {
	y := builder.StridePerAxis(a.perAxis("stride", 1)...).
		DilationPerAxis(a.perAxis("dilation", 1)...).
		PaddingPerDim(a.padding()).
		ChannelGroupCount(peer.Attr(a.Row, "groups", 1)).
		Done()
	bias := a.optional(2)
	if bias == nil {
		return y
	}
	return graph.Add(y, a.perChannel(bias))
}

// perChannel lets a vector broadcast along the channels of the first operand.
func (a args) perChannel(vector *node) *node {
	shape := slices.Repeat([]int{1}, a.in[0].Rank())
	shape[1] = vector.Shape().Size()
	return graph.Reshape(vector, shape...)
}

func batchNorm(a args) *node {
	x, mean, variance, weight, bias := a.in[0], a.in[1], a.in[2], a.in[3], a.in[4]
	scale := graph.Mul(weight, graph.Rsqrt(graph.AddScalar(variance, peer.Attr(a.Row, "eps", 1e-5))))
	return graph.Add(graph.Mul(graph.Sub(x, a.perChannel(mean)), a.perChannel(scale)), a.perChannel(bias))
}

func groupNorm(a args) *node {
	x, weight, bias := a.in[0], a.in[1], a.in[2]
	rows := graph.Reshape(x, x.Shape().Dim(0)*peer.Attr(a.Row, "groups", 1), -1)
	normal := nn.LayerNorm(rows, []int{1}, peer.Attr(a.Row, "eps", 1e-5), nil, nil, nil)
	return graph.Add(graph.Mul(graph.ReshapeWithShape(normal, x.Shape()), a.perChannel(weight)), a.perChannel(bias))
}

func pool(a args, builder *graph.PoolBuilder) *node {
	require(!peer.Attr(a.Row, "ceil_mode", false), "pooling with ceil_mode")
	window := a.perAxis("kernel_size", 1)
	builder.ChannelsAxis(images.ChannelsFirst).WindowPerAxis(window...).
		StridePerAxis(peer.Attr(a.Row, "stride", window)...).
		WindowDilationPerAxis(a.perAxis("dilation", 1)...)
	if slices.Max(a.perAxis("padding", 0)) > 0 {
		builder.PaddingPerDim(a.padding())
	}
	return builder.Done()
}

func maxPool(a args) *node {
	require(!peer.Attr(a.Row, "return_indices", false), "pooling that returns indices")
	return pool(a, graph.MaxPool(a.in[0]))
}

func avgPool(a args) *node {
	if peer.Attr(a.Row, "count_include_pad", true) {
		return graph.MulScalar(pool(a, graph.SumPool(a.in[0])), 1/float64(peer.Count(a.perAxis("kernel_size", 1))))
	}
	return pool(a, graph.MeanPool(a.in[0]))
}

func adaptiveAvgPool(a args) *node {
	x, sizes := a.in[0], a.perAxis("output_size", 1)
	if peer.Count(sizes) == 1 {
		return graph.ReduceAndKeep(x, graph.ReduceMean, axesFrom(2, x.Rank())...)
	}
	var window []int
	for axis, size := range x.Shape().Dimensions[2:] {
		require(size%sizes[axis] == 0, "pooling with uneven windows")
		window = append(window, size/sizes[axis])
	}
	return graph.MeanPool(x).ChannelsAxis(images.ChannelsFirst).WindowPerAxis(window...).StridePerAxis(window...).Done()
}

func interpolate(a args) *node {
	require(!peer.Attr(a.Row, "antialias", false), "antialiasing")
	sizes := append([]int{graph.NoInterpolation, graph.NoInterpolation}, a.perAxis("size", 1)...)
	resize := graph.Interpolate(a.in[0], sizes...)
	mode := peer.Attr(a.Row, "mode", "nearest")
	if mode == "nearest" || mode == "nearest-exact" {
		return resize.Nearest().AlignCorner(false).HalfPixelCenters(mode == "nearest-exact").Done()
	}
	require(mode == "linear" || mode == "bilinear" || mode == "trilinear", mode+" interpolation")
	corners := peer.Attr(a.Row, "align_corners", false)
	return resize.Bilinear().AlignCorner(corners).HalfPixelCenters(!corners).Done()
}
