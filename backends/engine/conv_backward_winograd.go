package engine

import (
	"sync/atomic"
	"unsafe"

	"github.com/kiln/kiln/api"
)

// batchTiles is the most tiles whose transforms stay in the second-level cache together.
const batchTiles = 32

// winogradSums is the gradient of a 3x3 filter by Winograd's method. Each point of
// a transformed tile is one product, whose depth is a batch of tiles.
type winogradSums struct {
	// filterSums' regions count tiles, not pixels.
	filterSums
	side   int
	stages *[api.WinogradStages]func(*api.Transform) bool
	// spoiled says that a sum was Inf or NaN, which the transforms spread over a whole filter.
	spoiled atomic.Bool
}

// newWinogradSums returns nil unless a form beats the direct sums.
func newWinogradSums(f *filterSums) (g *winogradSums) {
	// A point costs pointCost times its multiply-add, and finishing a filter as much as finishTiles tiles.
	const blockSide, pointCost, finishTiles = 64, 1.5, 6
	height, width, planes := f.window[heightAxis].Out, f.window[widthAxis].Out, float64(f.regions.samples*f.regions.depth)
	if f.depthwise || !suitsWinograd(f.window, f.dtype, f.groups, min(f.inputs.size, f.outputs.size)) {
		return nil
	}
	least := 9 * planes * float64(height*width)
	for i := range api.WinogradForms {
		side := len(api.WinogradForms[i][api.WinogradOutput])
		rows, cols := (height-1)/side+1, (width-1)/side+1
		if cost := pointCost * float64((side+2)*(side+2)) * (planes*float64(rows*cols) + finishTiles); cost < least {
			least, g = cost, &winogradSums{filterSums: *f, side: side, stages: &f.kernels.Winograd[i]}
			g.inputs, g.outputs = partsOfAtMost(f.inputs.size, blockSide), partsOfAtMost(f.outputs.size, blockSide)
			g.regions.cols = partsOfAtMost(cols, batchTiles/2)
			g.regions.rows = partsOfAtMost(rows, batchTiles/2/g.regions.cols.largest())
		}
	}
	return g
}

func (g *winogradSums) runBlock(w *workspace, task int) {
	b, largest, span := g.block(task), g.regions.largest(), g.side+2
	patch := newPatch(g.window, point{1, largest[heightAxis] * g.side, largest[widthAxis] * g.side}, b.channels, g.dtype, false)
	inputs, grads := winogradPoints(&w.right, span, batchTiles, b.channels), winogradPoints(&w.scores, span, batchTiles, b.outputs)
	first, count := g.spans.part(b.span)
	for i, tiles, started := first, 0, false; i < first+count && !g.spoiled.Load() && g.call.Err() == nil; i++ {
		r := g.regions.region(i)
		at := tiles
		tiles += r.rows * r.cols
		r.first[heightAxis], r.first[widthAxis], r.rows, r.cols = r.first[heightAxis]*g.side, r.first[widthAxis]*g.side, r.rows*g.side, r.cols*g.side
		filled := g.fillPatch(w, &patch, &g.x, &r, b.channel, b.channels)
		transformTiles(w, g.stages[api.WinogradInput], inputs.from(0, at, 0), filled.plane(0, point{}, 0), &r, g.side)
		transformTiles(w, g.stages[api.WinogradOutputGradient], grads.from(0, at, 0), g.paddedGrad(w, &b, &r), &r, g.side)
		if i == first+count-1 || tiles+largest[heightAxis]*largest[widthAxis] > batchTiles {
			g.addBatch(w, &b, inputs, grads, tiles, started)
			tiles, started = 0, true
		}
	}
}

// paddedGrad copies a region of the gradient to w.left, with zeros where its tiles hang over the edge.
func (g *winogradSums) paddedGrad(w *workspace, b *filterBlock, r *region) plane {
	rangeOf := func(axis, size int) *paddedRange {
		inside := min(size, g.window[axis].Out-r.first[axis])
		return &paddedRange{inside: inside, after: size - inside, step: 1}
	}
	padded := w.left.plane(g.dtype, r.rows, r.cols, b.outputs)
	g.copyPadded(w, padded, g.grad.plane(r.sample, r.first, b.output), rangeOf(heightAxis, r.rows), rangeOf(widthAxis, r.cols), b.outputs)
	return padded
}

// addBatch finishes one strip of output channels at a time, while its products are near.
func (g *winogradSums) addBatch(w *workspace, b *filterBlock, inputs, grads plane, tiles int, started bool) {
	kernels, span, dst, s, t := &g.kernels.Product[g.dtype], g.side+2, g.partialOf(b), &w.strip, &w.transform
	strips := partsOfAtMost(b.outputs, len(kernels.Strips))
	products, size := winogradPoints(&w.sums, span, strips.largest(), b.channels), g.dtype.Size()
	*s = api.Strip{N: b.channels, K: tiles, ARow: 1, AStep: grads.col, BPanel: kernels.Panel, BStep: inputs.col, CRow: products.col}
	*t = api.Transform{
		N: b.channels, Rows: 3, Cols: 3, SrcRow: span * products.row, SrcCol: products.row,
		DstRow: 3 * dst.col, DstCol: dst.col, AddRow: 3 * dst.col, AddCol: dst.col,
	}
	for i := range strips.parts {
		output, rows := strips.part(i)
		for p := range span * span {
			s.A, s.B = unsafe.Add(grads.data, (p*grads.row+output)*size), unsafe.Add(inputs.data, p*inputs.row*size)
			s.C = unsafe.Add(products.data, p*products.row*size)
			kernels.Strips[rows-1](s)
		}
		for row := range rows {
			if t.Src, t.Dst = products.from(0, row, 0).data, dst.from(output+row, 0, 0).data; started {
				t.Add = t.Dst
			}
			if !g.stages[api.WinogradFilterGradient](t) {
				g.spoiled.Store(true)
			}
		}
	}
}
