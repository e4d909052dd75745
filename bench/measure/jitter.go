package measure

import (
	"bytes"
	"cmp"
	"encoding/json"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/conformance"
)

// structural is the largest size that is kept. Such sizes are kernels, colours
// and coordinates, which say what a row is.
const structural = 7

// sizes maps each of a row's sizes to its new value, so that equal sizes stay equal.
type sizes map[int]int

func (s sizes) of(size int) int { return cmp.Or(s[size], size) }

// Jitter returns the row with its sizes moved by up to an eighth. Where an operation
// ties sizes together in a way that Jitter does not know, it moves fewer, or none.
func Jitter(row *conformance.Case, seed uint64) *conformance.Case {
	const attempts = 64
	random := rand.New(rand.NewPCG(seed, uint64(crc32.ChecksumIEEE([]byte(row.Name)))))
	for attempt := range attempts {
		moved, err := resize(row, drawSizes(row, random, float64(attempt)/attempts))
		if err == nil && (moved.Lacking() || moved.CheckShapes() == nil) {
			return moved
		}
	}
	return row
}

// drawSizes leaves each size alone with the probability keep.
func drawSizes(row *conformance.Case, random *rand.Rand, keep float64) sizes {
	s := sizes{}
	for _, in := range row.Inputs {
		for _, size := range in.Shape {
			if s[size] != 0 {
				continue
			}
			if s[size] = size; size > structural && random.Float64() >= keep {
				s[size] += (1 + random.IntN(size/8)) * (2*random.IntN(2) - 1)
			}
		}
	}
	divides := func(part, whole int) {
		if part > 0 && whole%part == 0 {
			s[whole] = s.of(part) * s.of(whole/part)
		}
	}
	var given struct{ Attrs struct{ Groups int } }
	_ = json.Unmarshal(row.JSON, &given) // the row has been read once
	for _, in := range row.Inputs {
		// Channels are on the first two axes of images and of weights.
		if groups := given.Attrs.Groups; groups > 1 && in.Rank() > 2 {
			divides(groups, in.Shape[0])
			divides(groups, in.Shape[1])
		}
	}
	if in := row.Inputs; len(in) > 2 && in[0].Rank() > 1 && in[1].Rank() > 1 {
		switch row.OpName {
		case "attention":
			divides(in[1].Shape[1], in[0].Shape[1])
		case "rope":
			divides(2, in[0].Shape[in[0].Rank()-1])
		}
	}
	return s
}

func resize(row *conformance.Case, s sizes) (*conformance.Case, error) {
	var fields map[string]any
	decoder := json.NewDecoder(bytes.NewReader(row.JSON))
	decoder.UseNumber()
	if err := decoder.Decode(&fields); err != nil {
		return nil, err
	}
	delete(fields, "want")
	attrs, _ := fields["attrs"].(map[string]any)
	for _, name := range []string{"groups", "n", "size", "output_size"} {
		if value, ok := attrs[name]; ok {
			attrs[name] = s.ofJSON(value)
		}
	}
	inputs, _ := fields["inputs"].([]any)
	for i, input := range inputs {
		operand, present := input.(map[string]any)
		if !present {
			continue
		}
		in := row.Inputs[i]
		layout := s.ofLayout(in.Layout)
		operand["shape"] = layout.Shape
		if operand["strides"] != nil {
			operand["strides"], operand["offset"] = layout.Strides, layout.Offset
		}
		if bounds, ok := operand["random"].([]any); ok && (in.DType == api.I64 || in.DType == api.I32) {
			if high, isInt := asInt(bounds[1]); isInt {
				bounds[1] = s.ofIndexBound(high)
			}
		}
	}
	line, err := json.Marshal(fields)
	if err != nil {
		return nil, err
	}
	return conformance.ParseRow(line)
}

func asInt(value any) (int, bool) {
	number, _ := value.(json.Number)
	n, err := strconv.Atoi(string(number))
	return n, err == nil
}

// ofJSON maps a size, or a list of sizes.
func (s sizes) ofJSON(value any) any {
	if size, isInt := asInt(value); isInt {
		return s.of(size)
	}
	list, _ := value.([]any)
	for i := range list {
		list[i] = s.ofJSON(list[i])
	}
	return value
}

// ofIndexBound keeps indices below every size that they were below.
func (s sizes) ofIndexBound(high int) int {
	bound := s.of(high)
	for old, moved := range s {
		if old >= high {
			bound = min(bound, moved)
		}
	}
	return bound
}

// ofLayout keeps the order of the axes in memory, and their steps, gaps and directions.
func (s sizes) ofLayout(old api.Layout) api.Layout {
	l := api.Layout{Shape: make([]int, old.Rank()), Strides: make([]int, old.Rank())}
	l.Offset, _ = old.Span()
	var axes []int
	for axis, size := range old.Shape {
		if l.Shape[axis] = s.of(size); size > 1 && old.Strides[axis] != 0 {
			axes = append(axes, axis)
		}
	}
	slices.SortStableFunc(axes, func(a, b int) int { return abs(old.Strides[a]) - abs(old.Strides[b]) })
	oldExtent, extent := 1, 1
	for _, axis := range axes {
		oldStride := abs(old.Strides[axis])
		stride := oldStride/oldExtent*extent + oldStride%oldExtent
		oldExtent, extent = oldStride*old.Shape[axis], stride*l.Shape[axis]
		if l.Strides[axis] = stride; old.Strides[axis] < 0 {
			l.Strides[axis], l.Offset = -stride, l.Offset+extent-stride
		}
	}
	return l
}
