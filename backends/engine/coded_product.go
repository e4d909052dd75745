package engine

import (
	"runtime"
	"sync"
	"unsafe"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/workers"
	"github.com/kiln/kiln/quant/codec"
)

const (
	// codedDepth bounds the depth of a kernel call, so that the second-level cache holds many rows of it.
	codedDepth = 1024
	// streamAhead is how many bytes ahead a kernel that is alone with a panel fetches it.
	streamAhead = 4096
	// cacheLine is what a kernel that shares a panel fetches at each step.
	cacheLine = 64
)

// codedProduct is a linear whose kernels read the weight's codes. A tile runs each
// of its panels past all of its strips of rows, which meanwhile fetch the next panel.
type codedProduct struct {
	passes
	weight *codedWeight
	// a has m rows, as long as the weight's blocks: f32, or codes in groups.
	m, group        int
	a, c, bias, add block
	terms           []api.GroupTerm
	source          codec.Storage
	activation      api.MapKernel

	kernels []func(*api.CodedStrip)
	// strips cuts the rows, and bands the strips. A tile is a band by a part of the panels.
	strips, bands, panels, depths partition
	// These are methods, which as fields cost no allocation.
	tileTask, termsTask func(int)
}

var codedProducts = sync.Pool{New: func() any {
	p := new(codedProduct)
	p.tileTask, p.termsTask = p.runTile, p.readBand
	return p
}}

// multiplyCoded runs a linear of f32 with contiguous x, which is quantized unless group is 0.
func (e *engine) multiplyCoded(c *api.Call, w *codedWeight, group int) error {
	p, x, out := codedProducts.Get().(*codedProduct), &c.In[0], &c.Out[0]
	p.engine, p.call, p.weight, p.group, p.m = e, c, w, group, x.Len()/w.inputs
	p.c, p.activation = block{out.Pointer(), api.F32, w.outputs, 1}, e.activation(c.Attrs.Text(api.AttrActivation), api.F32)
	p.setAddends(&c.In[2], &c.In[3], out)
	if group == 0 {
		p.setFloats(x)
	} else {
		p.setCodes(x)
	}
	if p.err == nil {
		p.plan()
		p.err = c.Parallel(p.bands.parts*p.panels.parts, p.tileTask)
	}
	if p.err == nil && p.depths.parts > 1 {
		p.err = c.Err() // A tile may have stopped half-way.
	}
	err := p.finish(out)
	clear(p.buffers)
	*p = codedProduct{passes: passes{buffers: p.buffers[:0]}, tileTask: p.tileTask, termsTask: p.termsTask}
	codedProducts.Put(p)
	return err
}

func (p *codedProduct) setAddends(bias, residual, out *api.View) {
	if p.bias = matrixOf(bias); bias.Present() && !p.bias.isPlain(api.F32, p.c.row) {
		plain := p.temporary(api.RowMajor(p.c.row))
		p.convert(plain, bias)
		p.bias = matrixOf(plain)
	}
	switch {
	case !residual.Present():
	case residual.Len() == out.Len() && residual.IsContiguous():
		p.add = block{residual.Pointer(), api.F32, p.c.row, 1}
	default:
		p.convert(out, residual)
		p.add = p.c
	}
}

// depth is the inputs and their padding.
func (p *codedProduct) depth() int { return p.weight.blocks * p.weight.length }

func (p *codedProduct) setKernels(kernels []func(*api.CodedStrip)) {
	p.kernels, p.strips = kernels, partsOfAtMost(p.m, len(kernels))
}

func (p *codedProduct) setFloats(x *api.View) {
	p.setKernels(p.weight.kernelsOn(p.engine).Float)
	plain := block{x.Pointer(), api.F32, p.weight.inputs, 1}
	if p.a = plain; plain.row < p.depth() {
		p.a = block{p.memory(4 * p.m * p.depth()), api.F32, p.depth(), 1}
		clear(unsafe.Slice((*float32)(p.a.data), p.m*p.depth()))
		p.engine.copyBlock(p.a, plain, p.m, plain.row)
	}
}

func (p *codedProduct) setCodes(x *api.View) {
	const taskElements = 1 << 15
	p.setKernels(p.weight.kernelsOn(p.engine).Integer)
	p.source = codec.NewStorage(x.Quant, x.Data)
	terms := p.m * (p.depth() / p.group)
	p.terms = unsafe.Slice((*api.GroupTerm)(p.memory(terms*int(unsafe.Sizeof(api.GroupTerm{})))), terms)
	switch encoding := x.Quant.Scheme.Encoding; {
	case p.weight.kernelsOn(p.engine).Widen != nil:
		p.a = block{p.memory(2 * p.m * p.depth()), api.I16, p.depth(), 1}
	case encoding.Bits() == 8 && !encoding.IsGGUF() && p.weight.inputs == p.depth():
		p.a = block{addressOf(x.Data[x.Offset:]), api.I8, p.depth(), 1}
	default:
		p.a = block{p.memory(p.m * p.depth()), api.I8, p.depth(), 1}
	}
	if p.bands = partsOfAtMost(p.strips.parts, max(taskElements/len(p.kernels)/p.depth(), 1)); p.err == nil {
		p.err = p.call.Parallel(p.bands.parts, p.termsTask)
	}
}

// readBand gives a band of strips their terms, and their codes unless those are read in place.
func (p *codedProduct) readBand(band int) {
	w, inputs, groups := newWorkspace(), p.weight.inputs, p.depth()/p.group
	defer w.release()
	first, count := p.bands.part(band)
	g := codeGroups{length: p.group, scales: sliceOf[float32](&w.aside, groups)}
	clear(g.scales)
	widen := p.weight.kernelsOn(p.engine).Widen
	for strip := first; strip < first+count; strip++ {
		top, height := p.strips.part(strip)
		for r := range height {
			row := unsafe.Slice((*int8)(p.a.from(top+r, 0).data), p.depth())
			if widen != nil {
				row = sliceOf[int8](&w.left, p.depth())
			}
			g.codes = row[:inputs]
			if stored := p.engine.readGroups(&g, &p.source, p.call.In[0].Offset+(top+r)*inputs); &stored[0] != &row[0] {
				copy(row, stored)
			}
			clear(row[inputs:])
			// Pieces keep a kernel call short.
			for done, most := 0, 64*packDepth/p.group; done < groups; done += most {
				terms, codes, n := p.terms[top*groups+done*height+r:], addressOf(row[done*p.group:]), min(most, groups-done)
				p.engine.kernels.GroupTerms(addressOf(terms), codes, addressOf(g.scales[done:]), n, p.group, height, -1<<(p.weight.bits-1))
				if widen != nil {
					widen(p.a.from(top+r, done*p.group).data, codes, n*p.group)
				}
			}
		}
	}
}

// plan cuts tiles that fit the second-level cache, and enough to share out evenly.
func (p *codedProduct) plan() {
	w, height, threads := p.weight, len(p.kernels), runtime.GOMAXPROCS(0)
	if p.call.Threads > 0 {
		threads = min(threads, p.call.Threads)
	}
	// Of the cuts, only this one changes a result.
	if p.depths = partsOfAtMost(w.blocks, codedDepth/w.length); p.streams() {
		p.depths = partsOfAtMost(w.blocks, packDepth/w.length)
	}
	rows := min(blockBytes()/2/(p.depths.largest()*w.length*p.a.dtype.Size()), maxTileRows)
	p.bands = partsOfAtMost(p.strips.parts, max(rows/height, 1))
	// Integers multiply four times as fast as floats.
	panelWork := float64(p.m+fetchRows) * float64(w.width) * float64(p.depth()*p.a.dtype.Size()) / 4
	enough := int(min(panelWork*float64(w.panelCount())/taskWork, float64(threads*tasksPerThread)))
	cols := min(blockBytes()/2/(4*min(p.m, rows)), 64*w.width)
	p.panels = partsOfAtMost(w.panelCount(), max(cols/w.width, 1))
	if p.bands.parts*p.panels.parts >= threads*tasksPerThread || threads == 1 || enough < 2 {
		return
	}
	p.panels.parts = max(p.panels.parts, min(enough/threads*threads/p.bands.parts, w.panelCount()))
	for uneven := true; uneven && p.bands.parts*2 <= p.strips.parts && p.bands.parts*p.panels.parts < enough; {
		if uneven = p.bands.parts*w.panelCount()%threads != 0; uneven {
			p.bands.parts++
		}
	}
}

// codedPass is a band of strips by one part of a panel's depth. c and add start at the band's first row.
type codedPass struct {
	firstStrip, strips int
	firstBlock         int
	c, bias, add       block
}

func (p *codedProduct) runTile(index int) {
	w, weight := newWorkspace(), p.weight
	defer w.release()
	first, strips := p.bands.part(index / p.panels.parts)
	top, _ := p.strips.part(first)
	last, height := p.strips.part(first + strips - 1)
	rows := last + height - top
	left, panels := p.panels.part(index % p.panels.parts)
	bias, add := p.bias, p.add
	var turn workers.Turn
	for i := 0; i < p.depths.parts && (i == 0 || p.call.Err() == nil); i++ {
		firstBlock, blocks := p.depths.part(i)
		for panel := left; panel < left+panels; panel++ {
			if strips > 1 { // A single strip is over too soon to pay for the clock.
				turn.Step()
			}
			weight.describe(&w.coded, w, panel, firstBlock, blocks)
			ahead := weight.blocks
			if panel == left+panels-1 {
				// The next pass starts this tile's next depth, or the next tile.
				if ahead = blocks; i < p.depths.parts-1 {
					ahead -= (panels - 1) * weight.blocks
				}
			}
			w.coded.Ahead = ahead * weight.blockBytes()
			col := panel * weight.width
			c, cols := p.c.from(top, col), weight.outputs-col
			pass := codedPass{first, strips, firstBlock, c, bias.shifted(col), add.from(top, col)}
			if cols < weight.width {
				pass.c = w.sums.matrix(api.F32, rows, weight.width)
				pass.bias, pass.add = p.padded(&w.vector, pass.bias, 1, cols), p.padded(&w.left, pass.add, rows, cols)
			}
			if p.runPass(&w.coded, &pass); cols < weight.width {
				p.engine.copyBlock(c, pass.c, rows, cols)
			}
		}
		bias, add = block{}, p.c
	}
	if col := left * weight.width; p.activation != nil {
		activate(p.activation, p.c.from(top, col), rows, min(panels*weight.width, weight.outputs-col))
	}
}

// padded returns a copy of an addend, if there is one, that is as wide as a panel.
func (p *codedProduct) padded(buffer *area, src block, rows, cols int) block {
	if src.data == nil {
		return src
	}
	clear(sliceOf[float32](buffer, rows*p.weight.width))
	dst := buffer.matrix(api.F32, rows, p.weight.width)
	p.engine.copyBlock(dst, src, rows, cols)
	return dst
}

// runPass multiplies by the blocks that s describes.
func (p *codedProduct) runPass(s *api.CodedStrip, pass *codedPass) {
	weight := p.weight
	s.Bias, s.ARow, s.CRow, s.AddRow = pass.bias.data, p.a.row, pass.c.row, pass.add.row
	if p.streams() {
		s.Ahead = streamAhead
	}
	if p.group > 0 {
		s.Groups, s.Steps = weight.length/p.group, p.group/api.CodedStep
	}
	top, _ := p.strips.part(pass.firstStrip)
	stepLines := api.CodedStep * weight.width * weight.bits / 8 / cacheLine
	for i := range pass.strips {
		row, height := p.strips.part(pass.firstStrip + i)
		s.A, s.C, s.Add = p.a.from(row, pass.firstBlock*weight.length).data, pass.c.from(row-top, 0).data, pass.add.from(row-top, 0).data
		if p.group > 0 {
			s.Terms = addressOf(p.terms[(row*weight.blocks+pass.firstBlock*height)*s.Groups:])
		}
		if p.kernels[height-1](s); i < stepLines {
			s.Ahead += cacheLine
		}
	}
}

// streams reports whether there are too few rows to share the fetching of a panel.
func (p *codedProduct) streams() bool { return p.group == 0 || p.m <= len(p.kernels)/2 }
