package tensor

import (
	"io"
	"runtime"
	"sync"

	"github.com/kiln/kiln/api"
)

// WrapStored returns the tensor that d describes and data holds, without a copy.
// It is [WrapBytes] or [WrapQuantized], as d says.
func WrapStored(d Descriptor, data []byte) *Tensor {
	if d.IsQuantized() {
		return WrapQuantized(d.Scheme(), data, d.Shape()...)
	}
	return WrapBytes(d.DType(), data, d.Shape()...)
}

// Borrow is [WrapStored] for read-only memory that the collector does not manage,
// such as a mapped file. It calls giveBack once, on any goroutine: when the tensor
// is released, when neither it nor a view of it is reachable, or if it fails.
func Borrow(d Descriptor, data []byte, giveBack func()) *Tensor {
	t := WrapStored(d, data)
	if t.Err() != nil {
		giveBack()
		return t
	}
	t.readOnly, t.store.giveBack = true, sync.OnceFunc(giveBack)
	runtime.AddCleanup(t.store, func(giveBack func()) { giveBack() }, t.store.giveBack)
	return t
}

// WriteTo writes the bytes that [WrapStored] takes with t's descriptor: its
// [Tensor.QuantizedBytes] if it has a scheme, and otherwise its [Tensor.Bytes].
// A contiguous tensor is written without a copy.
func (t *Tensor) WriteTo(w io.Writer) (int64, error) {
	d, written := t.Descriptor(), 0
	err := t.readStored(func(v *api.View) (err error) {
		var data []byte
		switch {
		case d.IsQuantized() && v.Len() == v.Quant.Len():
			data = v.Data
		case d.IsQuantized():
			data, err = t.QuantizedBytes()
		case v.Quant == nil && v.Len() > 0 && v.IsContiguous():
			data = v.Data[v.Offset*v.DType.Size():][:d.ByteSize()]
		default:
			data, err = t.Bytes()
		}
		if err == nil {
			written, err = w.Write(data)
		}
		return err
	})
	return int64(written), err
}
