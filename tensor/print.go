package tensor

import (
	"slices"
	"strings"

	"github.com/kiln/kiln/api"
)

// NumPy's defaults.
const (
	// A tensor of more than summaryAbove elements shows edgeItems at each end of each axis.
	summaryAbove = 1000
	edgeItems    = 3
	lineWidth    = 75
)

// maxShown bounds a summary, which for a high rank would otherwise be most of the tensor.
const maxShown = 1 << 14

// String writes the values as NumPy prints an array, or the error that t carries.
func (t *Tensor) String() string {
	var p printer
	err := t.read(func(v *api.View) error {
		p.print(v)
		return nil
	})
	if err != nil {
		return "error: " + t.explain("string", err).Error()
	}
	return p.text.String()
}

type printer struct {
	text strings.Builder
	// column is the length of the last line, with the spaces that are still to be written.
	column, spaces int
	shape          []int
	// shown holds the indices to print of each axis, with gap for those left out.
	shown [][]int
	// words holds the elements that are still to be written.
	words []string
}

const gap = -1

func (p *printer) print(v *api.View) {
	if v.Len() == 0 {
		p.write("[]")
		return
	}
	p.shape = v.Shape
	p.chooseIndices(v.Len() > summaryAbove)
	p.words = formatElements(v, p.appendPositions(nil, v.Strides, v.Offset))
	if v.Rank() == 0 {
		p.write(p.words[0])
		return
	}
	p.writeAxis(0)
}

func (p *printer) chooseIndices(summary bool) {
	p.shown = make([][]int, len(p.shape))
	count := 1
	for axis, size := range slices.Backward(p.shape) {
		switch {
		case size > 1 && count*min(size, 2*edgeItems) > maxShown:
			p.shown[axis] = []int{0, gap}
		case summary && size > 2*edgeItems:
			p.shown[axis] = slices.Concat(indices(0, edgeItems), []int{gap}, indices(size-edgeItems, size))
			count *= 2 * edgeItems
		default:
			p.shown[axis] = indices(0, size)
			count *= size
		}
	}
}

func indices(from, to int) (list []int) {
	for i := from; i < to; i++ {
		list = append(list, i)
	}
	return list
}

// appendPositions adds the storage position of each element shown along the axes that strides covers.
func (p *printer) appendPositions(positions, strides []int, offset int) []int {
	if len(strides) == 0 {
		return append(positions, offset)
	}
	for _, i := range p.shown[len(p.shape)-len(strides)] {
		if i != gap {
			positions = p.appendPositions(positions, strides[1:], offset+i*strides[0])
		}
	}
	return positions
}

func (p *printer) writeAxis(axis int) {
	rank := len(p.shape)
	p.write("[")
	for n, i := range p.shown[axis] {
		if axis == rank-1 {
			p.writeElement(n == 0, i == gap)
			continue
		}
		if n > 0 {
			p.newLines(rank-1-axis, axis+1)
		}
		if i == gap {
			p.write("...")
		} else {
			p.writeAxis(axis + 1)
		}
	}
	p.write("]")
}

func (p *printer) writeElement(first, isGap bool) {
	word := "..."
	if !isGap {
		word, p.words = p.words[0], p.words[1:]
	}
	// Each line leaves room for all the closing brackets.
	if rank := len(p.shape); !first && p.column+1+len(word) > lineWidth-rank {
		p.newLines(1, rank)
	} else if !first {
		p.write(" ")
	}
	p.write(word)
}

// write holds back trailing spaces, which the end of a line drops.
func (p *printer) write(s string) {
	if visible := strings.TrimRight(s, " "); visible != "" {
		p.text.WriteString(strings.Repeat(" ", p.spaces) + visible)
		p.spaces = len(s) - len(visible)
	} else {
		p.spaces += len(s)
	}
	p.column += len(s)
}

func (p *printer) newLines(n, indent int) {
	p.text.WriteString(strings.Repeat("\n", n))
	p.column, p.spaces = indent, indent
}
