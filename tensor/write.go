package tensor

import (
	"cmp"
	"fmt"
	"slices"
	"unsafe"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/dispatch"
)

// ReadOnly returns a view that refuses writes, as do all views of it.
func (t *Tensor) ReadOnly() *Tensor {
	if t.invalid() {
		return t.refuse("read_only", nil)
	}
	v := t.alias()
	v.readOnly = true
	return v
}

// CopyFrom writes src, broadcast to t's shape, into t, which is often a view.
// The two have one dtype and may overlap. It refuses a t that is read-only or
// whose elements share memory, as after Expand. If the write stops half-way, t
// and all that share its storage carry the error from then on.
func (t *Tensor) CopyFrom(src *Tensor) error {
	c := begin(0, t, src)
	defer c.end()
	if t == nil || src == nil {
		c.note(errNoTensor)
	}
	if c.err == nil {
		c.err = c.write(t, src)
	}
	if c.err != nil {
		return c.writeError(c.err)
	}
	return nil
}

func (c *call) write(to, from *Tensor) error {
	dst, src := &c.In[0], &c.In[1]
	if src.Prepared != nil {
		c.restore(src, from.store.weight)
	}
	if err := cmp.Or(c.err, c.scope.Err(), to.checkWritable()); err != nil {
		return err
	}
	if src.DType != dst.DType {
		return api.Errorf(ErrDType, "the source is %v but must be %v; convert it with Cast", src.DType, dst.DType)
	}
	strides := c.strides[:dst.Rank()]
	clear(strides)
	if !broadcastStrides(strides, dst.Shape, &src.Layout) {
		return api.Errorf(ErrShape, "shape %s does not broadcast to %s", api.FormatShape(src.Shape), api.FormatShape(dst.Shape))
	}
	if overlap(dst, src) {
		copied, err := c.scope.copyOf(src)
		if err != nil {
			return err
		}
		c.temporaries, src = append(c.temporaries, copied), copied.fresh()
		broadcastStrides(strides, dst.Shape, &src.Layout)
	}
	c.expanded = *src
	c.expanded.Shape, c.expanded.Strides = dst.Shape, strides
	ctx, threads := c.scope.limits()
	err := dispatch.Copy(ctx, threads, dst, &c.expanded)
	c.expanded = api.View{}
	if err != nil {
		err = c.writeError(fmt.Errorf("the write stopped half-way: %w", err))
		to.store.fail(err)
	}
	return err
}

func (c *call) writeError(cause error) error {
	return locate(fmt.Sprintf("copy_from(%v, %v)", &c.In[0], &c.In[1]), cause)
}

// checkWritable accepts a layout in which each axis steps over all finer ones.
func (t *Tensor) checkWritable() error {
	if t.readOnly {
		return api.Errorf(ErrReadOnly, "the destination is read-only")
	}
	l := t.layout()
	var order [MaxRank]int
	extent := 1
	for _, axis := range slices.Backward(l.Order(order[:0])) {
		pitch := max(l.Strides[axis], -l.Strides[axis])
		if l.Shape[axis] > 1 && pitch < extent && l.Len() > 0 {
			return api.Errorf(ErrReadOnly, "the destination is expanded or overlaps itself along axis %d", axis)
		}
		extent += pitch * (l.Shape[axis] - 1)
	}
	return nil
}

// overlap compares addresses, since two storages may wrap one slice.
func overlap(a, b *api.View) bool {
	addresses := func(v *api.View) (start, end uintptr) {
		low, high := v.Span()
		base := uintptr(unsafe.Pointer(unsafe.SliceData(v.Data)))
		if v.Quant != nil {
			return base, base + uintptr(len(v.Data))
		}
		return base + uintptr(low*v.DType.Size()), base + uintptr(high*v.DType.Size())
	}
	aStart, aEnd := addresses(a)
	bStart, bEnd := addresses(b)
	return max(aStart, bStart) < min(aEnd, bEnd)
}
