package engine

import (
	"math/bits"
	"math/cmplx"
	"unsafe"

	"github.com/kiln/kiln/api"
)

const tileRowBytes = 2 * api.FourierLaneBytes

// cachedTileRows is the most rows with which a pair of tiles stays in the second-level cache.
func cachedTileRows() int { return blockBytes() / (2 * tileRowBytes) }

// fourierTile is the first row of a tile, as [api.FourierKernels] lays it out.
type fourierTile struct{ data unsafe.Pointer }

func (t fourierTile) from(row int) fourierTile {
	return fourierTile{unsafe.Add(t.data, row*tileRowBytes)}
}

// rows is the memory of the rows from first up to end.
func (t fourierTile) rows(first, end int) []byte {
	return unsafe.Slice((*byte)(t.data), end*tileRowBytes)[first*tileRowBytes:]
}

func (t fourierTile) clearImaginary(row int) { clear(t.rows(row, row+1)[api.FourierLaneBytes:]) }

func (t fourierTile) signal(dtype api.DType) signal {
	lanes := api.FourierLaneBytes / dtype.Size()
	re := block{t.data, dtype, 2 * lanes, 1}
	return signal{re: re, im: re.from(0, lanes)}
}

// tilePair is the memory of a transform, which works in front and leaves its result in back.
type tilePair struct{ front, back fourierTile }

// tilePlan transforms the columns of a tile.
type tilePlan struct {
	transform
	engine  *engine
	kernels *api.FourierKernels
	// room is the rows that each tile of a pair needs.
	room   int
	passes []butterflyPass
	// order is where the groups of the last pass go.
	order []int
	// chirp and filter are set if the length has a factor that is no radix.
	chirp, filter phasors
	// mirror is the table of Untangle or Tangle, or the weights of an odd real inverse.
	mirror phasors
	scale  area
}

type butterflyPass struct {
	radix, span int
	twiddles    phasors
}

func (e *engine) newTilePlan(t transform) *tilePlan {
	rows := tileRowsFor(t.core())
	p := &tilePlan{transform: t, engine: e, kernels: &e.kernels.Fourier[t.dtype], room: rows + 1}
	p.planPasses(rows)
	if rows != t.core() {
		p.planConvolution(rows)
	}
	scale := 1 / float64(t.n)
	switch {
	case t.kind == realForward && t.isPaired():
		scale = 0.5
		p.mirror = newPhasors(t.dtype, t.n/4+1, func(k int) complex128 { return -0.5i * rootOfUnity(k, t.n) })
	case t.isPaired():
		p.mirror = newPhasors(t.dtype, t.n/4+1, func(k int) complex128 { return complex(0, scale) * rootOfUnity(t.n-k, t.n) })
	case t.kind == realInverse:
		p.mirror = newPhasors(t.dtype, t.inputs(), t.weight)
	}
	p.scale.float(t.dtype, scale)
	return p
}

// weight is the share of input k in an inverse. In a real one most inputs stand for their mirror images too.
func (t transform) weight(k int) complex128 {
	switch {
	case t.kind == realInverse && k > 0 && 2*k != t.n:
		return complex(2/float64(t.n), 0)
	case t.kind == realInverse || t.kind == complexInverse:
		return complex(1/float64(t.n), 0)
	}
	return 1
}

func (p *tilePlan) planPasses(rows int) {
	p.order = []int{0}
	for _, radix := range radicesOf(rows) {
		pass := butterflyPass{radix: radix, span: rows / radix}
		if pass.span > 1 {
			pass.twiddles = newPhasors(p.dtype, pass.span*(radix-1), func(i int) complex128 {
				return rootOfUnity(i/(radix-1)*(i%(radix-1)+1), rows)
			})
			order := make([]int, len(p.order)*radix)
			for i := range order {
				order[i] = p.order[i/radix] + i%radix*len(p.order)
			}
			p.order = order
		}
		p.passes, rows = append(p.passes, pass), pass.span
	}
}

func (p *tilePlan) planConvolution(rows int) {
	n := p.core()
	p.chirp = newPhasors(p.dtype, n, func(j int) complex128 { return cmplx.Conj(chirp(j, n)) })
	w := newWorkspace()
	defer w.release()
	t := p.tilesIn(w)
	clear(t.front.rows(0, rows))
	for j := range rows {
		t.front.signal(p.dtype).set(j, 0, chirpFilter(j, n, rows))
	}
	p.butterflies(t, t.front, 0, 0)
	p.filter = newPhasors(p.dtype, rows, func(k int) complex128 { return t.back.signal(p.dtype).get(k, 0) })
}

func (p *tilePlan) bytes() int {
	bytes := len(p.order)*bits.UintSize/8 + len(p.chirp) + len(p.filter) + len(p.mirror)
	for _, pass := range p.passes {
		bytes += len(pass.twiddles)
	}
	return bytes
}

func (p *tilePlan) tilesIn(w *workspace) tilePair {
	// A fold rounds the rows of a result up to a whole block.
	front := fourierTile{w.left.matrix(api.U8, 2*p.room+p.lanes(), tileRowBytes).data}
	return tilePair{front, front.from(p.room)}
}

// prepare clears t if the input will be only partly written, or has no imaginary parts to write.
func (p *tilePlan) prepare(t fourierTile, partly bool) {
	if partly || p.kind == realForward && !p.isPaired() {
		clear(t.rows(0, min(p.core()+1, p.inputs())))
	}
}

// input is where the transform's input goes in t.
func (p *tilePlan) input(t fourierTile) (re, im block) { return p.parts(t, p.kind == realForward) }

// output is where the transform's result lies in t.
func (p *tilePlan) output(t fourierTile) (re, im block) { return p.parts(t, p.kind == realInverse) }

func (p *tilePlan) parts(t fourierTile, isReal bool) (re, im block) {
	re = block{t.data, p.dtype, 2 * p.lanes(), 1}
	if !isReal {
		return re, block{unsafe.Add(t.data, api.FourierLaneBytes), re.dtype, re.row, 1}
	}
	if p.isPaired() {
		re.row /= 2
	}
	return re, block{}
}

// run transforms src, which may be t.front and which it may change, and returns t.back.
func (p *tilePlan) run(t tilePair, src fourierTile) fourierTile {
	half, scale := p.n/2, unsafe.Pointer(&p.scale[0])
	if p.kind == realInverse {
		// The forward transform of a reversed spectrum is the inverse.
		src.clearImaginary(0)
		if p.isPaired() {
			src.clearImaginary(half)
			p.kernels.Tangle(t.front.data, src.data, p.mirror.at(0), scale, half)
		} else {
			p.kernels.Multiply(t.front.data, src.data, nil, p.mirror.at(0), half+1)
			for k := 1; k <= half; k++ {
				copy(t.front.rows(p.n-k, p.n-k+1), t.front.rows(k, k+1))
			}
			clear(t.front.rows(1, half+1))
		}
		src = t.front
	}
	p.transformCore(t, src)
	switch {
	case p.kind == complexInverse:
		p.engine.kernels.Map[api.Mul][p.dtype](t.back.data, t.back.data, scale, nil, 2*p.n*p.lanes(), api.RepeatB)
	case p.kind == realForward && p.isPaired():
		copy(t.back.rows(half, half+1), t.back.rows(0, 1))
		p.kernels.Untangle(t.back.data, t.back.data, p.mirror.at(0), scale, half)
		t.back.clearImaginary(half)
		fallthrough
	case p.kind == realForward:
		t.back.clearImaginary(0)
	}
	return t.back
}

// transformCore is the complex forward transform, from src to t.back.
func (p *tilePlan) transformCore(t tilePair, src fourierTile) {
	switch n, rows := p.core(), p.room-1; n {
	case 1:
		copy(t.back.rows(0, 1), src.rows(0, 1))
	case rows:
		p.butterflies(t, src, 0, 0)
	default:
		p.kernels.Multiply(t.front.data, src.data, nil, p.chirp.at(0), n)
		clear(t.front.rows(n, rows))
		p.butterflies(t, t.front, 0, 0)
		p.kernels.Multiply(t.front.data, t.back.data, nil, p.filter.at(0), rows)
		p.butterflies(t, t.front, 0, 0)
		p.kernels.Multiply(t.back.data, t.back.data, nil, p.chirp.at(0), n)
	}
}

// butterflies runs the passes from the given one on, over its group that starts at row first.
// It goes depth first until a group fits the first-level cache.
func (p *tilePlan) butterflies(t tilePair, src fourierTile, pass, first int) {
	rows, here := p.passes[pass].radix*p.passes[pass].span, t.front.from(first)
	for ; pass < len(p.passes)-1; pass++ {
		b := &p.passes[pass]
		p.kernels.Butterflies[b.radix](here.data, src.data, b.twiddles.at(0), rows/(b.radix*b.span), b.span)
		src = here
		if rows*tileRowBytes > nearBytes {
			for k := range b.radix {
				p.butterflies(t, here.from(k*b.span), pass+1, first+k*b.span)
			}
			return
		}
	}
	radix := p.passes[pass].radix
	p.kernels.LastButterflies[radix](t.back.data, src.data, unsafe.Pointer(&p.order[first/radix]), rows/radix, len(p.order))
}
