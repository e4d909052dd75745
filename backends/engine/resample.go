package engine

import (
	"cmp"
	"slices"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/bufpool"
)

func init() {
	drivers[api.Interpolate], drivers[api.InterpolateBackward] = (*engine).interpolate, (*engine).interpolate
}

// maxResampleRank is a batch, channels and three spatial axes.
const maxResampleRank = 5

// resampling takes the call's first input to the shape of its result, in passes
// over one or two axes. Backward differs only in that its tables are transposed.
type resampling struct {
	passes
	// order lists the axes from the outermost in memory, and shape is that of the last pass's result.
	order, shape []int
}

func (e *engine) interpolate(c *api.Call) error {
	var order, shape [maxResampleRank]int
	src, out := &c.In[0], &c.Out[0]
	r := resampling{passes{engine: e, call: c}, c.In[len(c.In)-1].Order(order[:0]), append(shape[:0], src.Shape...)}
	if slices.Equal(src.Shape, out.Shape) {
		return e.convert(c, out, src)
	}
	if !r.isDense(src) {
		dense := r.intermediate()
		r.convert(dense, src)
		src = dense
	}
	for r.err == nil && !slices.Equal(r.shape, out.Shape) {
		pass, dst := r.nextPass(), out
		if !slices.Equal(r.shape, out.Shape) || !r.isDense(out) {
			dst = r.intermediate()
		}
		if r.err == nil {
			r.err = pass.run(c, dst, src)
		}
		src = dst
	}
	return r.finish(src)
}

// isDense reports whether v has no gaps, and its axes in r's order.
func (r *resampling) isDense(v *api.View) bool {
	step := 1
	for _, axis := range slices.Backward(r.order) {
		if v.Shape[axis] > 1 && v.Strides[axis] != step {
			return false
		}
		step *= v.Shape[axis]
	}
	return true
}

func (r *resampling) intermediate() *api.View {
	layout := api.Layout{Shape: slices.Clone(r.shape)}
	layout.SetDense(r.order)
	return r.checkedTemporary(layout)
}

// nextPass plans the innermost axis that is left, with the one outside it if
// they can share tiles, and moves shape on.
func (r *resampling) nextPass() resamplePass {
	target := r.call.Out[0].Shape
	changes := func(axis int) bool { return r.shape[axis] != target[axis] }
	at, inner := len(r.order)-1, 1
	for ; !changes(r.order[at]); at-- {
		inner *= r.shape[r.order[at]]
	}
	p := resamplePass{engine: r.engine, dtype: r.call.DType().Compute(), channels: inner, copies: 1}
	switch {
	case inner > resampleRowElements:
		p.down, p.across, p.channels = r.resize(r.order[at], 0), unchangedAxis(inner), 1
	case at > 0 && changes(r.order[at-1]) && r.shape[r.order[at-1]]/maxSharedShrink <= target[r.order[at-1]]:
		p.down, p.across = r.resize(r.order[at-1], 0), r.resize(r.order[at], inner)
		if r.err == nil && p.writesCopies() {
			p.copies = p.down.to / p.down.from
			p.down = unchangedAxis(r.rowsOutside(at) / p.copies)
		}
	default:
		p.down, p.across = unchangedAxis(r.rowsOutside(at)), r.resize(r.order[at], inner)
	}
	return p
}

// rowsOutside multiplies the sizes of the axes before the given place in order.
func (r *resampling) rowsOutside(at int) int {
	rows := 1
	for _, axis := range r.order[:at] {
		rows *= r.shape[axis]
	}
	return rows
}

// resize gives an axis its final size. channels is as in tableKey.
func (r *resampling) resize(axis, channels int) resampledAxis {
	c := r.call
	a := resampledAxis{from: r.shape[axis], to: c.Out[0].Shape[axis]}
	r.shape[axis] = a.to
	key := tableKey{
		axisFilter: axisFilter{c.Attrs.Text(api.AttrMode), a.from, a.to, c.Attrs.Bool(api.AttrAlignCorners), c.Attrs.Bool(api.AttrAntialias)},
		dtype:      c.DType().Compute(), transposed: c.Op == api.InterpolateBackward,
	}
	if key.transposed {
		key.from, key.to = a.to, a.from
	}
	if blender := &r.engine.kernels.BlendLanes[key.dtype]; channels > 0 && channels < blender.Lanes {
		key.channels, key.lanes, key.granule = channels, blender.Lanes, blender.Granule
	}
	if r.err == nil {
		a.table, r.err = axisTableFor(c, key)
	}
	return a
}

// checkedTemporary is temporary for a layout that may be larger than any operand's storage.
func (p *passes) checkedTemporary(layout api.Layout) *api.View {
	count, err := api.CountElements(layout.Shape)
	if err == nil {
		err = bufpool.CheckSize(count * p.call.DType().Compute().Size())
	}
	if p.err = cmp.Or(p.err, err); p.err != nil {
		return nil
	}
	return p.temporary(layout)
}
