package engine

import (
	"sync"
	"unsafe"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/workers"
)

// product is a batch of c = activation(a·b + bias + add), where a is m×k and b
// is k×n.
//
// The result is cut into tiles that need nothing of each other, so there is no
// barrier. For each block of the depth k, a tile gets its part of b as panels,
// which stay in the second-level cache, and runs strips of a's rows over them.
// Only the cut of the depth decides the order of a sum.
type product struct {
	engine *engine
	call   *api.Call

	m, n, k int
	// c has contiguous rows. bias, a single row, and add may be absent.
	a, c, bias, add block
	b               panelSource
	activation      api.MapKernel
	batch           batchAxes

	// dtype is that of the arithmetic.
	dtype   api.DType
	kernels *api.ProductKernels
	productMethod
	productPlan

	// b may be strided, strip serves a product that needs no workspace, and task
	// is runTask. As fields they cost no allocation.
	strided stridedPanels
	strip   api.Strip
	task    func(int)
}

var products = sync.Pool{New: func() any {
	p := new(product)
	p.task = p.runTask
	return p
}}

// newProduct starts a product for the call's output. Set its operands, then run it.
func (e *engine) newProduct(c *api.Call) *product {
	p := products.Get().(*product)
	p.engine, p.call, p.dtype = e, c, c.Out[0].DType.Compute()
	p.kernels = &e.kernels.Product[p.dtype]
	p.batch.rank = 0
	return p
}

// setB makes b a matrix in memory.
func (p *product) setB(b block) {
	p.strided.block = b
	p.b = &p.strided
}

// zeroFactor is a zero of any dtype.
var zeroFactor uint64

// zeros is a matrix of any size.
func zeros(dtype api.DType) block { return block{unsafe.Pointer(&zeroFactor), dtype, 0, 0} }

// run computes the product and ends p's life.
func (p *product) run() error {
	if p.k == 0 {
		// An empty sum is one product of zeros.
		p.k, p.a = 1, zeros(p.dtype)
		p.setB(p.a)
		for axis := range p.batch.rank {
			p.batch.strides[axis][operandA], p.batch.strides[axis][operandB] = 0, 0
		}
	}
	p.chooseMethod()
	err := p.compute()
	p.engine, p.call, p.b, p.activation, p.kernels, p.strips, p.strip = nil, nil, nil, nil, nil, nil, api.Strip{}
	p.a.data, p.c.data, p.bias.data, p.add.data, p.strided.data = nil, nil, nil, nil, nil
	products.Put(p)
	return err
}

func (p *product) compute() error {
	p.direct = p.isDirect()
	if p.direct && p.batch.rank == 0 {
		p.runDirect(&p.strip, 0, 1)
		return p.call.Err()
	}
	p.plan()
	p.share()
	err := p.call.Parallel(p.tasks.parts, p.task)
	if err == nil && p.depths.parts > 1 {
		err = p.call.Err() // A tile may have stopped half-way.
	}
	return err
}

func (p *product) runTask(task int) {
	w := newWorkspace()
	first, count := p.tasks.part(task)
	if p.direct {
		p.runDirect(&w.strip, first, count)
	} else {
		for i := range count {
			p.runTile(w, first+i)
		}
	}
	w.release()
}

// productTile is a product's operands, narrowed to one tile of one matrix.
type productTile struct {
	rows, cols int
	// sums is c, or stands in for it until the sums are whole.
	a, c, sums, add block
	bias            unsafe.Pointer
	// depth is that of the present block of b, and ahead the elements from it to the next.
	depth, ahead int
}

func (p *product) runTile(w *workspace, index int) {
	var t productTile
	var row, col int
	matrix := index
	t.rows, t.cols = p.m, p.n
	if tiles := p.rows.parts * p.panels.parts; tiles > 1 {
		matrix, index = index/tiles, index%tiles
		row, t.rows = p.rows.part(index / p.panels.parts)
		panel, panels := p.panels.part(index % p.panels.parts)
		col = panel * p.kernels.Panel
		t.cols = min(panels*p.kernels.Panel, p.n-col)
	}
	offsets := p.batch.offsets(matrix)
	t.a = p.a.shifted(offsets[operandA] + row*p.a.row)
	t.c = p.c.shifted(offsets[operandC] + row*p.c.row + col)
	t.add = p.add.shifted(offsets[operandAdd] + row*p.add.row + col*p.add.col)
	if t.sums = t.c; p.sumsApart {
		t.sums = w.sums.matrix(p.dtype, t.rows, t.cols)
	}
	if p.bias.data != nil {
		t.bias = p.engine.plain(&w.vector, p.bias.from(0, col), p.dtype, 1, t.cols).data
	}
	var turn workers.Turn
	for i := range p.depths.parts {
		if i > 0 && p.call.Err() != nil {
			return
		}
		turn.Step()
		k, depth := p.depthBlock(i)
		b, last := p.b.panels(p, w, offsets, k, depth, col, t.cols), i == p.depths.parts-1
		if t.depth, t.ahead = depth, depth*b.step; last {
			t.ahead = t.cols/p.kernels.Panel*b.panel - k*b.step
		}
		if p.form == byPairs {
			b, depth = p.pairPanels(w, b, depth, t.cols), (depth+1)/2
		}
		b.describe(&w.strip, depth, t.cols)
		p.runBlock(w, &t, t.a.from(0, k), last)
		t.bias, t.add = nil, t.sums
	}
}

// runBlock multiplies the tile's rows of a by the block of b that w.strip describes.
func (p *product) runBlock(w *workspace, t *productTile, a block, last bool) {
	// A group is a whole number of strips, and of the tiles that transpose a.
	const stripsPerGroup = 8
	height := len(p.strips)
	w.strip.Bias, w.strip.CRow = t.bias, t.sums.row
	for row := 0; row < t.rows; {
		rows := t.rows - row
		// The last group has enough strips to share out a short one.
		if rows > (stripsPerGroup+height/2)*height {
			rows = stripsPerGroup * height
		}
		group := a.from(row, 0)
		if p.form == byPairs {
			group = p.pairedRows(w, group, rows, t.depth)
		} else if p.compactA {
			group = p.engine.plain(&w.left, group, p.dtype, rows, t.depth)
		}
		p.runGroup(&w.strip, t, group, row, rows, last)
		row += rows
	}
}

func (p *product) runGroup(s *api.Strip, t *productTile, a block, firstRow, rows int, last bool) {
	size := p.dtype.Size()
	add := t.add
	if add.data != nil && !add.isPlain(p.dtype, t.cols) {
		p.engine.copyBlock(t.sums.from(firstRow, 0), add.from(firstRow, 0), rows, t.cols)
		add = t.sums
	}
	s.ARow, s.AStep, s.Add, s.AddRow = a.row, a.col, nil, add.row
	strips := partsOfAtMost(rows, len(p.strips))
	share := 0
	if s.AheadStep = 0; p.fetchesAhead && firstRow+rows == t.rows {
		share = p.fetchAhead(s, t.ahead, strips.parts)
	}
	for i := range strips.parts {
		start, height := strips.part(i)
		row := firstRow + start
		s.A, s.C = unsafe.Add(a.data, start*a.row*size), unsafe.Add(t.sums.data, row*t.sums.row*size)
		if add.data != nil {
			s.Add = unsafe.Add(add.data, row*add.row*size)
		}
		p.strips[height-1](s)
		s.Ahead += share
		if last && p.activation != nil {
			activate(p.activation, t.sums.from(row, 0), height, t.cols)
		}
		if last && p.sumsApart {
			p.engine.copyBlock(t.c.from(row, 0), t.sums.from(row, 0), height, t.cols)
		}
	}
}

// fetchAhead has the first of the strips fetch its share of the block that lies
// the given elements on, and returns the bytes to the next strip's share.
func (p *product) fetchAhead(s *api.Strip, ahead, strips int) (share int) {
	size := p.factor.Size()
	s.Ahead, share = ahead*size, p.kernels.Panel*size/strips
	if s.BStep != p.kernels.Panel {
		s.AheadStep = s.BStep * size
		return share
	}
	s.AheadStep = share
	return share * s.K
}

// activate works on a strip that is still in the first-level cache.
func activate(activation api.MapKernel, strip block, rows, cols int) {
	if strip.row == cols {
		rows, cols = 1, rows*cols
	}
	for r := range rows {
		row := strip.from(r, 0).data
		activation(row, row, nil, nil, cols, 0)
	}
}
