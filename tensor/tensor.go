package tensor

import (
	"github.com/kiln/kiln/api"
)

// Tensor is a dtype and a layout over storage, or an error. Its layout never
// changes. A nil *Tensor stands for an optional operand that is absent.
type Tensor struct {
	store *storage
	// generation is the loan of store that this tensor's elements were part of.
	generation uint64
	// scope is where results go. If it has closed, its nearest open ancestor stands in.
	scope  *Scope
	offset int
	// dims holds the shape and then the strides.
	dims  []int
	dtype DType
	// owner is false for a view, whose Release does nothing.
	owner    bool
	readOnly bool
}

// newTensor makes a tensor and its dims in one allocation.
func newTensor(rank int) *Tensor {
	switch {
	case rank <= 1:
		t := new(withDims[[2]int])
		t.dims = t.room[:2*rank]
		return &t.Tensor
	case rank <= 2:
		t := new(withDims[[4]int])
		t.dims = t.room[:2*rank]
		return &t.Tensor
	case rank <= 4:
		t := new(withDims[[8]int])
		t.dims = t.room[:2*rank]
		return &t.Tensor
	default:
		t := new(withDims[[2 * MaxRank]int])
		t.dims = t.room[:2*rank]
		return &t.Tensor
	}
}

type withDims[Array any] struct {
	Tensor
	room Array
}

func (t *Tensor) shape() []int   { return t.dims[: len(t.dims)/2 : len(t.dims)/2] }
func (t *Tensor) strides() []int { return t.dims[len(t.dims)/2:] }

func (t *Tensor) layout() *api.Layout {
	if t == nil {
		return &api.Layout{}
	}
	return &api.Layout{Shape: t.shape(), Strides: t.strides(), Offset: t.offset}
}

// DType is the type of the elements. That of a failed tensor is not valid.
func (t *Tensor) DType() DType {
	if t == nil {
		return 0
	}
	return t.dtype
}

// Shape returns the size of each axis. A failed tensor has no axes, so prefer
// [Tensor.Dim] to indexing this.
func (t *Tensor) Shape() []int { return append([]int{}, t.layout().Shape...) }

// Strides returns the distance in storage between neighbours along each axis, in elements.
func (t *Tensor) Strides() []int { return append([]int{}, t.layout().Strides...) }

// Offset is the position in storage of the first element.
func (t *Tensor) Offset() int { return t.layout().Offset }

// Rank is the number of axes.
func (t *Tensor) Rank() int { return t.layout().Rank() }

// Dim is the size of an axis, or 0 if there is no such axis. Every axis of a
// failed tensor has size 1, so that code which divides by a size or loops over
// it lives to meet the error.
func (t *Tensor) Dim(dim int) int {
	if t.invalid() {
		return 1
	}
	axis, err := t.axis(dim)
	if err != nil {
		return 0
	}
	return t.dims[axis]
}

// Len is the number of elements, or 0 for a failed tensor.
func (t *Tensor) Len() int {
	if t.invalid() {
		return 0
	}
	return t.layout().Len()
}

// IsContiguous reports whether the elements follow each other in row-major order.
func (t *Tensor) IsContiguous() bool { return !t.invalid() && t.layout().IsContiguous() }

// Descriptor returns the dtype, shape and [Tensor.Scheme]. A failed tensor has the zero Descriptor.
func (t *Tensor) Descriptor() Descriptor {
	d, _ := api.Describe(t.DType(), t.layout().Shape...)
	if scheme := t.Scheme(); scheme != (api.Scheme{}) {
		d, _ = api.DescribeQuantized(scheme, t.shape()...)
	}
	return d
}

// Release gives t's memory back for reuse. From then on, using t or a view of it
// is an error. Releasing a view, a failed tensor or a released one does nothing.
func (t *Tensor) Release() {
	if t != nil && t.owner {
		t.store.release(t.generation)
	}
}

// axis resolves a dim that may count from the end.
func (t *Tensor) axis(dim int) (int, error) {
	if t.invalid() {
		return 0, errNoTensor
	}
	return api.ResolveAxis(dim, len(t.dims)/2)
}

// pin keeps t's storage from being recycled until it is unpinned. After an error nothing is pinned.
func (t *Tensor) pin() error {
	if t == nil || t.store == nil {
		return errNoTensor
	}
	return t.store.pin(t.generation)
}
