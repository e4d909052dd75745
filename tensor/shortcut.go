package tensor

import (
	"slices"
	"unsafe"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/dispatch"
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
		var related bool
		if scope, related = deeper(scope, b.scope.nearestOpen()); !related || b.dtype != a.dtype || !slices.Equal(b.dims, a.dims) {
			return nil
		}
	}
	if scope != nil && (scope.trace != nil || scope.check() != nil || scope.ctx != nil && scope.ctx.Err() != nil) {
		return nil
	}
	dispatcher, err := scope.chooseDispatcher()
	if err != nil {
		return nil
	}
	plan := dispatcher.Shortcut(op, a.dtype, inputs)
	if plan == nil || n == 0 || n > plan.Most || !a.pinPlain() {
		return nil
	}
	var store *storage
	if b == nil {
		store = runShortcut(plan, n, a, nil, x)
	} else if b.pinPlain() {
		store = runShortcut(plan, n, a, b.first(), nil)
		b.store.unpin()
	}
	a.store.unpin()
	if store == nil {
		return nil
	}
	result := owning(store, plan.Result, a.shape())
	copy(result.strides(), a.strides())
	if scope.hand(result) != nil {
		result.Release()
		return nil
	}
	return result
}

// runShortcut returns the storage of n results, or nil. The second operand is x, if that is given.
func runShortcut(plan *dispatch.Shortcut, n int, a *Tensor, second unsafe.Pointer, x Number) *storage {
	// A number waits behind the results, since a variable that a kernel reads would be an allocation.
	bytes, size, room := n*plan.Result.Size(), a.dtype.Size(), 0
	if x != nil {
		room = 2 * size
	}
	store, err := newStorage(bytes + room)
	if err != nil {
		return nil
	}
	var repeat api.Repeat
	if x != nil {
		number := store.data[(bytes+size)&-size:][:size]
		second, repeat, err = unsafe.Pointer(&number[0]), api.RepeatB, encodeNumber(number, a.dtype, x)
	}
	if err != nil || !plan.Run(unsafe.Pointer(&store.data[0]), a.first(), second, n, repeat) {
		store.release(store.generation())
		return nil
	}
	store.data = store.data[:bytes:bytes]
	return store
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

// pinPlain pins t, if its storage holds plain values.
func (t *Tensor) pinPlain() bool {
	if t.pin() != nil {
		return false
	}
	plain := t.store.quant == nil && t.store.weight == nil
	if !plain {
		t.store.unpin()
	}
	return plain
}

// first is the address of a pinned tensor's first element.
func (t *Tensor) first() unsafe.Pointer {
	return unsafe.Pointer(&t.store.data[t.offset*t.dtype.Size()])
}
