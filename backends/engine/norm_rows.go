package engine

import (
	"unsafe"

	"github.com/kiln/kiln/api"
)

const (
	// maxRowLength is the longest row that a kernel normalises in about 100 µs.
	maxRowLength = 1 << 16
	// rowTaskElements is a few microseconds of normalising.
	rowTaskElements = 1 << 13
)

// mapRows runs kernel from the call's first input to its dense output, whose
// memory is rows of the given length.
func (e *engine) mapRows(c *api.Call, length int, kernel api.BlockKernel) error {
	data, err := e.laidOutAsResult(c)
	if err != nil {
		return err
	}
	out := &c.Out[0]
	dtype := out.DType.Compute()
	dst, src := block{out.Pointer(), out.DType, length, 1}, block{data, out.DType, length, 1}
	groups := partsOfAtMost(out.Len()/length, max(rowTaskElements/length, 1))
	if groups.parts == 1 && out.DType == dtype {
		kernel(dst.data, src.data, groups.size, length, length, length)
		return nil
	}
	return inShares(c, groups.parts, 1, 1, func(w *workspace, group int) {
		row, rows := groups.part(group)
		to, from := dst.from(row, 0), e.plain(&w.scores, src.from(row, 0), dtype, rows, length)
		if to.dtype == dtype {
			kernel(to.data, from.data, rows, length, length, length)
			return
		}
		kernel(from.data, from.data, rows, length, length, length)
		e.copyBlock(to, from, rows, length)
	})
}

// laidOutAsResult returns the call's first input in the layout of its output:
// the input itself if it has that layout, or else a copy in the output.
func (e *engine) laidOutAsResult(c *api.Call) (unsafe.Pointer, error) {
	x, out := &c.In[0], &c.Out[0]
	for axis, size := range x.Shape {
		if size > 1 && x.Strides[axis] != out.Strides[axis] {
			return out.Pointer(), e.convert(c, out, x)
		}
	}
	return x.Pointer(), nil
}

// float stores value at the start of the area, as an f32 or f64.
func (a *area) float(dtype api.DType, value float64) unsafe.Pointer {
	data := a.matrix(dtype, 1, 1).data
	if dtype == api.F64 {
		*(*float64)(data) = value
	} else {
		*(*float32)(data) = float32(value)
	}
	return data
}

// floatScalar returns value as an f32 or f64 of rank 0.
func floatScalar(dtype api.DType, value float64) *api.View {
	var memory area
	memory.float(dtype, value)
	return &api.View{DType: dtype, Data: memory}
}
