package tensor

import (
	"context"
	"strings"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/dispatch"
)

// Values returns a copy of the elements in row-major order. T must be the type
// of t's dtype. Like every read it ignores the scope's context.
func Values[T Element](t *Tensor) ([]T, error) { return readValues[T]("values", t) }

// Item returns the value of a tensor that has one element.
func Item[T Element](t *Tensor) (item T, err error) {
	if t.Len() != 1 {
		return item, t.explain("item", api.Errorf(ErrShape, "there are %d elements, not one", t.Len()))
	}
	values, err := readValues[T]("item", t)
	if err != nil {
		return item, err
	}
	return values[0], nil
}

// Bytes returns a copy of the elements in row-major order and the machine's byte order.
func (t *Tensor) Bytes() ([]byte, error) {
	words, err := copyOut[uint64]("bytes", t)
	if err != nil {
		return nil, err
	}
	return api.Bytes(words)[:t.Len()*t.dtype.Size()], nil
}

func readValues[T Element](op string, t *Tensor) ([]T, error) {
	if want := api.DTypeOf[T](); t.DType() != want {
		return nil, t.explain(op, api.Errorf(ErrDType, "cannot read %v as %v; convert it with Cast(%s)",
			t.DType(), want, strings.ToUpper(want.String())))
	}
	return copyOut[T](op, t)
}

// copyOut copies t's elements into a new slice of as many T as they fill.
func copyOut[T Element](op string, t *Tensor) (values []T, err error) {
	err = t.readStored(func(src *api.View) error {
		bytes, err := checkShape(src.DType, src.Shape)
		if err != nil {
			return err
		}
		size := api.DTypeOf[T]().Size()
		values = make([]T, (bytes+size-1)/size)
		if bytes > 0 && src.Quant == nil && src.IsContiguous() {
			copy(api.Bytes(values), src.Data[src.Offset*src.DType.Size():][:bytes])
			return nil
		}
		_, threads := t.Scope().limits()
		dst := api.View{DType: src.DType, Layout: api.RowMajor(src.Shape...), Data: api.Bytes(values)}
		return dispatch.Copy(context.Background(), threads, &dst, src)
	})
	if err != nil {
		return nil, t.explain(op, err)
	}
	return values, nil
}

// read calls use with t's plain values, which stay pinned until it returns.
func (t *Tensor) read(use func(*api.View) error) error {
	return t.readStored(func(v *api.View) error {
		if v.Quant == nil {
			return use(v)
		}
		plain, err := noScope.copyOf(v)
		if err != nil {
			return err
		}
		defer plain.Release()
		return use(plain.fresh())
	})
}

// readStored is read for those that take quantized values as they are.
func (t *Tensor) readStored(use func(*api.View) error) error {
	if t == nil {
		return errNoTensor
	}
	c := begin(0)
	defer c.end()
	if c.addOperand(t); c.hasPrepared {
		c.scope = nil // A read ignores the context.
		c.restore(&c.In[0], t.store.weight)
	}
	if c.err != nil {
		return c.err
	}
	return use(&c.In[0])
}
