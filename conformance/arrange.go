package conformance

import (
	"slices"

	"github.com/kiln/kiln/api"
)

// The bytes that fill memory which a backend must not read or must overwrite.
// Neither is a valid bool.
const (
	poisonNaN   = 0xFF // NaN in every float dtype, and -1
	poisonLarge = 0x7B // a large positive number in every dtype
)

// An arrangement is one way to lay a shape out in memory.
type arrangement struct {
	name string
	// contiguous is set if a backend without Support.Strided takes it.
	contiguous bool
	// apply changes a row-major layout.
	apply func(l *api.Layout)
}

var (
	rowMajor = arrangement{"row-major", true, func(*api.Layout) {}}
	// An odd offset breaks every alignment beyond an element's.
	offset  = arrangement{"offset", true, func(l *api.Layout) { l.Offset = 3 }}
	flipped = arrangement{"flipped", false, func(l *api.Layout) {
		l.Offset = max(l.Len()-1, 0)
		scaleStrides(l, -1)
	}}
	stepped    = arrangement{"stepped", false, func(l *api.Layout) { scaleStrides(l, 2) }}
	transposed = arrangement{"transposed", false, func(l *api.Layout) {
		order := l.Order(nil)
		slices.Reverse(order)
		l.SetDense(order)
	}}
	// Rows stay contiguous but cannot be merged, as after a Narrow.
	padded = arrangement{"padded", false, func(l *api.Layout) {
		step := 1
		for axis, size := range slices.Backward(l.Shape) {
			l.Strides[axis] = step
			step *= max(size, 1)
			if axis == l.Rank()-1 {
				step++
			}
		}
	}}

	arrangements = []arrangement{rowMajor, offset, flipped, stepped, transposed, padded}
)

func scaleStrides(l *api.Layout, factor int) {
	for axis := range l.Strides {
		l.Strides[axis] *= factor
	}
}

func (a arrangement) layout(shape []int) api.Layout {
	l := api.RowMajor(shape...)
	a.apply(&l)
	return l
}

// arrange returns a copy of v in this arrangement, with poison in the gaps.
func (a arrangement) arrange(v *api.View) api.View {
	if !v.Present() || v.Quant != nil {
		return *v // Codes cannot move without their scales.
	}
	out := api.View{DType: v.DType, Layout: a.layout(v.Shape)}
	_, end := out.Span()
	out.Data = allocate(end * v.DType.Size())
	tile(out.Data, []byte{inputPoison(v.DType)})
	copyElements(&out, v)
	return out
}

func inputPoison(d api.DType) byte {
	if api.Floats.Has(d) {
		return poisonNaN
	}
	return poisonLarge
}

// copyElements copies between two views of one dtype and shape. It is the
// runner's own, so that no backend's fault can hide itself.
func copyElements(dst, src *api.View) {
	size := src.DType.Size()
	if dst.IsContiguous() && src.IsContiguous() {
		to, _ := dst.Span()
		from, end := src.Span()
		copy(dst.Data[to*size:], src.Data[from*size:end*size])
		return
	}
	var copyAxis func(axis, to, from int)
	copyAxis = func(axis, to, from int) {
		for range src.Shape[axis] {
			if axis == src.Rank()-1 {
				setBits(dst, to, bitsAt(src, from))
			} else {
				copyAxis(axis+1, to, from)
			}
			to, from = to+dst.Strides[axis], from+src.Strides[axis]
		}
	}
	copyAxis(0, dst.Offset, src.Offset)
}

// cycle returns a row-major tensor whose elements are those of the row-major v, over and over.
func cycle(v *api.View, shape []int) api.View {
	out := api.View{DType: v.DType, Layout: api.RowMajor(shape...)}
	out.Data = allocate(out.Len() * v.DType.Size())
	tile(out.Data, v.Data)
	return out
}

// expand returns a view of v that is broadcast to shape.
func expand(v *api.View, shape []int) *api.View {
	out := *v
	out.Shape, out.Strides = shape, make([]int, len(shape))
	for axis, size := range v.Shape {
		if size != 1 {
			out.Strides[len(shape)-v.Rank()+axis] = v.Strides[axis]
		}
	}
	return &out
}
