package codec

import "github.com/kiln/kiln/api"

// grid cuts a shape into blocks. Its axes, the innermost first, are merged
// wherever that keeps the blocks, so the usual schemes have just one.
type grid struct {
	rank int
	axes [api.MaxRank]struct{ size, block int }
}

func newGrid(q *api.Quantized) (g grid) {
	g.rank, g.axes[0].size, g.axes[0].block = 1, 1, 1
	for axis := len(q.Shape) - 1; axis >= 0; axis-- {
		size, block, inner := max(q.Shape[axis], 1), q.BlockSize(axis), &g.axes[g.rank-1]
		switch {
		case inner.block == inner.size:
			inner.size, inner.block = size*inner.size, block*inner.size
		case block == 1 && inner.size%inner.block == 0:
			inner.size *= size
		default:
			g.axes[g.rank].size, g.axes[g.rank].block = size, block
			g.rank++
		}
	}
	return g
}

// locate returns the block of a position, and how many positions from it on stay in that block.
func (g *grid) locate(position int) (block, run int) {
	blocks := 1
	for i, axis := range g.axes[:g.rank] {
		index := position % axis.size
		position /= axis.size
		if i == 0 {
			run = min(axis.block-index%axis.block, axis.size-index)
		}
		block += index / axis.block * blocks
		blocks *= (axis.size + axis.block - 1) / axis.block
	}
	return block, run
}

// runs yields each piece of values, which start at a position, that lies in one block.
func (g *grid) runs(values []float32, position int, visit func(block, position int, run []float32)) {
	for len(values) > 0 {
		block, n := g.locate(position)
		n = min(n, len(values))
		visit(block, position, values[:n])
		values, position = values[n:], position+n
	}
}
