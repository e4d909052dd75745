package engine

import (
	"math"
	"slices"

	"github.com/kiln/kiln/api"
)

func init() {
	for _, op := range []api.Op{api.MaxPool, api.AvgPool, api.AdaptiveAvgPool} {
		drivers[op] = (*engine).pooling
	}
}

func (e *engine) pooling(c *api.Call) error {
	p := passes{engine: e, call: c}
	x, y := &c.In[0], &c.Out[0]
	switch {
	case len(c.Out) > 1:
		p.pool(y, &c.Out[1], x)
	case hasLongWindows(c, x, y):
		return p.finish(p.reduceWindows(y, x))
	default:
		p.pool(y, nil, x)
	}
	return p.finish(y)
}

// hasLongWindows reports whether each window is work enough for a reduction of its own.
func hasLongWindows(c *api.Call, x, y *api.View) bool {
	global := true
	for axis := firstSpatial; axis < x.Rank(); axis++ {
		w := poolWindowsOf(c, x, y, axis)
		if w.longest() > maxWindowLength {
			return true
		}
		global = global && w.Out == 1
	}
	return global
}

// pool folds the windows of x into y, and sets indices unless that is nil. Both are dense and laid out alike.
func (p *passes) pool(y, indices, x *api.View) {
	var room [api.MaxRank]int
	order := sharedOrder(room[:0], y, x)
	x = p.denseIn(order, x)
	if p.err != nil {
		return
	}
	c := p.call
	plan := p.newPooler(y, x)
	defer plan.release()
	plan.mean = c.Op != api.MaxPool && indices == nil
	if indices != nil {
		plan.dst.indices = block{indices.Pointer(), indices.DType, 0, 1}
		if productOf(x.Shape[firstSpatial:]) > math.MaxInt32 {
			plan.dtype = api.F64 // whose indices have 64 bits
		}
	}
	inner := x.Len()
	for i, axis := range order {
		inner /= x.Shape[axis]
		w := poolWindowsOf(c, x, y, axis)
		counted := indices != nil && axis >= firstSpatial && w.In > 1
		if !w.copies() || counted || plan.depth == 0 && i == len(order)-1 {
			indexStep := 0
			if counted {
				indexStep = productOf(x.Shape[axis+1:])
			}
			plan.addForward(w, inner, indexStep)
		}
	}
	p.err = plan.launch(c, x.Len())
}

func (p *passes) newPooler(dst, src *api.View) *pooler {
	plan := poolers.Get().(*pooler)
	plan.engine, plan.dtype = p.engine, src.DType.Compute()
	plan.dst.values, plan.src.values = block{dst.Pointer(), dst.DType, 0, 1}, block{src.Pointer(), src.DType, 0, 1}
	return plan
}

func productOf(sizes []int) int { return (&api.Layout{Shape: sizes}).Len() }

// sharedOrder appends a memory order of the dense result y: x's own if that is one.
func sharedOrder(room []int, y, x *api.View) []int {
	if order := x.Order(room); isDenseIn(order, y) {
		return order
	}
	return y.Order(room)
}

func isDenseIn(order []int, v *api.View) bool {
	step := 1
	for _, axis := range slices.Backward(order) {
		if v.Shape[axis] > 1 && v.Strides[axis] != step {
			return false
		}
		step *= v.Shape[axis]
	}
	return true
}

// denseIn returns v, or a copy that is dense in the given order.
func (p *passes) denseIn(order []int, v *api.View) *api.View {
	if isDenseIn(order, v) {
		return v
	}
	dense := p.temporary(denseLayout(v.Shape, order))
	p.convert(dense, v)
	return dense
}

func denseLayout(shape, order []int) api.Layout {
	layout := api.Layout{Shape: shape}
	layout.SetDense(order)
	return layout
}

// reduceWindows pools with one reduction for each window, and returns y or a wider stand-in.
func (p *passes) reduceWindows(y, x *api.View) *api.View {
	c, rank := p.call, x.Rank()
	op := api.Mean
	if c.Op == api.MaxPool {
		op = api.Amax
	}
	rescales := c.Op == api.AvgPool && c.Attrs.Bool(api.AttrCountIncludePad) && slices.Max(c.Attrs.Ints(api.AttrPadding)) > 0
	if rescales && api.Halves.Has(y.DType) {
		y = p.temporary(y.Layout)
	}
	w := newWorkspace()
	defer w.release()
	const most = firstSpatial + api.MaxSpatial
	dst, src := *y, *x
	dst.Shape, src.Shape, src.Strides = w.shape[:rank], w.shape[most:][:rank], w.strides[:rank]
	copy(dst.Shape, y.Shape)
	copy(src.Shape, x.Shape)
	copy(src.Strides, x.Strides)
	for position := range productOf(y.Shape[firstSpatial:]) {
		dst.Offset, src.Offset = y.Offset, x.Offset
		share := 1.0
		for axis := firstSpatial; axis < rank; axis++ {
			windows := poolWindowsOf(c, x, y, axis)
			o := position % windows.Out
			position /= windows.Out
			first, count, divisor := windows.window(o)
			dst.Shape[axis], dst.Offset = 1, dst.Offset+o*y.Strides[axis]
			src.Shape[axis], src.Offset = count, src.Offset+first*x.Strides[axis]
			src.Strides[axis] = x.Strides[axis] * windows.Dilation
			share *= float64(count) / float64(divisor)
		}
		p.reduce(op, &dst, &src)
		if rescales && share != 1 {
			p.apply(api.Mul, &dst, &dst, floatScalar(dst.DType, share))
		}
		if p.err == nil {
			p.err = c.Err()
		}
		if p.err != nil {
			break
		}
	}
	return y
}
