package engine

import (
	"slices"
	"sync"
	"unsafe"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/bufpool"
)

const (
	// lineBytes is the size of a cache line.
	lineBytes = 64
	// stageBytes is the size of a tile of the widest operand, if any passes through a buffer.
	stageBytes = 4 * stageElements
	// flatBytes is the size of a row below which a kernel call for each costs more
	// than spelling out the broadcasts for a single call.
	flatBytes = 384
)

// A transposed operand is read down a tile while the others are read across
// it, and both need runs long enough for the prefetcher. The tile fits L2.
const (
	transposedBytes    = 64 << 10
	transposedRowBytes = 1 << 10
	// crowdedPitch divides the distances between rows that share few cache sets.
	crowdedPitch = 512
)

// mapper walks an elementwise operation tile by tile. Operands that the kernel
// cannot use where they lie are staged in buffers.
type mapper struct {
	tiling
	mapping
	engine   *engine
	operands int

	// flat says that a tile takes one kernel call, not one for each row.
	flat   bool
	staged [maxOperands]bool
	repeat api.Repeat
	// padding is the elements between the rows of a buffer.
	padding int
	// streams says that the result would only push other data out of the caches.
	streams bool
}

// sharedMapper is a mapper that several threads can reach, with its run as a value.
type sharedMapper struct {
	mapper
	runTiles func(first, last int) error
}

var sharedMappers = sync.Pool{New: func() any {
	m := new(sharedMapper)
	m.runTiles = m.run
	return m
}}

func (e *engine) mapTiles(c *api.Call, mapping *mapping, dst *api.View, in []*api.View) error {
	if dst.Len() == 0 {
		return nil
	}
	var m mapper
	m.mapping, m.engine, m.operands = *mapping, e, 1+len(in)
	m.setShape(dst.Shape)
	m.bind(0, dst)
	for i, v := range in {
		m.bind(i+1, v)
	}
	return m.launch(c, dst.Len())
}

// launch maps a nest that has the given number of elements.
func (m *mapper) launch(c *api.Call, elements int) error {
	m.follow(0)
	m.pad(2)
	m.plan(elements)
	if length := m.tilesPerTask(m.grain); length < m.tiles {
		shared := sharedMappers.Get().(*sharedMapper)
		shared.mapper = *m
		err := inRanges(c, m.tiles, length, shared.runTiles)
		shared.data = [maxOperands]unsafe.Pointer{}
		sharedMappers.Put(shared)
		return err
	}
	return m.run(0, m.tiles)
}

// plan chooses the tiles, and how each operand reaches the kernel.
func (m *mapper) plan(elements int) {
	cols, size := m.axes[0].size, 1
	for _, d := range m.takes[:m.operands] {
		size = max(size, d.Size())
	}
	rowAxis, transposed := m.transposedAxis()
	if !transposed {
		rowAxis = m.longAxis(1, 4*shortRow/cols)
	}
	rows := &m.axes[rowAxis]
	m.flat = (cols < shortRow || cols*size < flatBytes) && rows.size > shortAxis
	m.streams = !m.flat && elements*m.dtype[0].Size() >= lastCacheBytes() && m.canStream()
	m.copies = m.copies && !m.streams

	anyStaged := false
	for i := range m.operands {
		row, col := rows.stride[i], m.axes[0].stride[i]
		repeats := i > 0 && col == 0 && (!m.flat || row == 0)
		if repeats {
			m.repeat |= api.RepeatA << (i - 1)
		}
		m.staged[i] = i == 0 && m.streams || m.dtype[i] != m.takes[i] || !repeats && (col != 1 || m.flat && row != cols)
		anyStaged = anyStaged || m.staged[i]
	}

	switch {
	case transposed && !m.flat:
		// Where the result's rows are crowded, even a copy goes through a buffer.
		m.copies = m.copies && rows.stride[0]*size%crowdedPitch != 0
		m.padding = lineBytes / m.takes[0].Size()
		m.cut(rowAxis, transposedBytes/size, transposedRowBytes/size)
	case transposed:
		// Whole cache lines of the transposed operand, however wide the rows are.
		tileRows := max(stageBytes/size/cols&^(lineBytes-1), lineBytes)
		if rows.size < 2*tileRows {
			tileRows = rows.size
		}
		m.cut(rowAxis, tileRows*cols, cols)
	case anyStaged:
		m.cut(rowAxis, stageBytes/size, stageBytes/size)
	default:
		if m.grain == lightGrain {
			// The grain is reckoned in f32, and such a kernel's time goes by bytes.
			m.grain = lightGrain * 4 / size
		}
		m.cut(rowAxis, m.grain, m.grain)
	}
	if anyStaged {
		m.grain = min(m.grain, 2*heavyGrain)
	}
}

// canStream reports whether the result's rows can be streamed. One that is also
// an input is in the cache by then.
func (m *mapper) canStream() bool {
	return m.engine.kernels.Stream != nil && m.axes[0].stride[0] == 1 && m.dtype[0] == m.takes[0] &&
		!slices.Contains(m.data[1:], m.data[0])
}

// transposedAxis finds an axis other than the result's innermost along which an
// input's neighbours lie closest.
func (m *mapper) transposedAxis() (axis int, found bool) {
	for i := 1; i < m.operands; i++ {
		if magnitude(m.axes[0].stride[i]) > 1 {
			if axis := m.nearestAxis(i); axis != 0 {
				return axis, true
			}
		}
	}
	return 0, false
}

// run does the tiles from first up to last.
func (m *mapper) run(first, last int) error {
	var at tileCursor
	m.seek(&at, first)
	if m.copies {
		for range last - first {
			m.engine.copyBlock(m.tileOf(&at, 0), m.tileOf(&at, 1), at.rows, at.cols)
			m.advance(&at)
		}
		return nil
	}

	var stages [maxOperands]stage
	if m.staged != [maxOperands]bool{} {
		buffer := m.allocate(&stages)
		defer buffer.Release()
	}
	if m.streams {
		defer m.engine.kernels.Fence()
	}
	for tile := first; ; m.advance(&at) {
		if !m.runTile(&at, &stages) {
			return errDivideByZero
		}
		if tile++; tile == last {
			return nil
		}
	}
}

// stage is an operand's buffer, and what it holds. A broadcast input is often
// the same from one tile to the next.
type stage struct {
	buffer, source unsafe.Pointer
	rows, cols     int
}

func (m *mapper) allocate(stages *[maxOperands]stage) *bufpool.Buffer {
	var starts [maxOperands]int
	total := 0
	for i := range m.operands {
		if m.staged[i] {
			starts[i] = total
			total += (m.tileRows*(m.tileCols+m.padding)*m.takes[i].Size() + lineBytes - 1) &^ (lineBytes - 1)
		}
	}
	buffer := bufpool.Get(total)
	for i, start := range starts {
		stages[i].buffer = unsafe.Add(bufferStart(buffer), start)
	}
	return buffer
}

func (m *mapper) runTile(at *tileCursor, stages *[maxOperands]stage) (ok bool) {
	var data [maxOperands]unsafe.Pointer
	var pitch [maxOperands]int
	var result block
	for i := range m.operands {
		b := m.tileOf(at, i)
		switch {
		case !m.staged[i]:
		case i == 0:
			b = block{stages[0].buffer, m.takes[0], at.cols + m.padding, 1}
			result = b
		default:
			b = m.stageInput(&stages[i], i, b, at.rows, at.cols)
		}
		data[i], pitch[i] = b.data, b.row*b.dtype.Size()
	}
	rows, cols := at.rows, at.cols
	if m.flat {
		rows, cols = 1, rows*cols
	}
	for r := range rows {
		if !m.kernel(unsafe.Add(data[0], r*pitch[0]), unsafe.Add(data[1], r*pitch[1]),
			unsafe.Add(data[2], r*pitch[2]), unsafe.Add(data[3], r*pitch[3]), cols, m.repeat) {
			return false
		}
	}
	if m.streams {
		m.engine.streamBlock(m.tileOf(at, 0), result, at.rows, at.cols)
	} else if m.staged[0] {
		m.engine.copyBlock(m.tileOf(at, 0), result, at.rows, at.cols)
	}
	return true
}

// stageInput brings an input's tile into its buffer, without spelling out the
// broadcasts that the kernel or the loop over rows can do.
func (m *mapper) stageInput(s *stage, operand int, src block, rows, cols int) block {
	dst := block{s.buffer, m.takes[operand], cols + m.padding, 1}
	repeats := m.repeat&(api.RepeatA<<(operand-1)) != 0
	if repeats {
		cols, dst.row = 1, 1
	}
	if src.row == 0 && (repeats || !m.flat) {
		rows, dst.row = 1, 0
	}
	if s.source != src.data || s.cols != cols || s.rows < rows {
		m.engine.copyBlock(dst, src, rows, cols)
		s.source, s.rows, s.cols = src.data, rows, cols
	}
	return dst
}
