package measure

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/bench/peer"
	"github.com/kiln/kiln/bench/report"
	"github.com/kiln/kiln/conformance"
)

const cacheLine = 64

func workOf(row *conformance.Case, results []peer.Tensor) *report.Work {
	w := &report.Work{Wide: len(row.Inputs) > 0 && row.Inputs[0].Present() && row.Inputs[0].DType.Size() == 8}
	w.Integer = len(row.Inputs) > 1 && row.Inputs[0].Quant != nil && row.Inputs[1].Quant != nil
	for _, r := range results {
		w.Written += int(count(r.Shape)) * r.DType.Size()
	}
	for i, in := range row.Inputs {
		bytes := touched(in)
		if i == 0 && slices.Contains([]string{"index_select", "gather", "gather_nd"}, row.OpName) {
			bytes = min(bytes, w.Written)
		}
		w.Read += bytes
	}
	if forward, isBackward := strings.CutSuffix(row.OpName, "_backward"); isBackward {
		// The gradients of the input and of the weight each cost as much as the call.
		w.Flops = 4 * multiplyAdds(forward, row, row.Inputs[1:], row.Inputs[0].Shape)
	} else {
		w.Flops = 2 * multiplyAdds(forward, row, row.Inputs, results[0].Shape)
	}
	return w
}

// touched returns the bytes of an operand that come through the caches, which move whole lines.
func touched(in conformance.Operand) int {
	if !in.Present() || in.Len() == 0 {
		return 0
	}
	if in.Quant != nil {
		return in.Quant.ByteSize()
	}
	low, high := in.Span()
	elements, step := 1.0, cacheLine/in.DType.Size()
	for axis, size := range in.Shape {
		if stride := abs(in.Strides[axis]); stride != 0 && size > 1 {
			elements, step = elements*float64(size), min(step, stride)
		}
	}
	return int(min(elements*float64(step), float64(high-low))) * in.DType.Size()
}

// multiplyAdds counts those of the direct algorithm, given the shape of the result.
func multiplyAdds(op string, row *conformance.Case, in []conformance.Operand, out []int) float64 {
	switch op {
	case "matmul", "linear":
		return count(out) * last(in[0].Shape, 1)
	case "conv":
		return count(out) * count(in[1].Shape[1:])
	case "conv_transpose":
		return count(in[0].Shape) * count(in[1].Shape[1:])
	case "deform_conv2d":
		return count(out) * count(in[2].Shape[1:])
	case "attention":
		var given struct{ Attrs struct{ Causal string } }
		_ = json.Unmarshal(row.JSON, &given) // Kiln has accepted the row
		q, k, v := in[0].Shape, in[1].Shape, in[2].Shape
		return count(q[:len(q)-2]) * visiblePairs(given.Attrs.Causal, last(q, 2), last(k, 2)) * (last(q, 1) + last(v, 1))
	}
	return 0
}

// visiblePairs is the area that a causal mask leaves: half of a square.
func visiblePairs(causal string, queries, keys float64) float64 {
	side := min(queries, keys)
	switch causal {
	case api.CausalTopLeft:
		return queries*side - side*side/2
	case api.CausalBottomRight:
		return keys*side - side*side/2
	}
	return queries * keys
}

func count(shape []int) float64 {
	n := 1.0
	for _, size := range shape {
		n *= float64(size)
	}
	return n
}

// last returns the size of the nth axis from the end.
func last(shape []int, n int) float64 { return float64(shape[len(shape)-n]) }

func abs(n int) int { return max(n, -n) }
