package engine

import (
	"unsafe"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/workers"
)

// multiplyWindows makes the sums of a tile whose channels, from output on, are in one group.
func (v *convolution) multiplyWindows(w *workspace, t outputTile, windows plane, output int) {
	d := &v.direct
	// Strips run along rows of sums, so make those long.
	joins := t.sums.joinsRows(t.cols) && t.add.joinsRows(t.cols) && (v.kernels.Windows != nil || windows.joinsRows(t.cols))
	if !joins && t.cols < len(v.kernels.Strips) && t.rows > t.cols {
		t.rows, t.cols = t.cols, t.rows
		windows, t.sums, t.add = windows.transposed(), t.sums.transposed(), t.add.transposed()
	}
	w.offsets = appendOffsets(w.offsets[:0], point{1, t.rows, t.cols}, point{0, windows.row, windows.col})
	if joins {
		t.rows, t.cols = 1, t.rows*t.cols
	}
	blocks := d.runBlocks.parts * d.pieces.parts
	var turn workers.Turn
	for i := range blocks {
		if i > 0 && v.call.Err() != nil {
			return
		}
		turn.Step()
		run, runs := d.runBlocks.part(i / d.pieces.parts)
		k, length := d.pieces.part(i % d.pieces.parts)
		filters := v.filters.read(v.engine, w, v.dtype, run*d.pieces.size+k, runs*length, output, t.channels)
		w.window = api.WindowStrip{
			A: windows.shifted(k).data, Runs: &d.runs[run], RunCount: runs, K: length,
			BBytes: filters.step * v.dtype.Size(), CRow: t.sums.col, AddRow: t.add.col,
		}
		v.multiplyBlock(w, &t, filters, windows.col, i == blocks-1)
		t.bias, t.add = block{}, t.sums
	}
}

// multiplyBlock runs the tile's strips over a block of filters. w.window describes the
// block's depth, and w.offsets lists the windows, which lie step apart along a row.
func (v *convolution) multiplyBlock(w *workspace, t *outputTile, filters panelBlock, step int, last bool) {
	s, size, width := &w.window, v.dtype.Size(), v.filters.width()
	strips, activates := partsOfAtMost(t.cols, len(v.kernels.Strips)), last && v.activation != nil
	if activates && v.rectify != 0 && v.kernels.Windows != nil {
		s.Rectify, activates = 1, false
	}
	low, higher := strips.size/strips.parts, strips.size%strips.parts
	ahead := v.planFetch(s, t.channels, t.rows*strips.parts, last)
	for row := range t.rows {
		sums, add := t.sums.from(row, 0, 0).pixels(), t.add.from(row, 0, 0).pixels()
		for i, col := 0, 0; i < strips.parts; i++ {
			height, pixel := low, row*t.cols+col
			if i < higher {
				height++
			}
			s.Starts, s.B = &w.offsets[pixel], filters.data
			s.Next = uintptr(s.A) + uintptr(w.offsets[min(pixel+height, len(w.offsets)-1)]*size)
			s.C, s.Bias, s.Add = unsafe.Add(sums.data, col*sums.row*size), t.bias.data, shifted(add.data, col*add.row*size)
			for left := t.channels; ; left -= width {
				s.N, s.Ahead = min(left, width), uintptr(s.B)+uintptr(ahead)
				if v.kernels.Windows != nil {
					v.kernels.Windows[height-1](s)
				} else {
					v.stripByRuns(w, height, step)
				}
				if left <= width {
					break
				}
				s.B, s.C = unsafe.Add(s.B, filters.panel*size), unsafe.Add(s.C, width*size)
				s.Bias, s.Add = shifted(s.Bias, width*size), shifted(s.Add, width*size)
			}
			if activates {
				v.activate(sums.from(col, 0), height, t.channels)
			}
			ahead += s.RunCount * s.K * s.AheadStep
			col += height
		}
	}
}

// shifted moves a pointer that is not nil.
func shifted(p unsafe.Pointer, bytes int) unsafe.Pointer {
	if p == nil {
		return nil
	}
	return unsafe.Add(p, bytes)
}

// stripByRuns does what w.window describes with plain strips, for windows that lie step apart.
func (v *convolution) stripByRuns(w *workspace, height, step int) {
	in, s, size := &w.window, &w.strip, v.dtype.Size()
	*s = api.Strip{C: in.C, Bias: in.Bias, Add: in.Add, N: in.N, K: in.K, ARow: step, AStep: 1, BStep: in.BBytes / size, CRow: in.CRow, AddRow: in.AddRow}
	for i, run := range unsafe.Slice(in.Runs, in.RunCount) {
		s.A, s.B = unsafe.Add(in.A, (*in.Starts+run)*size), unsafe.Add(in.B, i*in.K*in.BBytes)
		v.kernels.Strips[height-1](s)
		s.Bias, s.Add, s.AddRow = nil, s.C, s.CRow
	}
}

// planFetch shares out, between the strips of one block of filters, the fetching of
// the next. It returns the bytes from each panel's block to the next one's.
func (v *convolution) planFetch(s *api.WindowStrip, channels, strips int, last bool) (ahead int) {
	f := &v.filters
	if f.stack.dtype != v.dtype || f.bytes() <= nearBytes || last && channels == f.outputs {
		return 0
	}
	s.AheadStep = min((s.BBytes-1)/strips+1, lineBytes)
	if ahead = s.RunCount * s.K * s.BBytes; last {
		ahead += (channels - 1) / f.width() * f.depth() * s.BBytes
	}
	return ahead
}
