package tensor

import (
	"slices"

	"github.com/kiln/kiln/api"
)

// Stack joins tensors of one shape along a new axis, which is axis dim of the result.
func Stack(dim int, tensors ...*Tensor) *Tensor {
	return compose("stack", func(_ *Scope, in []*Tensor) *Tensor {
		for i, t := range in {
			if !slices.Equal(t.shape(), tensors[0].shape()) {
				return Failed(api.Errorf(ErrShape, "shapes %s and %s differ", api.FormatShape(tensors[0].shape()), api.FormatShape(t.shape())))
			}
			in[i] = t.Unsqueeze(dim)
		}
		return Cat(dim, in...)
	}, tensors...)
}

// Repeat returns copies of t laid end to end: counts[i] of them along axis i. With
// more counts than axes, it adds axes in front.
func (t *Tensor) Repeat(counts ...int) *Tensor {
	return t.composed("repeat", func(x *Tensor) *Tensor {
		if len(counts) < x.Rank() || len(counts) > MaxRank || slices.ContainsFunc(counts, func(n int) bool { return n < 0 }) {
			return Failed(api.Errorf(ErrArgument, "the counts %s must cover the %d axes, at most %d, and none may be negative",
				api.FormatShape(counts), x.Rank(), MaxRank))
		}
		for x.Rank() < len(counts) {
			x = x.Unsqueeze(0)
		}
		// Each axis that repeats is split in two, so that one copy does it all.
		var split, expanded, shape []int
		for axis, size := range x.shape() {
			if counts[axis] != 1 {
				split, expanded = append(split, 1), append(expanded, counts[axis])
			}
			if size != 1 {
				split, expanded = append(split, size), append(expanded, size)
			}
			shape = append(shape, size*counts[axis])
		}
		return x.View(split...).Expand(expanded...).Clone().View(shape...)
	})
}

// Roll moves the elements shift places along dim. Those that leave one end come in at the other.
func (t *Tensor) Roll(shift, dim int) *Tensor {
	return t.composed("roll", func(x *Tensor) *Tensor {
		size := x.Dim(dim)
		wrapped := 0
		if size > 0 {
			wrapped = (shift%size + size) % size
		}
		return Cat(dim, x.Narrow(dim, size-wrapped, wrapped), x.Narrow(dim, 0, size-wrapped))
	})
}

// Range is the arguments of [Tensor.Slice] for one axis. A Step of 0 means 1.
type Range struct{ Start, Stop, Step int }

// SliceAssign returns a copy of t with src, broadcast, in place of the given
// ranges of its first axes. To change t itself, use [Tensor.CopyFrom] on a view.
func (t *Tensor) SliceAssign(src *Tensor, ranges ...Range) *Tensor {
	return compose("slice_assign", func(_ *Scope, in []*Tensor) *Tensor {
		result := in[0].Clone()
		part := result
		for axis, r := range ranges {
			if r.Step == 0 {
				r.Step = 1
			}
			part = part.Slice(axis, r.Start, r.Stop, r.Step)
		}
		if err := part.CopyFrom(in[1]); err != nil {
			return Failed(err)
		}
		return result
	}, t, src)
}
