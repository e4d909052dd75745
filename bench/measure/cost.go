package measure

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/bench/machine"
	"github.com/kiln/kiln/bench/peer"
	"github.com/kiln/kiln/bench/report"
	"github.com/kiln/kiln/conformance"
)

const cacheLine = 64

// cost is the work that a row cannot do without.
type cost struct {
	flops         float64
	read, written int
	// wide is set if the arithmetic is on 64-bit elements.
	wide bool
}

func costOf(row *conformance.Case, results []peer.Tensor) cost {
	c := cost{wide: row.Inputs[0].DType.Size() == 8}
	for _, r := range results {
		c.written += int(count(r.Shape)) * r.DType.Size()
	}
	for i, in := range row.Inputs {
		bytes := touched(in)
		if i == 0 && slices.Contains([]string{"index_select", "gather", "gather_nd"}, row.OpName) {
			bytes = min(bytes, c.written)
		}
		c.read += bytes
	}
	if forward, isBackward := strings.CutSuffix(row.OpName, "_backward"); isBackward {
		// The gradients of the input and of the weight each cost as much as the call.
		c.flops = 4 * multiplyAdds(forward, row, row.Inputs[1:], row.Inputs[0].Shape)
	} else {
		c.flops = 2 * multiplyAdds(forward, row, row.Inputs, results[0].Shape)
	}
	return c
}

// touched returns the bytes of an operand that come through the caches, which move whole lines.
func touched(in conformance.Operand) int {
	if !in.Present() || in.Len() == 0 {
		return 0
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

// limit returns the least time that the machine allows, or nil if that is not known.
func (c cost) limit(limits *machine.Limits, backend string) *report.Limit {
	if limits == nil {
		return nil
	}
	// A backend with no peak of its own is held to the widest.
	peak := limits.Peaks[max(slices.IndexFunc(limits.Peaks, func(p machine.Peak) bool { return p.Backend == backend }), 0)]
	arithmetic := c.flops / peak.F32
	if c.wide {
		arithmetic = c.flops / peak.F64
	}
	level, copied := limits.LevelFor(c.read+c.written), 2*min(c.read, c.written)
	moving := float64(copied)/level.Copy + float64(c.read+c.written-copied)/max(level.Read, level.Copy)
	limit := &report.Limit{Flops: c.flops, Bytes: c.read + c.written, NS: moving, By: level.Name}
	if arithmetic > moving {
		limit.NS, limit.By = arithmetic, report.ByPeak
	}
	return limit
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
