package engine

import (
	"unsafe"

	"github.com/kiln/kiln/api"
)

// shortRows is a reduction along the rows of a small contiguous matrix. One kernel
// call does it, in less time than a tree takes to plan, and with the tree's bits.
type shortRows struct {
	src        unsafe.Pointer
	rows, cols int
}

// findShortRows reports whether a call is such a reduction, in its input's own dtype.
func (r *reducer) findShortRows(longest int) (s shortRows, found bool) {
	x := &r.call.In[0]
	n := runLength(x)
	if n == 0 || n >= foldGrain || x.DType != r.dtype {
		return s, false
	}
	s = shortRows{x.Pointer(), r.call.Out[0].Len(), 1}
	for axis := x.Rank() - 1; axis >= 0 && r.call.Reduces(axis); axis-- {
		s.cols *= x.Shape[axis]
	}
	return s, s.rows*s.cols == n && s.cols >= shortAxis && s.cols <= longest
}

func (r *reducer) reduceShort(s shortRows) error {
	dst := &r.call.Out[0]
	r.engine.kernels.ReduceRows[r.op][r.dtype](dst.Pointer(), s.src, s.rows, s.cols, 1, s.cols)
	if r.call.Op == api.Mean {
		return r.scale(api.Div, dst, dst, s.cols)
	}
	return nil
}

func (r *reducer) searchShort(w *workspace, s shortRows) {
	kernels, pairs := &r.engine.kernels, w.sums.matrix(r.dtype, 2, s.rows)
	positions := pairs.from(1, 0).data
	kernels.PairRows[r.op][r.dtype](pairs.data, s.src, s.rows, s.cols, 1, s.cols, positions)
	kernels.Cast[positionDTypes[r.dtype.Size()]][api.I64](r.call.Out[0].Pointer(), positions, nil, nil, s.rows, 0)
}
