package tensor

import (
	"cmp"
	"slices"

	"github.com/kiln/kiln/api"
)

// viewOfRank returns a view of t's storage whose dims are still to be set.
func (t *Tensor) viewOfRank(rank int) *Tensor {
	v := newTensor(rank)
	v.store, v.generation, v.scope = t.store, t.generation, t.scope
	v.offset, v.dtype, v.readOnly = t.offset, t.dtype, t.readOnly
	return v
}

// alias returns a view with t's layout.
func (t *Tensor) alias() *Tensor {
	v := t.viewOfRank(len(t.dims) / 2)
	copy(v.dims, t.dims)
	return v
}

func (t *Tensor) setAxis(axis, size, stride int) { t.dims[axis], t.strides()[axis] = size, stride }

// axisSet has bit i set for axis i.
type axisSet uint32

func (s axisSet) has(axis int) bool { return s>>axis&1 != 0 }

// axes resolves dims, which must differ.
func (t *Tensor) axes(dims ...int) (set axisSet, err error) {
	if t.invalid() {
		return 0, errNoTensor
	}
	for _, dim := range dims {
		axis, err := t.axis(dim)
		if err != nil {
			return 0, err
		}
		if set.has(axis) {
			return 0, api.Errorf(ErrAxis, "axis %d is named twice", axis)
		}
		set |= 1 << axis
	}
	return set, nil
}

// without returns a view of the given rank that starts with the axes which are not dropped.
func (t *Tensor) without(dropped axisSet, rank int) *Tensor {
	v, next := t.viewOfRank(rank), 0
	for axis, size := range t.shape() {
		if !dropped.has(axis) {
			v.setAxis(next, size, t.strides()[axis])
			next++
		}
	}
	return v
}

// Transpose returns a view with two axes swapped.
func (t *Tensor) Transpose(dim0, dim1 int) *Tensor {
	a, errA := t.axis(dim0)
	b, errB := t.axis(dim1)
	if errA != nil || errB != nil {
		return t.refuse("transpose", cmp.Or(errA, errB))
	}
	v := t.alias()
	v.setAxis(a, t.dims[b], t.strides()[b])
	v.setAxis(b, t.dims[a], t.strides()[a])
	return v
}

// Permute returns a view whose axis i is axis dims[i] of t.
func (t *Tensor) Permute(dims ...int) *Tensor {
	if _, err := t.axes(dims...); err != nil {
		return t.refuse("permute", err)
	}
	if len(dims) != t.Rank() {
		return t.refuse("permute", api.Errorf(ErrAxis, "the order %s must name all %d axes", api.FormatShape(dims), t.Rank()))
	}
	v := t.viewOfRank(len(dims))
	for i, axis := range dims {
		if axis < 0 {
			axis += len(dims)
		}
		v.setAxis(i, t.dims[axis], t.strides()[axis])
	}
	return v
}

// Flip returns a view with the given axes reversed.
func (t *Tensor) Flip(dims ...int) *Tensor {
	flipped, err := t.axes(dims...)
	if err != nil {
		return t.refuse("flip", err)
	}
	v := t.alias()
	for axis, size := range t.shape() {
		if flipped.has(axis) {
			v.restrict(axis, size-1, size, -1)
		}
	}
	return v
}

// Expand returns a view that repeats axes of size 1, and adds axes in front, to
// reach shape. A size of -1 keeps that axis as it is.
func (t *Tensor) Expand(shape ...int) *Tensor {
	if t.invalid() || len(shape) > MaxRank {
		return t.refuse("expand", errRank(len(shape)))
	}
	v, added := t.viewOfRank(len(shape)), len(shape)-t.Rank()
	for axis, size := range shape {
		if size == -1 && added >= 0 && axis >= added {
			size = t.dims[axis-added]
		}
		v.dims[axis] = size
	}
	if _, err := api.CountElements(v.shape()); err != nil {
		return t.refuse("expand", err)
	}
	if !broadcastStrides(v.strides(), v.shape(), t.layout()) {
		return t.refuse("expand", api.Errorf(ErrShape, "cannot expand to %s", api.FormatShape(shape)))
	}
	return v
}

// broadcastStrides sets the strides that show from in the given shape, if there are any.
func broadcastStrides(strides, shape []int, from *api.Layout) bool {
	added := len(shape) - from.Rank()
	if added < 0 {
		return false
	}
	clear(strides)
	for axis, size := range from.Shape {
		if size == shape[added+axis] {
			strides[added+axis] = from.Strides[axis]
		} else if size != 1 {
			return false
		}
	}
	return true
}

// Squeeze returns a view without those of the given axes that have size 1. With
// no dims it drops every axis of size 1.
func (t *Tensor) Squeeze(dims ...int) *Tensor {
	named, err := t.axes(dims...)
	if err != nil {
		return t.refuse("squeeze", err)
	}
	var dropped axisSet
	rank := t.Rank()
	for axis, size := range t.shape() {
		if size == 1 && (named == 0 || named.has(axis)) {
			dropped |= 1 << axis
			rank--
		}
	}
	return t.without(dropped, rank)
}

// Unsqueeze returns a view with a new axis of size 1, which is its axis dim.
func (t *Tensor) Unsqueeze(dim int) *Tensor {
	rank := t.Rank() + 1
	if t.invalid() || rank > MaxRank {
		return t.refuse("unsqueeze", errRank(rank))
	}
	axis, err := api.ResolveAxis(dim, rank)
	if err != nil {
		return t.refuse("unsqueeze", err)
	}
	v, stride := t.without(0, rank), 1
	if axis < rank-1 {
		stride = max(t.dims[axis], 1) * t.strides()[axis]
	}
	copy(v.shape()[axis+1:], t.shape()[axis:])
	copy(v.strides()[axis+1:], t.strides()[axis:])
	v.setAxis(axis, 1, stride)
	return v
}

// AsStrided returns a view of t's storage with any layout that stays inside it.
// strides and offset count elements from the start of the storage.
func (t *Tensor) AsStrided(shape, strides []int, offset int) *Tensor {
	if err := t.pin(); err != nil {
		return t.refuse("as_strided", err)
	}
	defer t.store.unpin()
	elements := len(t.store.data) / t.dtype.Size()
	if w := t.store.weight; w != nil {
		elements = (&api.Layout{Shape: w.shape}).Len()
	} else if q := t.store.quant; q != nil {
		elements = q.Len()
	}
	if err := (&api.Layout{Shape: shape, Strides: strides, Offset: offset}).Check(elements); err != nil {
		return t.refuse("as_strided", err)
	}
	v := t.viewOfRank(len(shape))
	copy(v.shape(), shape)
	copy(v.strides(), strides)
	if v.offset = offset; slices.Contains(shape, 0) {
		// Check accepts any strides here, since they reach nothing.
		v.offset = 0
		v.layout().SetRowMajor()
	}
	return v
}

func errRank(rank int) error {
	return api.Errorf(ErrTooLarge, "%d axes are more than the limit of %d", rank, MaxRank)
}
