package engine

import "github.com/kiln/kiln/api"

// columnBand is cols columns, from first on, of a line that is read as a matrix of rows by pitch.
type columnBand struct {
	engine                   *engine
	first, cols, rows, pitch int
}

// load copies the band's elements that line has into the parts of a tile.
func (b *columnBand) load(re, im block, line *signal) {
	b.move(re, line.re, line.length, true)
	b.move(im, line.im, line.length, true)
}

// store copies the band's elements that line has room for from the parts of a tile.
func (b *columnBand) store(line *signal, re, im block) {
	b.move(re, line.re, line.length, false)
	b.move(im, line.im, line.length, false)
}

// move copies between one part of a tile and the first length elements of a line, if it has that part.
func (b *columnBand) move(tile, line block, length int, loading bool) {
	if line.data == nil || b.first >= length {
		return
	}
	dst, src := block{line.element(b.first * line.row), line.dtype, b.pitch * line.row, line.row}, tile
	if loading {
		dst, src = src, dst
	}
	whole := min((length-b.first-b.cols+b.pitch)/b.pitch, b.rows)
	if whole > 0 {
		b.engine.copyBand(dst, src, whole, b.cols)
	}
	if rest := length - b.first - whole*b.pitch; rest > 0 && whole < b.rows {
		b.engine.copyBand(dst.from(whole, 0), src.from(whole, 0), 1, rest)
	}
}

// copyBand is copyBlock with short cuts for the usual layouts, since a band is soon copied.
func (e *engine) copyBand(dst, src block, rows, cols int) {
	if dst.col < 0 {
		dst, src = block{dst.element((cols - 1) * dst.col), dst.dtype, dst.row, -dst.col}, block{src.element((cols - 1) * src.col), src.dtype, src.row, -src.col}
	}
	plain := dst.dtype == src.dtype && dst.col == 1
	switch {
	case plain && src.col == 1:
		e.kernels.CopyRows[src.dtype](dst.data, src.data, rows, cols, dst.row, src.row)
	case plain && src.col == -1 && runBlocked(&e.kernels.Reverse[src.dtype], dst.data, src.data, rows, cols, dst.row, src.row):
	default:
		e.copyBlock(dst, src, rows, cols)
	}
}

// drop clears the line's element at index in one part of a tile, if the band holds it.
func (b *columnBand) drop(tile block, index int) {
	if col := index%b.pitch - b.first; col >= 0 && col < b.cols {
		clearElement(tile.from(0, col), index/b.pitch)
	}
}

// moveMirrored is move for the band as it lies when index k stands for n-k. The spectrum
// of a real signal has the conjugates of its second half there.
func (b *columnBand) moveMirrored(tile, line block, length int, loading bool) {
	mirror := columnBand{b.engine, b.pitch - b.first - b.cols + 1, b.cols, b.rows, b.pitch}
	mirror.move(block{tile.from(b.rows-1, b.cols-1).data, tile.dtype, -tile.row, -1}, line, length, loading)
}

// negateSecondHalf negates both parts of the rows that have mirror images.
func (b *columnBand) negateSecondHalf(t fourierTile, dtype api.DType) {
	first := (b.rows - 1) / 2
	rows := t.from(first).data
	b.engine.kernels.Map[api.Neg][dtype](rows, rows, nil, nil, (b.rows-first)*tileRowBytes/dtype.Size(), 0)
}

// loadMirrored fills in the second half of a spectrum whose parts are exchanged.
func (b *columnBand) loadMirrored(t fourierTile, re, im block, line *signal) {
	b.moveMirrored(re, line.re, line.length, true)
	b.negateSecondHalf(t, re.dtype)
	b.moveMirrored(im, line.im, line.length, true)
}

// storeMirrored writes the second half of a spectrum to the columns that no band computes.
func (b *columnBand) storeMirrored(t fourierTile, line *signal, re, im block) {
	b.moveMirrored(re, line.re, line.length, false)
	b.negateSecondHalf(t, re.dtype)
	b.moveMirrored(im, line.im, line.length, false)
}
