package engine

import (
	"unsafe"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/bufpool"
)

const (
	// lineBytes is the size of a cache line.
	lineBytes = 64
)

// A transposed operand is read down a tile while the others are read across
// it, and both need runs long enough for the prefetcher. The tile fits L2.
var (
	TransposedElements = 1 << 14
	TransposedCols     = 256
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
}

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
	m.follow(0)
	m.pad(2)
	m.plan()
	if length := m.tilesPerTask(m.grain); length < m.tiles {
		shared := m
		return inRanges(c, m.tiles, length, shared.run)
	}
	return m.run(0, m.tiles)
}

// plan chooses the tiles, and how each operand reaches the kernel.
func (m *mapper) plan() {
	cols := m.axes[0].size
	rowAxis, transposed := m.transposedAxis()
	if !transposed {
		rowAxis = m.longAxis(1, 4*shortRow/cols)
	}
	rows := &m.axes[rowAxis]
	m.flat = cols < shortRow && rows.size > shortAxis

	anyStaged := false
	for i := range m.operands {
		row, col := rows.stride[i], m.axes[0].stride[i]
		repeats := i > 0 && col == 0 && (!m.flat || row == 0)
		if repeats {
			m.repeat |= api.RepeatA << (i - 1)
		}
		m.staged[i] = m.dtype[i] != m.takes[i] || !repeats && (col != 1 || m.flat && row != cols)
		anyStaged = anyStaged || m.staged[i]
	}

	switch {
	case transposed && !m.flat:
		// Rows a power of two apart share a few cache sets, so even a copy is
		// transposed into a buffer whose rows are not.
		m.copies, m.padding = false, lineBytes/m.takes[0].Size()
		m.cut(rowAxis, TransposedElements, TransposedCols)
	case anyStaged:
		m.cut(rowAxis, stageElements, stageElements)
	default:
		m.cut(rowAxis, m.grain, m.grain)
	}
	if anyStaged {
		m.grain = heavyGrain
	}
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
	if m.staged[0] {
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
