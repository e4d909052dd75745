package engine

import (
	"github.com/kiln/kiln/api"
)

func init() {
	for _, op := range []api.Op{api.RFFT, api.IRFFT, api.FFT} {
		drivers[op] = (*engine).fourier
	}
}

// transformKind says what goes into a transform and what comes out.
type transformKind uint8

const (
	complexForward transformKind = iota
	// complexInverse only divides the forward transform by its length. Exchanging real
	// and imaginary parts on the way in and out does the rest.
	complexInverse
	realForward
	realInverse
)

// transform is what a plan is made for.
type transform struct {
	kind  transformKind
	dtype api.DType
	n     int
}

func (t transform) inputs() int {
	if t.kind == realInverse {
		return t.n/2 + 1
	}
	return t.n
}

func (t transform) outputs() int {
	if t.kind == realForward {
		return t.n/2 + 1
	}
	return t.n
}

// isPaired reports whether the real samples go two to a complex number, which halves the work.
func (t transform) isPaired() bool { return t.kind >= realForward && t.n%2 == 0 }

// core is the length of the complex transform that does the work.
func (t transform) core() int {
	if t.isPaired() {
		return t.n / 2
	}
	return t.n
}

// lanes is the number of columns in a tile.
func (t transform) lanes() int {
	if t.dtype == api.F64 {
		return api.FourierLaneBytes / 8
	}
	return api.FourierLaneBytes / 4
}

// signal is complex lines, with a row for each element and a column for each line. A real one has no im.
type signal struct {
	re, im block
	length int
}

func (s signal) exchanged() signal { return signal{s.im, s.re, s.length} }

// fourierTaskElements makes a task of about 10 µs.
const fourierTaskElements = 1 << 13

func (e *engine) fourier(c *api.Call) error {
	if c.In[0].Len() == 0 {
		for i := range c.Out {
			clear(c.Out[i].Data[:c.Out[i].Len()*c.DType().Size()])
		}
		return nil
	}
	var lines fourierLines
	lines.set(c)
	if lines.suitTiles() {
		return e.transformSideBySide(c, &lines)
	}
	return e.transformOneByOne(c, &lines)
}

// fourierLines walks the lines of a call. The operands of its nest are the parts of the
// result and then those of the input, and its first axis is the one that tiles lie along.
type fourierLines struct {
	transform
	nest
	steps [maxOperands]int
	// given is how many elements of each input line count.
	given int
}

func (l *fourierLines) set(c *api.Call) {
	dim := c.Attrs.Int(api.AttrDim)
	l.transform = transform{complexForward, c.DType().Compute(), c.Attrs.Int(api.AttrN)}
	switch {
	case c.Op == api.RFFT:
		l.kind = realForward
	case c.Op == api.IRFFT:
		l.kind = realInverse
	case c.Attrs.Bool(api.AttrInverse):
		l.kind = complexInverse
	}
	l.given = min(c.In[0].Shape[dim], l.inputs())
	l.setShape(c.Out[0].Shape)
	for side, views := range [...][]api.View{c.Out, c.In} {
		for part := range views {
			l.bind(2*side+part, &views[part])
		}
	}
	along := &l.axes[l.rank-1-dim]
	l.steps, along.size = along.stride, 1
	l.follow(0)
	l.pad(1)
	across := l.longAxis(0, l.lanes())
	l.axes[0], l.axes[across] = l.axes[across], l.axes[0]
}

// at returns the lines from the given one on, in the given run along the first axis.
func (l *fourierLines) at(run, line int) (dst, src signal) {
	var parts [maxOperands]block
	for i := range parts {
		parts[i] = block{l.data[i], l.nest.dtype[i], l.steps[i], l.axes[0].stride[i]}.from(0, line)
	}
	for axis := 1; axis < l.rank; axis++ {
		a := &l.axes[axis]
		for i := range parts {
			parts[i] = parts[i].shifted(run % a.size * a.stride[i])
		}
		run /= a.size
	}
	dst, src = signal{parts[0], parts[1], l.outputs()}, signal{parts[2], parts[3], l.given}
	if l.kind == complexInverse {
		return dst.exchanged(), src.exchanged()
	}
	return dst, src
}

// suitTiles reports whether whole lines should be the columns of tiles.
func (l *fourierLines) suitTiles() bool {
	const (
		// A line shorter than this is too little for a tile when folded into a square.
		shortestFolded = 256
		// A folded line costs about as much as this share of a tile.
		foldedShare = 4
		// Lines that interleave in memory are dear to read one by one, so their tiles may outgrow the cache.
		interleavedRows = 1 << 14
	)
	switch rows := tileRowsFor(l.core()); {
	case l.n < shortestFolded:
		return true
	case l.axes[0].size*foldedShare <= l.lanes():
		return false
	case l.steps[0] > 1:
		return rows <= interleavedRows
	default:
		return rows <= cachedTileRows()
	}
}

func (e *engine) transformSideBySide(c *api.Call, lines *fourierLines) error {
	p := e.tilePlanFor(lines.transform)
	lanes, width := p.lanes(), lines.axes[0].size
	tiles := (width-1)/lanes + 1
	return inShares(c, lines.elements()/width*tiles, p.room*lanes, fourierTaskElements, func(w *workspace, i int) {
		first := i % tiles * lanes
		dst, src := lines.at(i/tiles, first)
		cols, t := min(lanes, width-first), p.tilesIn(w)
		p.prepare(t.front, cols < lanes || src.length < p.inputs())
		re, im := p.input(t.front)
		e.copyPart(re, src.re, src.length, cols)
		e.copyPart(im, src.im, src.length, cols)
		re, im = p.output(p.run(t, t.front))
		e.copyPart(dst.re, re, dst.length, cols)
		e.copyPart(dst.im, im, dst.length, cols)
	})
}

// copyPart copies the real or imaginary part of a signal, if both sides have it.
func (e *engine) copyPart(dst, src block, rows, cols int) {
	if dst.data != nil && src.data != nil {
		e.copyBlock(dst, src, rows, cols)
	}
}

func (e *engine) transformOneByOne(c *api.Call, lines *fourierLines) error {
	// Up to this length a line's work stays in one core's cache, so threads take whole lines.
	const longestUnshared = 1 << 16
	p, err := e.foldedPlanFor(c, lines.transform)
	if err != nil {
		return err
	}
	count, width := lines.elements(), lines.axes[0].size
	if count > 1 && p.n <= longestUnshared {
		return inShares(c, count, p.n, fourierTaskElements, func(w *workspace, i int) {
			dst, src := lines.at(i/width, i%width)
			_ = p.run(crew{alone: w}, dst, src) // Only shared work can fail.
		})
	}
	for i := range count {
		dst, src := lines.at(i/width, i%width)
		if err := p.run(crew{call: c}, dst, src); err != nil {
			return err
		}
	}
	return nil
}
