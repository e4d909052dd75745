package api

import (
	"iter"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"
)

const (
	// MaxRank is the most axes that a tensor can have.
	MaxRank = 16
	// MaxElements is the most elements that a shape can describe. Its size in
	// bytes fits an int at any dtype.
	MaxElements = math.MaxInt / 8
)

// Layout places a tensor's elements in flat storage: the element at index i
// is at Offset + i[0]*Strides[0] + i[1]*Strides[1] + ..., counted in elements.
// Strides may be negative or zero, and that of an axis of size 1 means nothing.
type Layout struct {
	Shape   []int
	Strides []int
	Offset  int
}

// RowMajor returns the layout of a contiguous tensor, with a copy of shape.
func RowMajor(shape ...int) Layout {
	l := Layout{Shape: slices.Clone(shape)}
	l.SetRowMajor()
	return l
}

// SetRowMajor makes l contiguous at offset 0, reusing the memory of Strides.
func (l *Layout) SetRowMajor() {
	l.resetStrides()
	step := 1
	for axis := len(l.Shape) - 1; axis >= 0; axis-- {
		l.Strides[axis] = step
		step *= max(l.Shape[axis], 1)
	}
}

// SetDense lays l out with no gaps at offset 0, with its axes in the given
// order from the outermost in memory to the innermost.
func (l *Layout) SetDense(order []int) {
	l.resetStrides()
	step := 1
	for _, axis := range slices.Backward(order) {
		l.Strides[axis] = step
		step *= max(l.Shape[axis], 1)
	}
}

func (l *Layout) resetStrides() {
	resize(&l.Strides, len(l.Shape))
	l.Offset = 0
}

// resize gives a slice n elements of any value. It writes a pointer, which the
// collector may have to be told of, only if the slice is too small.
func resize[T any](s *[]T, n int) {
	if n > cap(*s) {
		*s = slices.Grow((*s)[:cap(*s)], n-cap(*s))
	}
	*s = (*s)[:n]
}

// Rank is the number of axes.
func (l *Layout) Rank() int { return len(l.Shape) }

// Len is the number of elements.
func (l *Layout) Len() int {
	n := 1
	for _, size := range l.Shape {
		n *= size
	}
	return n
}

// IsContiguous reports whether the elements follow each other in row-major
// order, starting at Offset.
func (l *Layout) IsContiguous() bool {
	step := 1
	for axis := len(l.Shape) - 1; axis >= 0; axis-- {
		if size := l.Shape[axis]; size != 1 {
			if l.Strides[axis] != step {
				return l.Len() == 0
			}
			step *= size
		}
	}
	return true
}

// Order appends the axes to dst, from the outermost in memory to the innermost.
// Axes that do not move through memory (size 1 or stride 0) keep their place.
func (l *Layout) Order(dst []int) []int {
	first := len(dst)
	for axis := range l.Shape {
		dst = append(dst, axis)
	}
	order := dst[first:]
	for i := range order {
		for at, j := i, i-1; j >= 0 && l.pitch(order[at]) != 0; j-- {
			if pitch := l.pitch(order[j]); pitch >= l.pitch(order[at]) {
				break
			} else if pitch != 0 {
				order[at], order[j] = order[j], order[at]
				at = j
			}
		}
	}
	return dst
}

// pitch is the distance in memory between neighbours along an axis.
func (l *Layout) pitch(axis int) int {
	if l.Shape[axis] <= 1 {
		return 0
	}
	return max(l.Strides[axis], -l.Strides[axis])
}

// Span returns the range [low, high) of the storage that the layout reaches.
func (l *Layout) Span() (low, high int) {
	if l.Len() == 0 {
		return 0, 0
	}
	low, high = l.Offset, l.Offset+1
	for axis, size := range l.Shape {
		reach := (size - 1) * l.Strides[axis]
		low, high = low+min(reach, 0), high+max(reach, 0)
	}
	return low, high
}

// Check returns an error unless l is well formed and stays inside a storage of
// the given number of elements. Use it on layouts that come from outside.
func (l *Layout) Check(storage int) error {
	n, err := CountElements(l.Shape)
	if err != nil {
		return err
	}
	if len(l.Strides) != len(l.Shape) {
		return Errorf(ErrShape, "%d strides for %d axes", len(l.Strides), len(l.Shape))
	}
	if n == 0 {
		return nil
	}
	// Dividing the room that is left, not multiplying strides, cannot overflow.
	below, above := l.Offset, storage-1-l.Offset
	for axis, size := range l.Shape {
		if below < 0 || above < 0 || size == 1 {
			continue
		}
		switch stride := l.Strides[axis]; {
		case stride > above/(size-1) || stride < -below/(size-1):
			above = -1
		case stride > 0:
			above -= stride * (size - 1)
		default:
			below += stride * (size - 1)
		}
	}
	if below < 0 || above < 0 {
		return Errorf(ErrShape, "shape %s with strides %s and offset %d reaches outside a storage of %d elements",
			FormatShape(l.Shape), FormatShape(l.Strides), l.Offset, storage)
	}
	return nil
}

// Positions yields the storage position of each element, in row-major order.
// It is the plainest way to read any layout, not the fastest.
func (l *Layout) Positions() iter.Seq[int] {
	return func(yield func(int) bool) {
		var index [MaxRank]int
		position := l.Offset
		for range l.Len() {
			if !yield(position) {
				return
			}
			for axis := len(l.Shape) - 1; axis >= 0; axis-- {
				position += l.Strides[axis]
				if index[axis]++; index[axis] < l.Shape[axis] {
					break
				}
				position -= index[axis] * l.Strides[axis]
				index[axis] = 0
			}
		}
	}
}

// CountElements returns the number of elements in a shape, or an error if it
// has a negative size, more than MaxRank axes or more than MaxElements elements.
func CountElements(shape []int) (int, error) {
	if len(shape) > MaxRank {
		return 0, Errorf(ErrTooLarge, "%d axes are more than the limit of %d", len(shape), MaxRank)
	}
	// An empty shape's other sizes still count, since they become strides.
	n, nonzero := 1, uint(1)
	for _, size := range shape {
		if size < 0 {
			return 0, Errorf(ErrShape, "shape %s has a negative size", FormatShape(shape))
		}
		var overflow uint
		if overflow, nonzero = bits.Mul(nonzero, uint(max(size, 1))); overflow != 0 || nonzero > MaxElements {
			return 0, Errorf(ErrTooLarge, "shape %s has too many elements to address", FormatShape(shape))
		}
		n *= size
	}
	return n, nil
}

// ResolveAxis turns an axis that may count from the end into one in [0, rank).
func ResolveAxis(axis, rank int) (int, error) {
	if axis < -rank || axis >= rank {
		return 0, Errorf(ErrAxis, "axis %d is out of range for rank %d", axis, rank)
	}
	if axis < 0 {
		axis += rank
	}
	return axis, nil
}

// FormatShape writes a shape as "[2, 3]".
func FormatShape(shape []int) string {
	sizes := make([]string, len(shape))
	for axis, size := range shape {
		sizes[axis] = strconv.Itoa(size)
	}
	return "[" + strings.Join(sizes, ", ") + "]"
}
