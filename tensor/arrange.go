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
		shape := x.Shape()
		for axis, count := range counts {
			if count > 0 && shape[axis] > api.MaxElements/count {
				return Failed(api.Errorf(ErrTooLarge, "%d copies of axis %d have too many elements to address", count, axis))
			}
			shape[axis] *= count
		}
		if _, err := checkShape(x.dtype, shape); err != nil {
			return Failed(err)
		}
		if slices.Contains(shape, 0) {
			return x.Scope().Zeros(x.dtype, shape...)
		}
		return x.repeated(counts).View(shape...)
	})
}

// repeated returns the elements of Repeat in row-major order, in any shape.
func (t *Tensor) repeated(counts []int) *Tensor {
	// Each axis that repeats is split in two, so that one copy does it all.
	var split, expanded []int
	last := 0
	for axis, size := range t.shape() {
		if counts[axis] != 1 {
			split, expanded, last = append(split, 1), append(expanded, counts[axis]), axis
		}
		if size != 1 {
			split, expanded = append(split, size), append(expanded, size)
		}
	}
	if len(split) <= MaxRank {
		return t.View(split...).Expand(expanded...).Clone()
	}
	// That takes too many axes, so the innermost that repeats gets a copy of its own.
	shape, rest := t.Shape(), slices.Clone(counts)
	run := (&api.Layout{Shape: shape[last:]}).Len()
	shape[last], rest[last] = shape[last]*counts[last], 1
	return t.Reshape(-1, 1, run).Expand(-1, counts[last], run).Clone().View(shape...).repeated(rest)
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
