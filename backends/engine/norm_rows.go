package engine

import (
	"unsafe"

	"github.com/kiln/kiln/api"
)

const (
	// maxRowLength is the longest row that a kernel normalises in about 100 µs.
	maxRowLength = 1 << 16
	// rowTileElements stays in the first-level cache from one pass to the next.
	rowTileElements = 1 << 12
	// rowTaskElements is a few microseconds of normalising.
	rowTaskElements = 1 << 13
)

// tiledJob is work in tiles that need nothing of each other.
type tiledJob interface{ run(w *workspace, tile int) }

// runTiles runs tiles of about the given elements each. A job that is too small
// to share allocates nothing.
func runTiles[Job tiledJob](c *api.Call, job Job, tiles, elements int) error {
	if tiles > 1 && tiles*elements > rowTaskElements {
		return inShares(c, tiles, elements, rowTaskElements, job.run)
	}
	w := newWorkspace()
	for tile := range tiles {
		job.run(w, tile)
	}
	w.release()
	return nil
}

// normJob goes once through a dense tensor. It normalises rows, maps channels, or does both.
type normJob struct {
	engine   *engine
	dst, src block
	// length is that of a row. step, the elements in a tile, is a multiple of it.
	length, step, elements int

	kernel            api.NormKernel
	weight, bias, eps unsafe.Pointer
	channels          channelMap
}

// launch runs the job from src, which is laid out like the call's output, to that.
func (j *normJob) launch(c *api.Call, src unsafe.Pointer) error {
	out := &c.Out[0]
	j.dst, j.src, j.elements = block{out.Pointer(), out.DType, 0, 1}, block{src, out.DType, 0, 1}, out.Len()
	if j.elements <= rowTileElements && out.DType == out.DType.Compute() {
		j.transform(j.dst.data, src, 0, j.elements)
		return nil
	}
	j.step = max(rowTileElements/j.length, 1) * j.length
	return runTiles(c, *j, (j.elements-1)/j.step+1, j.step)
}

func (j normJob) run(w *workspace, tile int) {
	start := tile * j.step
	n, dst := min(j.step, j.elements-start), j.dst.shifted(start)
	to, from := j.engine.stage(&w.scores, dst, j.src.shifted(start), 1, n)
	j.transform(to.data, from.data, start, n)
	j.engine.unstage(dst, to, 1, n)
}

func (j *normJob) transform(dst, src unsafe.Pointer, start, n int) {
	if j.kernel != nil {
		j.kernel(dst, src, n/j.length, j.length, j.length, j.length, j.weight, j.bias, j.eps)
		src = dst
	}
	if j.channels.vectors.data != nil {
		j.channels.apply(&j.engine.kernels, dst, src, start, n)
	}
}

// stage returns dst and src as a kernel takes them, with buffer in place of
// either that is strided or 16-bit.
func (e *engine) stage(buffer *area, dst, src block, rows, cols int) (to, from block) {
	dtype := src.dtype.Compute()
	if !dst.isPlain(dtype, cols) {
		dst = buffer.matrix(dtype, rows, cols)
	}
	return dst, e.plain(buffer, src, dtype, rows, cols)
}

// unstage completes dst, for which a kernel has written to.
func (e *engine) unstage(dst, to block, rows, cols int) {
	if to.data != dst.data {
		e.copyBlock(dst, to, rows, cols)
	}
}

// laidOutAsResult returns x in the layout of the call's output, which has its
// shape and dtype: x itself if it has that layout, or else a copy in the output.
func (e *engine) laidOutAsResult(c *api.Call, x *api.View) (unsafe.Pointer, error) {
	if out := &c.Out[0]; !sameStrides(x, &out.Layout) {
		return out.Pointer(), e.convert(c, out, x)
	}
	return x.Pointer(), nil
}

// laidOutAs returns v, or a copy if it does not have the given dense layout.
func (p *passes) laidOutAs(layout *api.Layout, v *api.View) *api.View {
	if sameStrides(v, layout) {
		return v
	}
	copied := p.temporary(*layout)
	p.convert(copied, v)
	return copied
}

func sameStrides(v *api.View, layout *api.Layout) bool {
	for axis, size := range v.Shape {
		if size > 1 && v.Strides[axis] != layout.Strides[axis] {
			return false
		}
	}
	return true
}

// float stores value at the start of the area, as an f32 or f64.
func (a *area) float(dtype api.DType, value float64) unsafe.Pointer {
	b := a.matrix(dtype, 1, 1)
	b.setFloat(0, value)
	return b.data
}

// float reads the f32 or f64 at the given distance from the first.
func (b block) float(offset int) float64 {
	if b.dtype == api.F64 {
		return *wordAt[float64](b.data, offset)
	}
	return float64(*wordAt[float32](b.data, offset))
}

func (b block) setFloat(offset int, value float64) {
	if b.dtype == api.F64 {
		*wordAt[float64](b.data, offset) = value
	} else {
		*wordAt[float32](b.data, offset) = float32(value)
	}
}

// fillFloats sets the first n elements of b, which are contiguous, to value.
func (e *engine) fillFloats(b block, n int, value float64) {
	b.setFloat(0, value)
	if n > 1 {
		e.kernels.Cast[b.dtype][b.dtype](b.element(1), b.data, nil, nil, n-1, api.RepeatA)
	}
}

// floatScalar returns value as an f32 or f64 of rank 0.
func floatScalar(dtype api.DType, value float64) *api.View {
	var memory area
	memory.float(dtype, value)
	return &api.View{DType: dtype, Data: memory}
}
