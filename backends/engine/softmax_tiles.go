package engine

import "github.com/kiln/kiln/api"

const (
	// maxColumnLength bounds a line of the column kernels, whose sums run in order.
	maxColumnLength = 1 << 12
	// shortLine is the length below which lines are faster side by side, a lane to each.
	shortLine = 24
	// lineLanes is the lines that fill the widest register.
	lineLanes = 16
)

// lineTiling cuts the lines along one axis of a dense tensor into tiles. It sees
// the tensor as slabs, each a matrix with a row for each line.
type lineTiling struct {
	slabs, lines, length int
	// The distances in memory between slabs, between lines, and along a line.
	slabStep, lineStep, step int
	// A tile has up to group lines, and of each a piece of up to span elements.
	group, span    int
	groups, pieces int
	// across says that kernels get a tile transposed, a column to each line.
	across bool
}

func (t *lineTiling) plan(dense *api.View, dim int) {
	length, inner := 1, 1
	if dense.Rank() > 0 && dense.Shape[dim] > 1 {
		length, inner = dense.Shape[dim], dense.Strides[dim]
	}
	outer := dense.Len() / (length * inner)
	*t = lineTiling{slabs: outer, lines: inner, length: length, slabStep: length * inner, lineStep: 1, step: inner, span: length}
	if inner == 1 || inner < lineLanes && outer > inner && length < shortLine {
		t.slabs, t.lines, t.slabStep, t.lineStep = t.lines, t.slabs, t.lineStep, t.slabStep
	}
	t.across = inner >= shortAxis || length < shortLine && t.lines > 1
	switch {
	case t.across:
		if length > maxColumnLength {
			t.span = maxColumnLength / lineLanes
		}
		// Neighbouring lines share cache lines, so it pays to take many, though they leave the nearest cache.
		const mostLines = 256
		room := rowTileElements
		if t.lineStep == 1 {
			room = max(room, min(blockBytes()/dense.DType.Compute().Size(), mostLines*t.span))
		}
		t.group = max(room/t.span/lineLanes, 1) * lineLanes
	case length > maxRowLength || outer == 1 && length > 2*rowTaskElements && inner > 1:
		t.span, t.group = rowTileElements/inner, inner
	default:
		t.group = max(rowTileElements/length, inner)
	}
	t.group = min(t.group, t.lines)
	t.groups, t.pieces = (t.lines-1)/t.group+1, (length-1)/t.span+1
}

func (t *lineTiling) count() int { return t.slabs * t.groups * t.pieces }

// lineTile is one tile of a [lineTiling].
type lineTile struct {
	// offset is where it starts in the tensor.
	offset int
	// first numbers its first line among those of all slabs.
	first, lines, piece int
	// The tile as kernels get it.
	rows, cols, rowStep, colStep int
}

// tile numbers the tiles in the order of memory.
func (t *lineTiling) tile(i int) lineTile {
	var slab, group, piece int
	switch {
	case i == 0:
	case t.lineStep == 1:
		slab, piece, group = i/t.groups/t.pieces, i/t.groups%t.pieces, i%t.groups
	default:
		group, piece, slab = i/t.slabs/t.pieces, i/t.slabs%t.pieces, i%t.slabs
	}
	line, start := group*t.group, piece*t.span
	lines, length := min(t.group, t.lines-line), min(t.span, t.length-start)
	tile := lineTile{slab*t.slabStep + line*t.lineStep + start*t.step, slab*t.lines + line, lines, piece, lines, length, t.lineStep, t.step}
	if t.across {
		tile.rows, tile.cols, tile.rowStep, tile.colStep = length, lines, t.step, t.lineStep
	}
	return tile
}

// of returns the tile's part of the tensor that starts at b.
func (t *lineTile) of(b block) block {
	return block{b.element(t.offset), b.dtype, t.rowStep, t.colStep}
}
