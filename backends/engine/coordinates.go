package engine

import (
	"unsafe"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/bufpool"
)

// gather_nd and scatter_nd turn each point's coordinates into one index, and go
// on as if the indexed axes were a single one.
func init() {
	drivers[api.GatherND] = (*engine).gatherND
	drivers[api.ScatterND] = (*engine).scatterND
}

// gatherND indexes the stretch of x's storage that the indexed axes span, so x is never copied.
func (e *engine) gatherND(c *api.Call) error {
	x, index, out := &c.In[0], &c.In[1], &c.Out[0]
	batch := index.Rank() - 1
	depth := index.Shape[batch]
	indexed := api.Layout{Shape: x.Shape[:depth], Strides: x.Strides[:depth]}
	low, high := indexed.Span()
	points, err := e.flattenCoordinates(c, indexed.Strides, -low)
	if err != nil {
		return err
	}
	defer points.Release()

	var g gatherer
	g.engine, g.indexedAxis = e, indexedAxis{call: c, size: high - low, stride: 1}
	g.setShape(out.Shape)
	g.bind(gatheredTo, out)
	g.bind(gatheredFrom, &api.View{DType: x.DType, Data: x.Data,
		Layout: api.Layout{Shape: x.Shape[depth:], Strides: x.Strides[depth:], Offset: x.Offset + low}})
	g.data[gatheredAt], g.dtype[gatheredAt] = bufferStart(points), api.I64
	for axis, step := g.rank-batch, 1; axis < g.rank; axis++ {
		g.axes[axis].stride[gatheredAt] = step
		step *= g.axes[axis].size
	}
	return g.start()
}

func (e *engine) scatterND(c *api.Call) error {
	x, index, src, out := &c.In[0], &c.In[1], &c.In[2], &c.Out[0]
	if index.Len() == 0 {
		return e.convert(c, out, x)
	}
	w := newWorkspace()
	defer w.release()
	depth := index.Shape[index.Rank()-1]
	indexed := api.Layout{Shape: x.Shape[:depth], Strides: w.strides[:0]}
	indexed.SetRowMajor()
	points, err := e.flattenCoordinates(c, indexed.Strides, 0)
	if err != nil {
		return err
	}
	defer points.Release()

	// The three become matrices, through copies where their layouts need that.
	var matrices [3]api.View
	count, cols := index.Len()/depth, x.Len()/indexed.Len()
	for i, v := range [...]*api.View{out, x, src} {
		if !v.IsContiguous() {
			if err := checkScratch(v.DType, 1, v.Len()); err != nil {
				return err
			}
			buffer := bufpool.Get(v.Len() * v.DType.Size())
			defer buffer.Release()
			dense := api.View{DType: v.DType, Layout: api.RowMajor(v.Shape...), Data: buffer.Bytes}
			if i > 0 {
				if err := e.convert(c, &dense, v); err != nil {
					return err
				}
			}
			v = &api.View{DType: v.DType, Layout: dense.Layout, Data: dense.Data}
		}
		shape, strides := append(w.shape[2*i:2*i], v.Len()/cols, cols), append(w.strides[:0], cols, 1)
		matrices[i] = api.View{DType: v.DType, Layout: api.Layout{Shape: shape, Strides: strides, Offset: v.Offset}, Data: v.Data}
	}
	vector := api.View{DType: api.I64, Data: points.Bytes, Layout: api.Layout{Shape: append(w.shape[6:6], count), Strides: w.strides[1:2]}}
	if err := e.assignSlices(c, 0, &matrices[0], &matrices[1], &vector, &matrices[2]); err != nil || out.IsContiguous() {
		return err
	}
	return e.convert(c, out, &api.View{DType: out.DType, Layout: api.RowMajor(out.Shape...), Data: matrices[0].Data})
}

// flattenCoordinates checks the call's index, which must not be empty, and returns an i64 for
// each point: origin, plus its coordinates times strides.
func (e *engine) flattenCoordinates(c *api.Call, strides []int, origin int) (*bufpool.Buffer, error) {
	index, depth := &c.In[1], len(strides)
	count := index.Len() / depth
	plain, perPoint := index.DType == api.I64 && index.IsContiguous(), 1
	if !plain {
		perPoint += depth
	}
	if err := checkScratch(api.I64, count, perPoint); err != nil {
		return nil, err
	}
	buffer := bufpool.Get(count * api.I64.Size())
	f := flattener{call: c, points: unsafe.Slice((*int64)(bufferStart(buffer)), count), strides: strides, origin: origin}
	if plain {
		f.coordinates = api.Elements[int64](index)
	} else {
		wide := bufpool.Get(index.Len() * api.I64.Size())
		defer wide.Release()
		w := newWorkspace()
		defer w.release()
		view := api.View{DType: api.I64, Layout: api.Layout{Shape: index.Shape, Strides: w.strides[:0]}, Data: wide.Bytes}
		view.SetRowMajor()
		if err := e.convert(c, &view, index); err != nil {
			return nil, err
		}
		f.coordinates = api.Elements[int64](&view)
	}
	if count >= 2*heavyGrain {
		shared := f
		return buffer, inRanges(c, count, heavyGrain, shared.run)
	}
	return buffer, f.run(0, count)
}

type flattener struct {
	call                *api.Call
	points, coordinates []int64
	strides             []int
	origin              int
}

func (f *flattener) run(first, last int) error {
	points, depth := f.points[first:last], len(f.strides)
	for i := range points {
		points[i] = int64(f.origin)
	}
	for axis, stride := range f.strides {
		size, coordinates := uint64(f.call.In[0].Shape[axis]), unsafe.Pointer(&f.coordinates[first*depth+axis])
		for i := range points {
			at := *wordAt[int64](coordinates, i*depth)
			if uint64(at) >= size {
				return indexError(f.call, axis, at)
			}
			points[i] += at * int64(stride)
		}
	}
	return nil
}
