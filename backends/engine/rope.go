package engine

import (
	"sync"

	"github.com/kiln/kiln/api"
)

func init() { drivers[api.Rope] = (*engine).rope }

// The operands of a rotation.
const (
	ropeOut = iota
	ropeX
	ropeCos
	ropeSin
)

// rotation is one call of rope. A column of its tiles is a pair, and its nest
// leads to the first element of that.
type rotation struct {
	tiling
	engine      *engine
	interleaved bool
	// outGap and xGap lead from a pair's first element to its second.
	outGap, xGap int
	// staged says that some input's last axis is not contiguous.
	staged bool
}

// sharedRotation is a rotation that several threads can reach, with its run as a value.
type sharedRotation struct {
	rotation
	runTiles func(first, last int) error
}

var sharedRotations = sync.Pool{New: func() any {
	r := new(sharedRotation)
	r.runTiles = r.run
	return r
}}

func (e *engine) rope(c *api.Call) error {
	var r rotation
	r.engine, r.interleaved = e, c.Attrs.Bool(api.AttrInterleaved)
	r.plan(c)
	length := r.tilesPerTask(lightGrain / 2)
	if length >= r.tiles {
		return r.run(0, r.tiles)
	}
	shared := sharedRotations.Get().(*sharedRotation)
	shared.rotation = r
	err := inRanges(c, r.tiles, length, shared.runTiles)
	clear(shared.data[:])
	sharedRotations.Put(shared)
	return err
}

func (r *rotation) plan(c *api.Call) {
	r.setShape(c.Out[0].Shape)
	r.bind(ropeOut, &c.Out[0])
	for i := range c.In {
		r.bind(ropeX+i, &c.In[i])
	}
	pairs := r.axes[0]
	pairs.size /= 2
	r.staged = pairs.stride[ropeX] != 1 || pairs.size > 1 && (pairs.stride[ropeCos] != 1 || pairs.stride[ropeSin] != 1)
	r.outGap, r.xGap = 1, pairs.stride[ropeX]
	if r.interleaved {
		pairs.stride[ropeOut], pairs.stride[ropeX] = 2, 2*r.xGap
	} else {
		r.outGap, r.xGap = pairs.size, pairs.size*r.xGap
	}

	// The pairs sit out the merging of the other axes.
	r.axes[0].size = 1
	r.follow(ropeOut)
	r.pad(1)
	copy(r.axes[1:], r.axes[:r.rank])
	r.axes[0] = pairs
	r.rank++
	r.cut(r.longAxis(1, shortAxis), stageElements, stageElements)
}

// run does the tiles from first up to last.
func (r *rotation) run(first, last int) error {
	kernel := r.engine.kernels.RopeSplit[r.dtype[ropeX]]
	if r.interleaved {
		kernel = r.engine.kernels.RopeInterleaved[r.dtype[ropeX]]
	}
	var w *workspace
	if r.staged {
		w = newWorkspace()
		defer w.release()
	}
	var at tileCursor
	r.seek(&at, first)
	for tile := first; ; r.advance(&at) {
		out, x, cos, sin := r.tileOf(&at, ropeOut), r.tileOf(&at, ropeX), r.tileOf(&at, ropeCos), r.tileOf(&at, ropeSin)
		xGap := r.xGap
		if r.staged {
			x, xGap = r.plainPairs(&w.left, x, at.rows, at.cols)
			cos = r.engine.plain(&w.right, cos, cos.dtype, at.rows, at.cols)
			sin = r.engine.plain(&w.spare, sin, sin.dtype, at.rows, at.cols)
		}
		kernel(out.data, x.data, cos.data, sin.data, at.rows, at.cols, out.row, x.row, cos.row, sin.row, r.outGap, xGap)
		if tile++; tile == last {
			return nil
		}
	}
}

// plainPairs returns a tile of x as the kernel reads it, and its gap.
func (r *rotation) plainPairs(buffer *area, x block, rows, pairs int) (plain block, gap int) {
	if r.interleaved {
		x.col = r.xGap
		return r.engine.plain(buffer, x, x.dtype, rows, 2*pairs), 1
	}
	plain = buffer.matrix(x.dtype, rows, 2*pairs)
	r.engine.copyBlock(plain, x, rows, pairs)
	r.engine.copyBlock(plain.from(0, pairs), x.shifted(r.xGap), rows, pairs)
	return plain, pairs
}
