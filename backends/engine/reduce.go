package engine

import (
	"unsafe"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/bufpool"
)

// A reduction is a tree. Each pass folds runs of one axis into partial results,
// and the last writes the result. Where the runs start depends on the layout
// alone, so the bits do not depend on the threads.
const (
	// rowRun is the longest run along memory. A kernel spreads it over the lanes
	// of several vectors, so that no one sum gets many terms.
	rowRun = 2048
	// columnRun is the longest run across memory, whose terms are added in turn.
	columnRun = 64
	// foldedWidth is how wide a narrow matrix is made before its columns are folded.
	foldedWidth = 256
)

// The operands of a reduction's nest.
const (
	reducedTo = iota
	reducedFrom
)

func init() {
	drivers[api.Sum] = (*engine).reduction
	drivers[api.Amax] = (*engine).reduction
	drivers[api.Mean] = (*engine).reduction
}

func (e *engine) reduction(c *api.Call) error {
	w := newWorkspace()
	defer w.release()
	dst := withReducedAxes(c, w)
	return e.reduce(c, c.Op, &dst, &c.In[0])
}

// withReducedAxes returns a reduction's result as keepdim would shape it. Its
// layout may lie in w.
func withReducedAxes(c *api.Call, w *workspace) api.View {
	out, rank := &c.Out[0], c.In[0].Rank()
	if out.Rank() == rank {
		return *out
	}
	layout, kept := w.unitLayout(rank, out.Offset), 0
	for axis := range rank {
		if !c.Reduces(axis) {
			layout.Shape[axis], layout.Strides[axis] = out.Shape[kept], out.Strides[kept]
			kept++
		}
	}
	return api.View{DType: out.DType, Layout: layout, Data: out.Data}
}

// reduce sets dst to the Sum, Mean or Amax of src over the axes where dst,
// which has the same rank, has size 1.
func (e *engine) reduce(c *api.Call, op api.Op, dst, src *api.View) error {
	if dst.Len() == 0 {
		return nil
	}
	r := reducer{engine: e, call: c, op: op, dtype: src.DType.Compute()}
	if op == api.Sum || op == api.Mean {
		r.op, r.dtype = api.Sum, api.SumDType(r.dtype)
	}
	terms, copies := 1, 1
	for axis, size := range src.Shape {
		if dst.Shape[axis] == 1 {
			terms *= size
			if src.Strides[axis] == 0 && r.op == api.Sum {
				copies *= size
			}
		}
	}
	if terms == 0 {
		return r.fillEmpty(op, dst)
	}
	if op != api.Mean && copies == 1 {
		return r.fold(dst, src)
	}

	sums := *dst
	if dst.DType != r.dtype {
		buffer := bufpool.Get(dst.Len() * r.dtype.Size())
		defer buffer.Release()
		sums = api.View{DType: r.dtype, Layout: api.RowMajor(dst.Shape...), Data: buffer.Bytes}
	}
	if err := r.fold(&sums, src); err != nil {
		return err
	}
	if op == api.Sum {
		return r.scale(api.Mul, dst, &sums, copies)
	}
	return r.scale(api.Div, dst, &sums, terms/copies)
}

// reducer is one reduction, with the dtype that it accumulates in.
type reducer struct {
	engine *engine
	call   *api.Call
	op     api.Op
	dtype  api.DType
}

// fillEmpty writes the sum of nothing, 0, or its mean, 0/0.
func (r *reducer) fillEmpty(op api.Op, dst *api.View) error {
	zero := api.ViewOf([]int64{0})
	if op == api.Mean {
		return r.scale(api.Div, dst, &zero, 0)
	}
	return r.engine.convert(r.call, dst, &zero)
}

// scale multiplies or divides sums by a count.
func (r *reducer) scale(op api.Op, dst, sums *api.View, count int) error {
	buffer := bufpool.Get(2 * 8)
	defer buffer.Release()
	given := wordAt[int64](bufferStart(buffer), 1)
	*given = int64(count)
	r.engine.kernels.Cast[api.I64][r.dtype](bufferStart(buffer), unsafe.Pointer(given), nil, nil, 1, 0)
	m := uniformMapping(r.engine.kernels.Map[op][r.dtype], r.dtype, lightGrain)
	return r.engine.mapViews(r.call, &m, dst, sums, &api.View{DType: r.dtype, Data: buffer.Bytes})
}

// fold reduces src into dst, taking one element of each expanded axis.
func (r *reducer) fold(dst, src *api.View) error {
	var n nest
	n.setShape(src.Shape)
	n.bind(reducedTo, dst)
	n.bind(reducedFrom, src)
	for i := range n.rank {
		if a := &n.axes[i]; a.stride[reducedTo] == 0 && a.stride[reducedFrom] == 0 {
			a.size = 1
		}
	}
	n.follow(reducedFrom)
	return r.foldNest(&n)
}

// foldNest reduces the axes along which the result stands still.
func (r *reducer) foldNest(n *nest) error {
	axis, reduced := nextReducedAxis(n)
	if reduced == 0 {
		return r.foldAxis(n)
	}
	size, run, lanes := n.axes[axis].size, columnRun, 1
	if axis == 0 {
		run = rowRun
	} else if width := n.axes[axis].stride[reducedFrom]; width > 0 {
		lanes = max(min(foldedWidth/width, size/run), 1)
	}
	if reduced == 1 && size <= run {
		return r.foldAxis(n)
	}

	// The partial results are dense, in the order of the source.
	pass, elements := *n, 1
	n.axes[axis].size = 0
	for done := 0; done < size; {
		s := nextStretch(size-done, run, lanes)
		n.axes[axis].size += s.blocks * s.lanes
		done += s.length()
	}
	for i := range n.rank {
		pass.axes[i].stride[reducedTo], n.axes[i].stride[reducedFrom] = elements, elements
		elements *= n.axes[i].size
	}
	buffer := bufpool.Get(elements * r.dtype.Size())
	defer buffer.Release()
	pass.data[reducedTo], pass.dtype[reducedTo] = bufferStart(buffer), r.dtype
	if err := r.foldRuns(&pass, axis, run, lanes); err != nil {
		return err
	}
	n.data[reducedFrom], n.dtype[reducedFrom] = bufferStart(buffer), r.dtype
	n.merge()
	return r.foldNest(n)
}

// nextReducedAxis counts the reduced axes and picks the one to fold first: the
// innermost axis if it fills a few vectors, or else the longest.
func nextReducedAxis(n *nest) (axis, count int) {
	for i := range n.rank {
		if n.axes[i].stride[reducedTo] != 0 {
			continue
		}
		if count == 0 || n.axes[i].size > n.axes[axis].size && (axis > 0 || n.axes[0].size < shortRow) {
			axis = i
		}
		count++
	}
	return axis, count
}

// stretch is a part of an axis seen as [blocks, run, lanes], to be folded along
// run. Lanes widen a narrow matrix: [N, 3] is summed as [N/85, 255].
type stretch struct{ blocks, run, lanes int }

func (s stretch) length() int { return s.blocks * s.run * s.lanes }

// nextStretch takes as much as it can of the rest of an axis.
func nextStretch(rest, run, lanes int) stretch {
	if rest < 2*lanes {
		lanes = 1
	}
	run = min(run, rest/lanes)
	return stretch{rest / (run * lanes), run, lanes}
}

// foldRuns does one pass along an axis, writing a partial result for each run.
func (r *reducer) foldRuns(n *nest, axis, run, lanes int) error {
	size := n.axes[axis].size
	to, from := n.axes[axis].stride[reducedTo], n.axes[axis].stride[reducedFrom]
	for done, written := 0, 0; done < size; {
		s, part := nextStretch(size-done, run, lanes), *n
		part.skip(reducedTo, written*to)
		part.skip(reducedFrom, done*from)
		part.axes[axis].size = s.lanes
		part.add(loopAxis{s.run, [maxOperands]int{0, s.lanes * from}})
		part.add(loopAxis{s.blocks, [maxOperands]int{s.lanes * to, s.run * s.lanes * from}})
		part.follow(reducedFrom)
		if err := r.foldAxis(&part); err != nil {
			return err
		}
		done, written = done+s.length(), written+s.blocks*s.lanes
	}
	return nil
}
