package engine

import "github.com/kiln/kiln/api"

// patch is the layout of a copy of the input that a tile of outputs reads. The
// copy has the padding written out, and the dtype and order that kernels want.
type patch struct {
	axes [api.MaxSpatial]patchAxis
	// layout has no data.
	layout   image
	elements int
}

// patchAxis holds the whole span that the outputs read, or a segment for each
// tap with just the elements that it reads. So however large a stride or a
// dilation is, a patch is never larger than its windows laid side by side.
type patchAxis struct {
	api.WindowAxis
	segmented bool
	// phased says that taps a whole stride apart share a segment.
	phased bool
	// length is the room for a segment, or for the span.
	length int
}

// newPatch lays out the patch for a tile of at most the given size. A planar patch
// has its channels outermost, and neighbouring outputs of a row read neighbours.
func newPatch(window *api.Window, tile point, channels int, dtype api.DType, planar bool) patch {
	p := patch{layout: image{dtype: dtype, channel: 1}, elements: channels}
	if planar {
		p.elements = 1
	}
	for i := widthAxis; i >= 0; i-- {
		a := patchAxis{WindowAxis: window[i], length: window[i].Span(tile[i])}
		if a.length > a.Kernel*tile[i] || planar && i == widthAxis && a.Stride > 1 {
			a.segmented, a.phased = true, planar && i == widthAxis && a.Dilation == 1 && a.Stride < a.Kernel
			a.length = tile[i] + a.shared(0)
		}
		if line := lineBytes / dtype.Size(); planar && i == widthAxis && a.length > 2*line {
			a.length = (a.length + line - 1) / line * line // so that fewer loads straddle two cache lines
		}
		p.axes[i], p.layout.step[i] = a, p.elements
		p.elements *= a.segments() * a.length
	}
	if planar {
		p.layout.channel = p.elements
		p.elements *= channels
	}
	return p
}

func (a *patchAxis) segments() int {
	switch {
	case a.phased:
		return a.Stride
	case a.segmented:
		return a.Kernel
	default:
		return 1
	}
}

// shared is the number of further taps that read a segment.
func (a *patchAxis) shared(segment int) int {
	if a.phased {
		return (a.Kernel - 1 - segment) / a.Stride
	}
	return 0
}

// appendPlanarTaps lists what a window reads of a planar patch, in the order of a filter's rows.
func (p *patch) appendPlanarTaps(dst []int, kernel point, channels int) []int {
	_, step := p.steps()
	width := &p.axes[widthAxis]
	for tap := range kernel[depthAxis] * kernel[heightAxis] * kernel[widthAxis] {
		at := kernel.index(tap)
		offset := at[depthAxis]*step[depthAxis] + at[heightAxis]*step[heightAxis]
		if width.phased {
			offset, at[widthAxis] = offset+at[widthAxis]/width.Stride, at[widthAxis]%width.Stride
		}
		for c := range channels {
			dst = append(dst, offset+at[widthAxis]*step[widthAxis]+c*p.layout.channel)
		}
	}
	return dst
}

// steps returns the distances between the elements that neighbouring outputs, and
// neighbouring taps, read.
func (p *patch) steps() (output, tap point) {
	for i := range p.axes {
		a, step := &p.axes[i], p.layout.step[i]
		output[i], tap[i] = a.Stride*step, a.Dilation*step
		if a.segmented {
			output[i], tap[i] = step, a.length*step
		}
	}
	return output, tap
}

// paddedRange is a part of one axis of a patch: padding, elements of the input, and padding.
type paddedRange struct {
	before, inside, after int
	// first is the index of the first element that is inside, and step the distance to the next.
	first, step int
}

// rangeOf returns one segment for count outputs from first on.
func (a *patchAxis) rangeOf(segment, first, count int) paddedRange {
	start, step := first*a.Stride+segment*a.Dilation-a.Padding, a.Stride
	count += a.shared(segment)
	if !a.segmented {
		count, step = a.Span(count), 1
	}
	below := func(limit int) int { return min(max(limit-start+step-1, 0)/step, count) }
	before, end := below(0), below(a.In)
	return paddedRange{before, end - before, count - end, start + before*step, step}
}

func (s *paddedRange) size() int { return s.before + s.inside + s.after }

// region is a tile of outputs at one depth of one sample.
type region struct {
	sample     int
	first      point
	rows, cols int
}

// fillPatch copies what r reads of some channels of x into w.left.
func (e *engine) fillPatch(w *workspace, p *patch, x *image, r *region, channel, channels int) image {
	filled := p.in(&w.left)
	e.copyToPatch(w, &filled, p, x, r, channel, channels)
	return filled
}

// in returns the patch's layout over an area.
func (p *patch) in(a *area) image {
	m := p.layout
	m.data = a.matrix(m.dtype, 1, p.elements).data
	return m
}

func (e *engine) copyToPatch(w *workspace, filled *image, p *patch, x *image, r *region, channel, channels int) {
	depth, height, width := &p.axes[depthAxis], &p.axes[heightAxis], &p.axes[widthAxis]
	for d := range depth.Kernel {
		z := r.first[depthAxis]*depth.Stride + d*depth.Dilation - depth.Padding
		for i := range height.segments() {
			rows := height.rangeOf(i, r.first[heightAxis], r.rows)
			for j := range width.segments() {
				cols := width.rangeOf(j, r.first[widthAxis], r.cols)
				dst := filled.plane(0, point{d, i * height.length, j * width.length}, 0)
				if z < 0 || z >= depth.In || rows.inside == 0 || cols.inside == 0 {
					e.clearPlane(w, dst, rows.size(), cols.size(), channels)
				} else {
					e.copyPadded(w, dst, x.plane(r.sample, point{z, rows.first, cols.first}, channel), &rows, &cols, channels)
				}
			}
		}
	}
}

func (e *engine) copyPadded(w *workspace, dst, src plane, rows, cols *paddedRange, channels int) {
	inside := dst.from(rows.before, 0, 0)
	if rows.before > 0 {
		e.clearPlane(w, dst, rows.before, cols.size(), channels)
	}
	if cols.before > 0 {
		e.clearPlane(w, inside, rows.inside, cols.before, channels)
	}
	src.row, src.col = src.row*rows.step, src.col*cols.step
	e.copyPlane(w, inside.from(0, cols.before, 0), src, rows.inside, cols.inside, channels)
	if cols.after > 0 {
		e.clearPlane(w, inside.from(0, cols.before+cols.inside, 0), rows.inside, cols.after, channels)
	}
	if rows.after > 0 {
		e.clearPlane(w, inside.from(rows.inside, 0, 0), rows.after, cols.size(), channels)
	}
}
