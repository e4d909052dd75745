package main

import (
	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"
	"github.com/gomlx/gomlx/ml/layers/attention"
	"github.com/gomlx/gomlx/ml/nn"

	"github.com/kiln/kiln/bench/peers/go/internal/peer"
)

func matmul(a args) *node { return graph.MatMul(a.in[0], a.in[1]) }

func fusedActivation(a args) activation.Type {
	return activation.FromName(peer.Attr(a.Row, "activation", "none"))
}

func linear(a args) *node {
	x, weight, bias, residual := a.in[0], a.in[1], a.optional(2), a.optional(3)
	require(weight.DType() == x.DType(), "dense layer of mixed dtypes")
	if residual == nil {
		return nn.Dense(x, weight, bias, compute.DenseLayoutOutputsInput, fusedActivation(a))
	}
	y := nn.Dense(x, weight, bias, compute.DenseLayoutOutputsInput)
	return activation.Apply(fusedActivation(a), graph.Add(y, residual))
}

func normalisedAxes(a args) []int {
	rank := a.in[0].Rank()
	return axesFrom(rank-peer.Attr(a.Row, "axes", 1), rank)
}

func layerNorm(a args) *node {
	return nn.LayerNorm(a.in[0], normalisedAxes(a), peer.Attr(a.Row, "eps", 1e-5), a.optional(1), a.optional(2), nil)
}

func rmsNorm(a args) *node {
	return nn.RMSNorm(a.in[0], a.optional(1), normalisedAxes(a), peer.Attr(a.Row, "eps", 0x1p-23), 0, dtypes.InvalidDType)
}

func attend(a args) *node {
	query, key, value := a.in[0], a.in[1], a.in[2]
	options := attention.CoreOptions{
		Scale:        peer.Attr(a.Row, "scale", 0.0),
		ScoreSoftCap: peer.Attr(a.Row, "softcap", 0.0),
		// The fused kernel gives its result the shape of the query.
		DisableFusion: value.Shape().Dim(3) != query.Shape().Dim(3),
	}
	if mask := a.optional(3); mask != nil {
		options.AttentionMask = graph.ExpandLeftToRank(mask, 4)
	}
	if bias := a.optional(4); bias != nil {
		options.AttentionBias = graph.ExpandLeftToRank(bias, 4)
	}
	if causal := peer.Attr(a.Row, "causal", ""); causal != "" {
		queries, keys := query.Shape().Dim(2), key.Shape().Dim(2)
		diagonal := 0
		if causal == "bottom_right" {
			diagonal = keys - queries
		}
		triangle := graph.ExpandLeftToRank(graph.ShapedLowerTriangular(query.Graph(), queries, keys, diagonal), 4)
		switch {
		case options.AttentionMask != nil:
			options.AttentionMask = graph.LogicalAnd(options.AttentionMask, triangle)
		case diagonal == 0:
			options.UseCausalMask = true
		case queries > 1: // A single last query sees every key.
			options.AttentionMask = triangle
		}
	}
	output, _ := attention.Core(query, key, value, attention.LayoutBHSD, options)
	return output
}
