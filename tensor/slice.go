package tensor

import (
	"math"
	"slices"

	"github.com/kiln/kiln/api"
)

// End is the stop of a [Tensor.Slice] that goes as far as it can in the direction of its step.
const End = math.MaxInt

// maxParts bounds Chunk, whose result does not otherwise depend on the tensor's size.
const maxParts = 1 << 20

// restrict makes an axis of a new view count elements, step apart, from start on.
func (t *Tensor) restrict(axis, start, count, step int) *Tensor {
	stride := t.strides()[axis]
	if count > 0 {
		t.offset += start * stride
	}
	if count > 1 {
		stride *= step
	}
	t.setAxis(axis, count, stride)
	return t
}

// Narrow returns a view of length elements of an axis, from start on. A negative
// start counts from the end.
func (t *Tensor) Narrow(dim, start, length int) *Tensor {
	axis, err := t.axis(dim)
	if err != nil {
		return t.refuse("narrow", err)
	}
	size, first := t.dims[axis], start
	if first < 0 {
		first += size
	}
	if first < 0 || length < 0 || length > size-first {
		return t.refuse("narrow", api.Errorf(ErrIndex, "%d elements from %d on do not fit axis %d of size %d", length, start, axis, size))
	}
	return t.alias().restrict(axis, first, length, 1)
}

// Slice returns a view of an axis as Python's [start:stop:step] does: a negative
// bound counts from the end, bounds past either end are clipped, and a negative
// step goes backwards. Slice(dim, -1, End, -1) is the whole axis reversed.
func (t *Tensor) Slice(dim, start, stop, step int) *Tensor {
	axis, err := t.axis(dim)
	if err != nil {
		return t.refuse("slice", err)
	}
	if step == 0 {
		return t.refuse("slice", api.Errorf(ErrArgument, "the step is 0"))
	}
	size, low, high := t.dims[axis], 0, t.dims[axis]
	if step < 0 {
		low, high = -1, size-1
		if stop == End {
			stop = math.MinInt
		}
	}
	clip := func(bound int) int {
		if bound < 0 {
			bound += size
		}
		return min(max(bound, low), high)
	}
	start, stop = clip(start), clip(stop)
	count := 0
	if step > 0 && start < stop {
		count = (stop-start-1)/step + 1
	} else if step < 0 && start > stop {
		count = (stop-start+1)/step + 1
	}
	return t.alias().restrict(axis, start, count, step)
}

// Select returns a view of one index of an axis, without that axis. A negative
// index counts from the end.
func (t *Tensor) Select(dim, index int) *Tensor {
	axis, err := t.axis(dim)
	if err != nil {
		return t.refuse("select", err)
	}
	size := t.dims[axis]
	if index < -size || index >= size {
		return t.refuse("select", api.Errorf(ErrIndex, "index %d is out of range for axis %d of size %d", index, axis, size))
	}
	if index < 0 {
		index += size
	}
	v := t.without(1<<axis, t.Rank()-1)
	v.offset += index * t.strides()[axis]
	return v
}

// Unfold returns a view of the windows of the given size, step apart, along an
// axis. That axis counts the windows, and a new last one runs through each.
func (t *Tensor) Unfold(dim, size, step int) *Tensor {
	axis, err := t.axis(dim)
	switch {
	case err != nil:
	case t.Rank() == MaxRank:
		err = errRank(MaxRank + 1)
	case step < 1:
		err = api.Errorf(ErrArgument, "the step is %d but must be positive", step)
	case size < 0 || size > t.dims[axis]:
		err = api.Errorf(ErrShape, "a window of size %d does not fit axis %d of size %d", size, axis, t.dims[axis])
	}
	if err != nil {
		return t.refuse("unfold", err)
	}
	v := t.without(0, t.Rank()+1).restrict(axis, 0, (t.dims[axis]-size)/step+1, step)
	v.setAxis(t.Rank(), size, t.strides()[axis])
	if _, err := api.CountElements(v.shape()); err != nil {
		return t.refuse("unfold", err)
	}
	return v
}

// Diagonal returns a view in which two axes give way to a new last one along
// their diagonal. A positive offset goes above the main diagonal.
func (t *Tensor) Diagonal(offset, dim0, dim1 int) *Tensor {
	both, err := t.axes(dim0, dim1)
	if err != nil {
		return t.refuse("diagonal", err)
	}
	rows, _ := t.axis(dim0)
	columns, _ := t.axis(dim1)
	if offset < 0 {
		rows, columns, offset = columns, rows, -max(offset, -math.MaxInt)
	}
	v, length := t.without(both, t.Rank()-1), max(min(t.dims[rows], t.dims[columns]-offset), 0)
	if length > 0 {
		v.offset += offset * t.strides()[columns]
	}
	v.setAxis(v.Rank()-1, length, t.strides()[rows]+t.strides()[columns])
	return v
}

// Chunk cuts an axis into n views of equal size, rounded up, so the last may be
// shorter or empty. There are n of them even if t has failed.
func (t *Tensor) Chunk(n, dim int) []*Tensor {
	if n < 1 || n > maxParts {
		return []*Tensor{t.refuse("chunk", api.Errorf(ErrArgument, "the number of chunks is %d but must be 1 to %d", n, maxParts))}
	}
	axis, err := t.axis(dim)
	if err != nil {
		return slices.Repeat([]*Tensor{t.refuse("chunk", err)}, n)
	}
	parts, size := make([]*Tensor, n), t.dims[axis]
	each := (size + n - 1) / n
	for i := range parts {
		start := min(i*each, size)
		parts[i] = t.alias().restrict(axis, start, min(each, size-start), 1)
	}
	return parts
}

// Split cuts an axis into views of the given sizes, which add up to its own.
// There is one for each size even if t has failed.
func (t *Tensor) Split(sizes []int, dim int) []*Tensor {
	axis, err := t.axis(dim)
	if err == nil && !addUpTo(sizes, t.dims[axis]) {
		err = api.Errorf(ErrShape, "the sizes %s do not add up to %d, that of axis %d", api.FormatShape(sizes), t.dims[axis], axis)
	}
	if err != nil {
		return slices.Repeat([]*Tensor{t.refuse("split", err)}, max(len(sizes), 1))
	}
	parts, start := make([]*Tensor, len(sizes)), 0
	for i, size := range sizes {
		parts[i] = t.alias().restrict(axis, start, size, 1)
		start += size
	}
	return parts
}

func addUpTo(sizes []int, total int) bool {
	for _, size := range sizes {
		if size < 0 || size > total {
			return false
		}
		total -= size
	}
	return total == 0
}
