package engine

import (
	"math"
	"math/cmplx"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/bufpool"
)

// chirpConvolution transforms a long line whose length has a large prime factor; see [chirp].
// Its two transforms are folds with their stages in opposite orders, so the second
// stage of one and the first of the other work on the same tile.
type chirpConvolution struct {
	back *fold
	// before and after multiply the input and the result, and filter the spectrum.
	before, filter, after bandTable
}

// bandTable holds a factor for each element of a matrix, as one tile for each band.
type bandTable struct {
	memory []byte
	rows   int
}

func (b bandTable) tile(band int) fourierTile { return tileAt(b.memory).from(band * b.rows) }

// newBandTable lays out length values as a matrix whose pitch is a whole number of bands.
func newBandTable(c *api.Call, t transform, length, pitch int, value func(i int) complex128) (bandTable, error) {
	rows, lanes := (length-1)/pitch+1, t.lanes()
	table := bandTable{bufpool.Allocate(t.bands(pitch) * rows * tileRowBytes), rows}
	return table, c.Parallel(t.bands(pitch), func(band int) {
		clear(table.tile(band).rows(0, rows))
		tile := table.tile(band).signal(t.dtype)
		for i := range rows * lanes {
			if index := i/lanes*pitch + band*lanes + i%lanes; index < length {
				tile.set(i/lanes, i%lanes, value(index))
			}
		}
	})
}

func (v *chirpConvolution) bytes() int {
	return v.back.bytes() + len(v.before.memory) + len(v.filter.memory) + len(v.after.memory)
}

func (p *foldedPlan) planConvolution(c *api.Call) (err error) {
	least, lanes := p.inputs()+p.outputs()-1, p.lanes()
	rows := max(1<<int(math.Log2(float64(least))/2), lanes)
	pitch := quickLength((least-1)/(rows*lanes)+1) * lanes
	padded, v := transform{complexForward, p.dtype, rows * pitch}, new(chirpConvolution)
	// The tables and the matrices between the stages take up to five complex signals.
	if err := bufpool.CheckSize(min(padded.n, api.MaxElements/10) * 10 * p.dtype.Size()); err != nil {
		return err
	}
	p.convolution = v
	if p.fold, err = p.engine.newFold(c, padded, rows); err != nil {
		return err
	}
	if v.back, err = p.engine.newFold(c, padded, pitch); err != nil {
		return err
	}
	after := func(k int) complex128 { return cmplx.Conj(chirp(k, p.n)) }
	if v.after, err = newBandTable(c, padded, p.outputs(), pitch, after); err != nil {
		return err
	}
	if v.before, err = newBandTable(c, padded, p.inputs(), pitch, func(j int) complex128 { return p.weight(j) * after(j) }); err != nil {
		return err
	}
	return p.planFilter(c, padded)
}

func (p *foldedPlan) planFilter(c *api.Call, padded transform) error {
	first, second, all := p.fold.first, p.fold.second, crew{call: c}
	taps, err := newBandTable(c, padded, padded.n, second.n, func(j int) complex128 { return chirpFilter(j, p.n, padded.n) })
	if err != nil {
		return err
	}
	middle := bufpool.Get(p.fold.middleBytes())
	defer middle.Release()
	err = all.each(first, second.n, func(t tilePair, band, _ int) {
		copy(t.front.rows(0, first.n), taps.tile(band).rows(0, first.n))
		p.fold.firstStage(middle.Bytes, t, band)
	})
	if err != nil {
		return err
	}
	filter := bandTable{taps.memory, second.n}
	p.convolution.filter = filter
	return all.each(second, first.n, func(t tilePair, band, _ int) {
		copy(filter.tile(band).rows(0, second.n), second.run(t, p.fold.middleTile(middle.Bytes, band)).rows(0, second.n))
	})
}

func (p *foldedPlan) convolve(c crew, middle []byte, dst, src *signal) error {
	v, first, second := p.convolution, p.fold.first, p.fold.second
	multiply := first.kernels.Multiply
	bandOf := func(band, cols int) *columnBand {
		return &columnBand{p.engine, band * p.lanes(), cols, first.n, second.n}
	}
	err := c.each(first, second.n, func(t tilePair, band, cols int) {
		first.prepare(t.front, true)
		re, im := first.input(t.front)
		b := bandOf(band, cols)
		b.load(re, im, src)
		p.dropIgnored(b, re)
		multiply(t.front.data, t.front.data, v.before.tile(band).data, nil, v.before.rows)
		p.fold.firstStage(middle, t, band)
	})
	if err != nil {
		return err
	}
	back := bufpool.Get(v.back.middleBytes())
	defer back.Release()
	err = c.each(second, first.n, func(t tilePair, band, _ int) {
		multiply(t.front.data, second.run(t, p.fold.middleTile(middle, band)).data, v.filter.tile(band).data, nil, second.n)
		v.back.firstStage(back.Bytes, t, band)
	})
	if err != nil {
		return err
	}
	if p.kind == realInverse {
		*dst = dst.exchanged()
	}
	return c.each(first, second.n, func(t tilePair, band, cols int) {
		result := first.run(t, v.back.middleTile(back.Bytes, band))
		multiply(result.data, result.data, v.after.tile(band).data, nil, v.after.rows)
		re, im := first.output(result)
		bandOf(band, cols).store(dst, re, im)
	})
}
