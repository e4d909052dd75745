package engine

import (
	"unsafe"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/bufpool"
)

// crew does the tiles of one line: shared out for a call, or alone in a task's workspace.
type crew struct {
	call  *api.Call
	alone *workspace
}

// each runs tile for each band of columns, which p transforms.
func (c crew) each(p *tilePlan, columns int, tile func(t tilePair, band, cols int)) error {
	lanes := p.lanes()
	one := func(w *workspace, band int) { tile(p.tilesIn(w), band, min(lanes, columns-band*lanes)) }
	if c.alone == nil {
		return inShares(c.call, p.bands(columns), p.room*lanes, fourierTaskElements, one)
	}
	for band := range p.bands(columns) {
		one(c.alone, band)
	}
	return nil
}

// bands is how many tiles some columns fill.
func (t transform) bands(columns int) int { return (columns-1)/t.lanes() + 1 }

// stages is the two transforms that make up t, of which the first has the given length.
// The one on the side of a real signal is real, and the other then has half the columns.
func (t transform) stages(length int) (first, second transform) {
	first, second = transform{complexForward, t.dtype, length}, transform{t.kind, t.dtype, t.n / length}
	if t.kind == realForward {
		first.kind, second.kind = realForward, complexForward
	}
	return first, second
}

// fold is the four-step form of a transform. It reads a line as a matrix, transforms the
// columns, multiplies by twiddles, transposes, and transforms the columns again.
// Between the stages the matrix is held as the second stage's tiles, one after another.
type fold struct {
	first, second *tilePlan
	// A twiddle is the product of one for its row and lane, and one for its row and band.
	byLane []byte
	byBand []phasors
	// middleRows holds whole blocks, and a row to spare that keeps tiles in different sets of a cache.
	middleRows int
}

func (e *engine) newFold(c *api.Call, t transform, length int) (*fold, error) {
	first, second := t.stages(length)
	rows, lanes, scale := first.outputs(), t.lanes(), complex128(1)
	if t.kind == complexInverse || t.kind == realInverse {
		scale = complex(1/float64(length), 0)
	}
	f := &fold{
		first: e.tilePlanFor(first), second: e.tilePlanFor(second),
		byLane: lineAligned(rows * tileRowBytes), byBand: make([]phasors, t.bands(second.inputs())),
		middleRows: t.bands(second.inputs())*lanes + 1,
	}
	byLane := tileAt(f.byLane).signal(t.dtype)
	for i := range rows * lanes {
		byLane.set(i/lanes, i%lanes, rootOfUnity(i/lanes*(i%lanes)%t.n, t.n))
	}
	return f, c.Parallel(len(f.byBand), func(band int) {
		f.byBand[band] = newPhasors(t.dtype, rows, func(k int) complex128 { return scale * rootOfUnity(k*band*lanes, t.n) })
	})
}

func tileAt(memory []byte) fourierTile { return fourierTile{unsafe.Pointer(&memory[0])} }

func (f *fold) bytes() int {
	return f.first.bytes() + f.second.bytes() + len(f.byLane) + len(f.byBand)*len(f.byBand[0])
}

// middleBytes is the size of the matrix between the stages.
func (f *fold) middleBytes() int {
	return f.first.bands(f.first.outputs()) * f.middleRows * tileRowBytes
}

func (f *fold) middleTile(middle []byte, band int) fourierTile {
	return tileAt(middle).from(band * f.middleRows)
}

// firstStage takes one band from t.front to the middle.
func (f *fold) firstStage(middle []byte, t tilePair, band int) {
	p, rows := f.first, f.first.outputs()
	lanes, result := p.lanes(), p.run(t, t.front)
	p.kernels.Multiply(result.data, result.data, tileAt(f.byLane).data, f.byBand[band].at(0), rows)
	// Rows of zeros fill the spare lanes of the last tile, so that all blocks are square.
	tiles := p.bands(rows)
	clear(result.rows(rows, tiles*lanes))
	re, im := 0, api.FourierLaneBytes
	if f.second.kind == realInverse {
		re, im = im, re
	}
	transpose := p.engine.kernels.Transpose[p.dtype].Run
	for i := range tiles {
		dst, src := f.middleTile(middle, i).from(band*lanes).data, result.from(i*lanes).data
		transpose(unsafe.Add(dst, re), src, lanes, lanes, 2*lanes, 2*lanes)
		transpose(unsafe.Add(dst, im), unsafe.Add(src, api.FourierLaneBytes), lanes, lanes, 2*lanes, 2*lanes)
	}
}

// foldedPlan transforms one line at a time: by a fold, or if its length has none, by a convolution.
type foldedPlan struct {
	transform
	engine      *engine
	fold        *fold
	convolution *chirpConvolution
}

func (e *engine) newFoldedPlan(c *api.Call, t transform) (p *foldedPlan, err error) {
	p = &foldedPlan{transform: t, engine: e}
	if length, ok := foldOf(t); ok {
		p.fold, err = e.newFold(c, t, length)
	} else {
		err = p.planConvolution(c)
	}
	return p, err
}

func (p *foldedPlan) bytes() int {
	if p.convolution != nil {
		return p.fold.bytes() + p.convolution.bytes()
	}
	return p.fold.bytes()
}

func (p *foldedPlan) run(c crew, dst, src signal) (err error) {
	if p.kind == realInverse {
		src = src.exchanged()
	}
	middle := bufpool.Get(p.fold.middleBytes())
	defer middle.Release()
	if p.convolution != nil {
		err = p.convolve(c, middle.Bytes, &dst, &src)
	} else {
		err = p.runStages(c, middle.Bytes, &dst, &src)
	}
	if p.kind == realForward {
		clearElement(dst.im, 0)
		if p.isPaired() {
			clearElement(dst.im, p.n/2)
		}
	}
	return err
}

func (p *foldedPlan) runStages(c crew, middle []byte, dst, src *signal) error {
	first, second, lanes := p.fold.first, p.fold.second, p.lanes()
	err := c.each(first, second.inputs(), func(t tilePair, band, cols int) {
		first.prepare(t.front, cols < lanes || src.length < p.inputs())
		b := columnBand{p.engine, band * lanes, cols, first.n, second.n}
		re, im := first.input(t.front)
		if p.kind == realInverse {
			b.loadMirrored(t.front, re, im, src)
		}
		b.load(re, im, src)
		p.dropIgnored(&b, re)
		p.fold.firstStage(middle, t, band)
	})
	if err != nil {
		return err
	}
	return c.each(second, first.outputs(), func(t tilePair, band, cols int) {
		re, im := second.output(second.run(t, p.fold.middleTile(middle, band)))
		b := columnBand{p.engine, band * lanes, cols, second.n, first.n}
		b.store(dst, re, im)
		if p.kind == realForward {
			b.storeMirrored(t.back, dst, re, im)
		}
	})
}

// dropIgnored clears the imaginary parts that a real inverse ignores, in the part of a band that holds them.
func (p *foldedPlan) dropIgnored(b *columnBand, part block) {
	if p.kind != realInverse {
		return
	}
	b.drop(part, 0)
	if p.isPaired() {
		b.drop(part, p.n/2)
	}
}
