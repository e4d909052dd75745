package engine

import (
	"cmp"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/bufpool"
)

// A variance is summed around a centre: the mean of the first eighth of the
// terms. Their own deviations bound how far that can be from the true mean, so
// at most three bits cancel, and memory is read little more than once.
const sampleShare = 8

func init() { drivers[api.Var] = (*engine).variance }

func (e *engine) variance(c *api.Call) error {
	w, wSums, wSample := newWorkspace(), newWorkspace(), newWorkspace()
	defer w.release()
	defer wSums.release()
	defer wSample.release()
	x, dst := &c.In[0], withReducedAxes(c, w)
	r := e.reducerFor(c, api.Var, x.DType)
	terms, copies := countTerms(&dst, x)
	if terms == 0 {
		return r.fillEmpty(api.Mean, &dst)
	}

	// The centres, the sums of deviations and those of their squares follow each other.
	var order [api.MaxRank]int
	layout, results := wSums.unitLayout(dst.Rank(), 0), dst.Len()
	copy(layout.Shape, dst.Shape)
	layout.SetDense(dst.Order(order[:0]))
	buffer := bufpool.Get(3 * results * r.dtype.Size())
	defer buffer.Release()
	centres := api.View{DType: r.dtype, Layout: layout, Data: buffer.Bytes}
	sums, squares := centres, centres
	sums.Offset, squares.Offset = results, 2*results

	// The sample is itself centred on the first term, so equal terms give exactly 0.
	first := *x
	first.Shape = dst.Shape
	err := e.convert(c, &centres, &first)
	if terms/copies > sampleShare {
		sample := sampleOf(x, &dst, wSample)
		sampled, _ := countTerms(&dst, &sample)
		err = cmp.Or(err,
			r.deviations(&sums, &centres, &sample),
			r.scale(api.Div, &sums, &sums, sampled/copies),
			e.apply(c, e.kernels.Map[api.Add][r.dtype], &centres, &centres, &sums))
	}
	freedom := max(float64(terms)-c.Attrs.Float(api.AttrCorrection), 0) / float64(copies)
	return cmp.Or(err,
		r.deviations(&sums, &centres, x),
		r.withNumber(e.kernels.Spread[r.dtype], float64(terms/copies), &squares, &sums, &squares),
		r.withNumber(e.kernels.Map[api.Div][r.dtype], freedom, &dst, &squares))
}

// sampleOf narrows the outermost reduced axis of x. The layout lies in w.
func sampleOf(x, dst *api.View, w *workspace) api.View {
	sample, outermost, distance := *x, 0, 0
	sample.Shape = append(w.shape[:0], x.Shape...)
	for axis, stride := range x.Strides {
		if x.Shape[axis] > dst.Shape[axis] && magnitude(stride) > distance {
			outermost, distance = axis, magnitude(stride)
		}
	}
	sample.Shape[outermost] = (x.Shape[outermost]-1)/sampleShare + 1
	return sample
}

// deviations adds up the distances of src from centres into sums, and their
// squares into the elements that follow those.
func (r *reducer) deviations(sums, centres, src *api.View) error {
	var n nest
	n.setReduction(sums, src)
	axis, reduced := nextReducedAxis(&n)
	if reduced == 0 {
		axis = n.rank
		n.add(loopAxis{size: 1})
	}
	p := planPass(&n, axis, rowRun, columnRun)
	pairs := *r
	if reduced <= 1 && n.axes[axis].size <= p.run {
		pairs.second = sums.Len()
		return cmp.Or(r.engine.convert(r.call, sums, centres), pairs.foldAxis(&n))
	}
	buffer := p.prepare(&n, r.dtype, 2)
	defer buffer.Release()
	pairs.second = n.elements()

	// Each partial sum starts as the centre of its result.
	seed := n
	seed.skip(reducedTo, centres.Offset-sums.Offset)
	seed.reverse()
	if err := cmp.Or(r.engine.convertNest(r.call, &seed), pairs.foldRuns(&p)); err != nil {
		return err
	}
	n.add(loopAxis{2, [maxOperands]int{sums.Len(), pairs.second}})
	n.merge()
	adder := r.engine.reducerFor(r.call, api.Sum, r.dtype)
	return adder.foldNest(&n)
}

// reverse exchanges the result and the source of a reduction's nest.
func (n *nest) reverse() {
	n.data[reducedTo], n.data[reducedFrom] = n.data[reducedFrom], n.data[reducedTo]
	n.dtype[reducedTo], n.dtype[reducedFrom] = n.dtype[reducedFrom], n.dtype[reducedTo]
	for i := range n.rank {
		stride := &n.axes[i].stride
		stride[reducedTo], stride[reducedFrom] = stride[reducedFrom], stride[reducedTo]
	}
}
