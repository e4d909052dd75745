package tensor

import (
	"slices"
	"unsafe"

	"github.com/kiln/kiln/api"
)

// A small elementwise call would spend most of its time being planned and routed.
// These take the dispatcher's shortcut where there is one. Whatever is unusual or
// fails there goes the long way, which alone makes errors.

func unary(op api.Op, t *Tensor) *Tensor {
	if result := shortcut(op, t, nil, nil); result != nil {
		return result
	}
	return begin(op, t).result()
}

func binary(op api.Op, t, other *Tensor) *Tensor {
	if other != nil {
		if result := shortcut(op, t, other, nil); result != nil {
			return result
		}
	}
	return begin(op, t, other).result()
}

func binaryWithNumber(op api.Op, t *Tensor, x Number) *Tensor {
	// Beside 16-bit floats a number is an f32.
	if x != nil && !api.Halves.Has(t.DType()) {
		if result := shortcut(op, t, nil, x); result != nil {
			return result
		}
	}
	return begin(op, t).withNumber(x).result()
}

// shortcut computes op of a, and of b or x if one is given. It returns nil if it cannot.
func shortcut(op api.Op, a, b *Tensor, x Number) *Tensor {
	if a.invalid() {
		return nil
	}
	n, scope, inputs := a.rowMajorLength(), a.scope.nearestOpen(), 1
	if b != nil || x != nil {
		inputs++
	}
	if b != nil {
		if b.dtype != a.dtype || !slices.Equal(b.dims, a.dims) {
			return nil
		}
		if other := b.scope.nearestOpen(); other.within(scope) {
			scope = other
		} else if !scope.within(other) {
			return nil
		}
	}
	if scope != nil && (scope.check() != nil || scope.ctx != nil && scope.ctx.Err() != nil) {
		return nil
	}
	dispatcher, err := scope.chooseDispatcher()
	if err != nil {
		return nil
	}
	plan := dispatcher.Shortcut(op, a.dtype, inputs)
	if plan == nil || n == 0 || n > plan.Most {
		return nil
	}

	// A number waits behind the result, since a variable that a kernel reads would be an allocation.
	bytes, room := n*plan.Result.Size(), 0
	if x != nil {
		room = 2 * a.dtype.Size()
	}
	store, err := newStorage(bytes + room)
	if err != nil {
		return nil
	}
	dst, ok := unsafe.Pointer(&store.data[0]), false
	if first := a.pinElements(); first != nil {
		switch {
		case x != nil:
			number := store.data[(bytes+room/2)&-a.dtype.Size():][:a.dtype.Size()]
			ok = encodeNumber(number, a.dtype, x) == nil && plan.Run(dst, first, unsafe.Pointer(&number[0]), n, api.RepeatB)
		case b == nil:
			ok = plan.Run(dst, first, nil, n, 0)
		default:
			if second := b.pinElements(); second != nil {
				ok = plan.Run(dst, first, second, n, 0)
				b.store.unpin()
			}
		}
		a.store.unpin()
	}
	store.data = store.data[:bytes:bytes]
	result := owning(store, plan.Result, a.shape())
	copy(result.strides(), a.strides())
	if !ok || scope.hand(result) != nil {
		result.Release()
		return nil
	}
	return result
}

// rowMajorLength is the number of elements, or 0 unless the strides are just those of a new tensor.
func (t *Tensor) rowMajorLength() int {
	n, shape, strides := 1, t.shape(), t.strides()
	for axis := len(shape) - 1; axis >= 0; axis-- {
		if strides[axis] != n {
			return 0
		}
		n *= shape[axis]
	}
	return n
}

// pinElements pins t and returns its first element's address, or nil unless its storage holds plain values.
func (t *Tensor) pinElements() unsafe.Pointer {
	if t.pin() != nil {
		return nil
	}
	if t.store.quant != nil || t.store.weight != nil {
		t.store.unpin()
		return nil
	}
	return unsafe.Pointer(&t.store.data[t.offset*t.dtype.Size()])
}
