package tensor

import (
	"cmp"
	"slices"

	"github.com/kiln/kiln/api"
)

// Reshape returns the elements, in row-major order, in another shape. One size
// may be -1 for whatever is left. It is a view where the layout allows, and a
// copy otherwise.
func (t *Tensor) Reshape(shape ...int) *Tensor {
	v, err := t.reshaped(shape)
	if err != nil {
		return t.refuse("reshape", err)
	}
	if v.takeStridesFrom(t) {
		return v
	}
	copied := t.Clone()
	if copied.invalid() {
		return copied
	}
	dims := v.dims
	*v = *copied
	v.dims = dims
	v.layout().SetRowMajor()
	return v
}

// View is [Tensor.Reshape] that fails rather than copy.
func (t *Tensor) View(shape ...int) *Tensor { return t.viewAs("view", shape) }

// Flatten returns a view with the axes from first to last merged into one. It
// fails if the layout does not allow that; [Tensor.Reshape] would copy.
func (t *Tensor) Flatten(first, last int) *Tensor {
	if !t.invalid() && t.Rank() == 0 {
		t = t.Unsqueeze(0)
	}
	from, errFrom := t.axis(first)
	to, errTo := t.axis(last)
	if err := cmp.Or(errFrom, errTo); err != nil {
		return t.refuse("flatten", err)
	}
	if from > to {
		return t.refuse("flatten", api.Errorf(ErrAxis, "the first axis, %d, comes after the last, %d", from, to))
	}
	merged := (&api.Layout{Shape: t.dims[from : to+1]}).Len()
	shape := append(make([]int, 0, MaxRank), t.dims[:from]...)
	return t.viewAs("flatten", append(append(shape, merged), t.shape()[to+1:]...))
}

// Contiguous returns t in row-major order: a view if it is so already, and a copy otherwise.
func (t *Tensor) Contiguous() *Tensor {
	if t.IsContiguous() {
		return t.alias()
	}
	return t.Clone()
}

// Clone returns a row-major copy.
func (t *Tensor) Clone() *Tensor { return begin(api.Contiguous, t).result() }

// Cast converts to another dtype, or returns a view if t has it already. Floats
// round to even, become integers by truncating and saturating, and integers wrap.
func (t *Tensor) Cast(dtype DType) *Tensor {
	if !t.invalid() && t.dtype == dtype {
		return t.alias()
	}
	return begin(api.Cast, t).withDType(api.AttrDType, dtype).result()
}

func (t *Tensor) viewAs(op string, shape []int) *Tensor {
	v, err := t.reshaped(shape)
	if err == nil && !v.takeStridesFrom(t) {
		err = api.Errorf(ErrShape, "the strides %s cannot be viewed as %s; Reshape would copy",
			api.FormatShape(t.strides()), api.FormatShape(shape))
	}
	if err != nil {
		return t.refuse(op, err)
	}
	return v
}

// reshaped returns a view with the given shape whose strides are still to be set.
func (t *Tensor) reshaped(shape []int) (*Tensor, error) {
	if t.invalid() || len(shape) > MaxRank {
		return nil, errRank(len(shape))
	}
	v := t.viewOfRank(len(shape))
	copy(v.dims, shape)
	free := slices.Index(shape, -1)
	if free >= 0 {
		v.dims[free] = 1
	}
	n, err := api.CountElements(v.shape())
	want := t.Len()
	switch {
	case err == nil && free < 0 && n == want:
	case err == nil && free >= 0 && n > 0 && want%n == 0:
		v.dims[free] = want / n
	default:
		return nil, api.Errorf(ErrShape, "%d elements cannot take the shape %s", want, api.FormatShape(shape))
	}
	return v, nil
}

// takeStridesFrom gives a new view the strides that show old's elements in
// row-major order, and reports whether there are any. There are if each run of
// old's axes that is evenly spaced in memory is covered by whole axes of t.
func (t *Tensor) takeStridesFrom(old *Tensor) bool {
	if old.layout().IsContiguous() {
		t.layout().SetRowMajor()
		return true
	}
	oldShape, oldStrides := old.shape(), old.strides()
	next := len(oldShape) - 1
	// left is the elements of the current run that no axis has taken, stride apart.
	left, stride := 1, 1
	for axis, size := range slices.Backward(t.shape()) {
		for ; left%size != 0; next-- {
			if left == 1 {
				stride = oldStrides[next]
			} else if oldShape[next] != 1 && oldStrides[next] != left*stride {
				return false
			}
			left *= oldShape[next]
		}
		t.strides()[axis] = stride
		left, stride = left/size, stride*size
	}
	return true
}
