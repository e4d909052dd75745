package engine

import (
	"cmp"
	"math/bits"
	"unsafe"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/bufpool"
)

// The operands of a reduction's nest.
const (
	reducedTo = iota
	reducedFrom
)

func init() {
	for _, op := range []api.Op{api.Sum, api.Prod, api.Mean, api.Amax, api.Amin, api.Any, api.All} {
		drivers[op] = (*engine).reduction
	}
}

func (e *engine) reduction(c *api.Call) error {
	r := e.reducerFor(c, c.Op, c.DType())
	if rows, found := r.findShortRows(rowRun); found {
		return r.reduceShort(rows)
	}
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

// reduce sets dst to the Sum, Prod, Mean, Amax, Amin, Any or All of src over the
// axes where dst, which has the same rank, has size 1.
func (e *engine) reduce(c *api.Call, op api.Op, dst, src *api.View) error {
	if dst.Len() == 0 {
		return nil
	}
	r := e.reducerFor(c, op, src.DType)
	terms, copies := countTerms(dst, src)
	if terms == 0 {
		return r.fillEmpty(op, dst)
	}
	if op != api.Mean && (copies == 1 || r.isExtreme()) {
		return r.fold(dst, src)
	}

	totals := *dst
	if dst.DType != r.dtype || op == api.Prod {
		buffer := bufpool.Get(dst.Len() * r.dtype.Size())
		defer buffer.Release()
		totals = api.View{DType: r.dtype, Layout: api.RowMajor(dst.Shape...), Data: buffer.Bytes}
	}
	if err := r.fold(&totals, src); err != nil {
		return err
	}
	switch op {
	case api.Sum:
		return r.scale(api.Mul, dst, &totals, copies)
	case api.Prod:
		return r.raise(dst, &totals, copies)
	}
	if copies > 1 && !api.Floats.Has(r.dtype) {
		// The sum must wrap as it would if the copies lay in memory.
		return cmp.Or(r.scale(api.Mul, &totals, &totals, copies), r.scale(api.Div, dst, &totals, terms))
	}
	return r.scale(api.Div, dst, &totals, terms/copies)
}

// countTerms returns how many elements make each result, and how many times
// expanded axes repeat each of them.
func countTerms(dst, src *api.View) (terms, copies int) {
	terms, copies = 1, 1
	for axis, size := range src.Shape {
		if dst.Shape[axis] == 1 {
			terms *= size
			if src.Strides[axis] == 0 {
				copies *= size
			}
		}
	}
	return terms, copies
}

// reducer is one reduction or scan, with the kernels' operation and the dtype that it accumulates in.
type reducer struct {
	engine *engine
	call   *api.Call
	op     api.Op
	dtype  api.DType
	// second is the distance in elements from a pair kernel's first result to its
	// second. It is 0 for other kernels.
	second int
}

func (e *engine) reducerFor(c *api.Call, op api.Op, input api.DType) reducer {
	r := reducer{engine: e, call: c, op: op, dtype: input.Compute()}
	switch op {
	case api.Sum, api.Mean, api.CumSum:
		r.op, r.dtype = api.Sum, api.SumDType(r.dtype)
	case api.Prod, api.CumProd:
		r.op, r.dtype = api.Prod, api.SumDType(r.dtype)
	case api.CumMax:
		r.op = api.Amax
	case api.CumMin:
		r.op = api.Amin
	case api.Any:
		r.op, r.dtype = api.Amax, api.Bool
	case api.All:
		r.op, r.dtype = api.Amin, api.Bool
	}
	return r
}

func (r *reducer) isExtreme() bool { return r.op == api.Amax || r.op == api.Amin }

// fillEmpty writes the reduction of nothing: 0, 1, or for a mean 0/0.
func (r *reducer) fillEmpty(op api.Op, dst *api.View) error {
	neutral := api.ViewOf([]int64{0})
	switch op {
	case api.Mean:
		return r.scale(api.Div, dst, &neutral, 0)
	case api.Prod, api.All:
		neutral = api.ViewOf([]int64{1})
	}
	return r.engine.convert(r.call, dst, &neutral)
}

// scale multiplies or divides sums by a count.
func (r *reducer) scale(op api.Op, dst, sums *api.View, count int) error {
	return r.withNumber(r.engine.kernels.Map[op][r.dtype], float64(count), dst, sums)
}

// withNumber sets dst to kernel of the inputs and, last, a number.
func (r *reducer) withNumber(kernel api.MapKernel, number float64, dst *api.View, in ...*api.View) error {
	buffer := bufpool.Get(2 * 8)
	defer buffer.Release()
	given := wordAt[float64](bufferStart(buffer), 1)
	*given = number
	r.engine.kernels.Cast[api.F64][r.dtype](bufferStart(buffer), unsafe.Pointer(given), nil, nil, 1, 0)
	var operands [maxOperands - 1]*api.View
	operands[copy(operands[:], in)] = &api.View{DType: r.dtype, Data: buffer.Bytes}
	m := uniformMapping(kernel, r.dtype, lightGrain)
	return r.engine.mapViews(r.call, &m, dst, operands[:len(in)+1]...)
}

// raise sets dst to a power of base, by squaring.
func (r *reducer) raise(dst, base *api.View, exponent int) error {
	buffer := bufpool.Get(len(base.Data))
	defer buffer.Release()
	power := api.View{DType: r.dtype, Layout: base.Layout, Data: buffer.Bytes}
	multiply := r.engine.kernels.Map[api.Mul][r.dtype]
	err := r.engine.convert(r.call, &power, base)
	for bit := bits.Len(uint(exponent)) - 2; bit >= 0 && err == nil; bit-- {
		if err = r.engine.apply(r.call, multiply, &power, &power, &power); err == nil && exponent>>bit&1 == 1 {
			err = r.engine.apply(r.call, multiply, &power, &power, base)
		}
	}
	return cmp.Or(err, r.engine.convert(r.call, dst, &power))
}

// fold reduces src into dst, taking one element of each expanded axis.
func (r *reducer) fold(dst, src *api.View) error {
	var n nest
	n.setReduction(dst, src)
	return r.foldNest(&n)
}

func (n *nest) setReduction(dst, src *api.View) {
	n.setShape(src.Shape)
	n.bind(reducedTo, dst)
	n.bind(reducedFrom, src)
	n.followDistinct()
}

// followDistinct follows the source, through one element of each expanded axis that is reduced.
func (n *nest) followDistinct() {
	for i := range n.rank {
		if a := &n.axes[i]; a.stride[reducedTo] == 0 && a.stride[reducedFrom] == 0 {
			a.size = 1
		}
	}
	n.follow(reducedFrom)
}
