package dispatch

import (
	"context"
	"slices"
	"sync"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/bufpool"
)

// scratch makes temporary operands for a call. After its first error it does nothing.
type scratch struct {
	parent  *api.Call
	buffers []*bufpool.Buffer
	err     error
}

func (s *scratch) release() {
	for _, b := range s.buffers {
		b.Release()
	}
}

// empty returns an uncleared, row-major view.
func (s *scratch) empty(dtype api.DType, shape []int) api.View {
	v := api.View{DType: dtype, Layout: api.RowMajor(shape...)}
	if s.err == nil {
		s.err = bufpool.CheckSize(v.Len() * dtype.Size())
	}
	if s.err == nil {
		b := bufpool.Get(v.Len() * dtype.Size())
		s.buffers, v.Data = append(s.buffers, b), b.Bytes
	}
	return v
}

// plain returns v's values without their prepared form.
func (s *scratch) plain(v api.View) api.View {
	restorer, ok := v.Prepared.(api.Restorer)
	if v.Prepared = nil; !ok || v.Data != nil {
		return v
	}
	restored := s.empty(v.DType, v.Shape)
	if s.err == nil {
		s.err = restorer.Restore(s.parent, &restored)
	}
	return restored
}

// copyAs returns a row-major copy of v in the given dtype.
func (s *scratch) copyAs(dtype api.DType, v api.View) api.View {
	copied := s.empty(dtype, v.Shape)
	s.copy(&copied, &v)
	return copied
}

func (s *scratch) copy(dst, src *api.View) {
	if s.err == nil {
		s.err = Copy(s.parent.Context, s.parent.Threads, dst, src)
	}
}

var copyCalls = sync.Pool{New: func() any { return new(api.Call) }}

// Copy converts src into dst on the fastest built-in backend. They have one
// shape and any strides, and no two of their elements share memory with one of
// dst's. ctx may be nil, and threads 0 for the limit of the settings.
func Copy(ctx context.Context, threads int, dst, src *api.View) error {
	if !slices.Equal(dst.Shape, src.Shape) {
		return api.Errorf(api.ErrShape, "cannot copy %v into %v", src, dst)
	}
	c := copyCalls.Get().(*api.Call)
	defer func() {
		c.Reset(0)
		copyCalls.Put(c)
	}()
	c.Op, c.Context, c.Threads, c.In = api.Cast, ctx, threads, append(c.In, *src)
	c.Attrs.SetDType(api.AttrDType, dst.DType)
	if err := c.Plan(); err != nil {
		return err
	}
	out := &c.Out[0]
	copy(out.Strides, dst.Strides)
	out.Offset, out.Data = dst.Offset, dst.Data
	return (&Dispatcher{chosen: bestBuiltin()}).Run(c)
}
