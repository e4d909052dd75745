package engine

import (
	"unsafe"

	"github.com/kiln/kiln/api"
)

// The spatial axes, as an [api.Window] orders them.
const (
	depthAxis = iota
	heightAxis
	widthAxis
)

// point holds a number for each spatial axis.
type point [api.MaxSpatial]int

// image is an operand of shape [batch, channels, spatial...], seen with three
// spatial axes. Its strides are in elements.
type image struct {
	data           unsafe.Pointer
	dtype          api.DType
	batch, channel int
	step           point
}

// imageOf returns v, broadcast to the given rank. It is absent if v is nil, absent or empty.
func imageOf(v *api.View, rank int) (m image) {
	if v == nil || !v.Present() || v.Len() == 0 {
		return m
	}
	m = image{data: v.Pointer(), dtype: v.DType, batch: strideFromEnd(v, rank), channel: strideFromEnd(v, rank-1)}
	for n := 1; n <= rank-2; n++ {
		m.step[api.MaxSpatial-n] = strideFromEnd(v, n)
	}
	return m
}

// plane returns the rows and columns of one sample, from a pixel and a channel on.
func (m *image) plane(sample int, at point, channel int) plane {
	p := plane{m.data, m.dtype, m.step[heightAxis], m.step[widthAxis], m.channel}
	return p.shifted(sample*m.batch + at[depthAxis]*m.step[depthAxis] + at[heightAxis]*p.row + at[widthAxis]*p.col + channel*p.channel)
}

// plane is rows and columns of pixels, each with its channels.
type plane struct {
	data              unsafe.Pointer
	dtype             api.DType
	row, col, channel int
}

// plane returns the area as dense pixels with arbitrary contents.
func (a *area) plane(dtype api.DType, rows, cols, channels int) plane {
	return plane{a.matrix(dtype, rows*cols, channels).data, dtype, cols * channels, channels, 1}
}

// shifted moves p by a number of elements. An absent plane stays absent.
func (p plane) shifted(elements int) plane {
	if p.data != nil {
		p.data = unsafe.Add(p.data, elements*p.dtype.Size())
	}
	return p
}

func (p plane) from(row, col, channel int) plane {
	return p.shifted(row*p.row + col*p.col + channel*p.channel)
}

func (p plane) transposed() plane { return plane{p.data, p.dtype, p.col, p.row, p.channel} }

// pixels is p's first row, as a matrix of pixels by channels.
func (p plane) pixels() block { return block{p.data, p.dtype, p.col, p.channel} }

// grid is p's first channel, as a matrix of rows by columns.
func (p plane) grid() block { return block{p.data, p.dtype, p.row, p.col} }

// isPlanar reports whether a row's pixels lie closer together than a pixel's channels.
func (p plane) isPlanar() bool { return p.col != 0 && magnitude(p.col) < magnitude(p.channel) }

// joinsRows reports whether each row of cols pixels continues the one before.
func (p plane) joinsRows(cols int) bool { return p.row == cols*p.col }

// copyPlane is copyBlock for pixels. It may use w.spare.
func (e *engine) copyPlane(w *workspace, dst, src plane, rows, cols, channels int) {
	// Transposing kernels need this many pixels to run at full width.
	const wideRow = 32
	if cols == 1 {
		dst, src, rows, cols = dst.transposed(), src.transposed(), cols, rows
	}
	switch {
	case rows == 0 || cols == 0:
	case rows == 1 || dst.joinsRows(cols) && src.joinsRows(cols):
		e.copyBlock(dst.pixels(), src.pixels(), rows*cols, channels)
	case dst.col == channels*dst.channel && src.col == channels*src.channel:
		dst.col, src.col = dst.channel, src.channel
		e.copyBlock(dst.grid(), src.grid(), rows, cols*channels)
	case channels == 1 || dst.isPlanar() && (src.isPlanar() || src.channel == 0):
		for c := range channels {
			e.copyBlock(dst.from(0, 0, c).grid(), src.from(0, 0, c).grid(), rows, cols)
		}
	case cols < wideRow && (src.isPlanar() && src.joinsRows(cols) || dst.isPlanar() && dst.joinsRows(cols)):
		between := w.spare.plane(dst.dtype, rows, cols, channels)
		e.copyPlaneRows(between, src, rows, cols, channels)
		e.copyPlaneRows(dst, between, rows, cols, channels)
	default:
		e.copyPlaneRows(dst, src, rows, cols, channels)
	}
}

func (e *engine) copyPlaneRows(dst, src plane, rows, cols, channels int) {
	if dst.joinsRows(cols) && src.joinsRows(cols) {
		rows, cols = 1, rows*cols
	}
	for r := range rows {
		e.copyBlock(dst.from(r, 0, 0).pixels(), src.from(r, 0, 0).pixels(), cols, channels)
	}
}

// clearPlane fills pixels with zeros.
func (e *engine) clearPlane(w *workspace, dst plane, rows, cols, channels int) {
	e.copyPlane(w, dst, plane{data: unsafe.Pointer(&zeroFactor), dtype: dst.dtype}, rows, cols, channels)
}

// dot is the offset of the place p, given the strides.
func (p point) dot(step point) int {
	return p[depthAxis]*step[depthAxis] + p[heightAxis]*step[heightAxis] + p[widthAxis]*step[widthAxis]
}

func kernelOf(window *api.Window) point {
	return point{window[depthAxis].Kernel, window[heightAxis].Kernel, window[widthAxis].Kernel}
}
