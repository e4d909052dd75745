package tensor

import (
	"slices"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/quant"
	"github.com/kiln/kiln/quant/codec"
)

// QuantizeOptions says where a symmetric scheme's scales come from. By default,
// a block's largest code stands for its largest magnitude.
type QuantizeOptions struct {
	// Mean lets the largest code stand for the mean magnitude, and clamps beyond it.
	Mean bool
	// Scales, if not nil, holds an f32 for each block, in row-major order.
	Scales *Tensor
}

// Quantize returns t as integer codes and scales. The result is a read-only F32
// tensor that takes less memory: every operation accepts it, and answers as it
// would on [Tensor.Dequantize] of it. NaN or an infinity is an error.
func (t *Tensor) Quantize(scheme quant.Scheme) *Tensor {
	return t.QuantizeWith(scheme, QuantizeOptions{})
}

// QuantizeWith is [Tensor.Quantize] with another calibration.
func (t *Tensor) QuantizeWith(scheme quant.Scheme, o QuantizeOptions) *Tensor {
	c := begin(api.Quantize, t, o.Scales)
	c.Attrs.SetScheme(scheme)
	if o.Mean {
		c.withText(api.AttrCalibration, api.CalibrateMean)
	}
	return c.result().encoding(scheme, t.layout().Shape)
}

// encoding turns new bytes, which nobody else has seen, into the tensor that they encode.
func (t *Tensor) encoding(scheme quant.Scheme, shape []int) *Tensor {
	if t.pin() != nil {
		return t
	}
	defer t.store.unpin()
	q := newTensor(len(shape))
	q.store, q.generation, q.scope, q.dtype, q.owner, q.readOnly = t.store, t.generation, t.scope, F32, t.owner, true
	copy(q.dims, shape)
	q.layout().SetRowMajor()
	q.store.quant = &api.Quantized{Scheme: scheme, Shape: q.shape()}
	return q
}

// Dequantize returns the plain F32 values of a quantized tensor, or a view of any other.
func (t *Tensor) Dequantize() *Tensor {
	if !t.invalid() && !t.IsQuantized() {
		return t.alias()
	}
	return begin(api.Dequantize, t).result()
}

// IsQuantized reports whether t's storage holds codes and scales.
func (t *Tensor) IsQuantized() bool { return t.quantized() != nil }

func (t *Tensor) quantized() *api.Quantized {
	if t.pin() != nil {
		return nil
	}
	defer t.store.unpin()
	return t.store.quant
}

// FromQuantized returns the tensor that a copy of data encodes.
func FromQuantized(scheme quant.Scheme, data []byte, shape ...int) *Tensor {
	if err := checkEncodes(scheme, data, shape); err != nil {
		return notCreated("from_quantized", F32, shape, err)
	}
	return FromBytes(U8, data, len(data)).encoding(scheme, shape)
}

// WrapQuantized is [FromQuantized] without the copy. data needs no alignment.
func WrapQuantized(scheme quant.Scheme, data []byte, shape ...int) *Tensor {
	if err := checkEncodes(scheme, data, shape); err != nil {
		return notCreated("wrap_quantized", F32, shape, err)
	}
	return WrapBytes(U8, data, len(data)).encoding(scheme, shape)
}

func checkEncodes(scheme quant.Scheme, data []byte, shape []int) error {
	q := api.Quantized{Scheme: scheme, Shape: shape}
	if err := q.Check(); err != nil {
		return err
	}
	if len(data) != q.ByteSize() {
		return api.Errorf(ErrShape, "there are %d bytes, but %v takes %d for this shape", len(data), scheme, q.ByteSize())
	}
	return nil
}

// Scheme is how t is encoded, or the zero Scheme if it has no encoding of its own:
// if it is plain, prepared, or a view other than a range of whole rows of its storage.
func (t *Tensor) Scheme() quant.Scheme {
	if q := t.quantized(); q != nil && t.isRowsOf(q) {
		return q.Scheme
	}
	return quant.Scheme{}
}

// isRowsOf reports whether t is all of q, or a range along axis 0 that can be cut out of it.
func (t *Tensor) isRowsOf(q *api.Quantized) bool {
	if !t.IsContiguous() || slices.Equal(t.shape(), q.Shape) {
		return t.IsContiguous()
	}
	return codec.HasSeparableRows(q) && t.Len() > 0 && t.Rank() > 0 && slices.Equal(t.shape()[1:], q.Shape[1:]) &&
		t.offset%(t.Len()/t.dims[0]) == 0
}

// QuantizedBytes returns a copy of the codes and scales of a tensor that has a [Tensor.Scheme].
func (t *Tensor) QuantizedBytes() ([]byte, error) {
	c := begin(0, t)
	defer c.end()
	in := &c.In[0]
	switch {
	case c.err != nil || in.Quant == nil || !t.isRowsOf(in.Quant):
		return nil, t.explain("quantized_bytes", api.Errorf(ErrDType, "the tensor has no quantization scheme"))
	case slices.Equal(in.Shape, in.Quant.Shape):
		return slices.Clone(in.Data), nil
	}
	part := api.Quantized{Scheme: in.Quant.Scheme, Shape: in.Shape}
	rows, data := make([]int64, in.Shape[0]), make([]byte, part.ByteSize())
	for i := range rows {
		rows[i] = int64(i)
	}
	_, c.Threads = c.scope.limits()
	if err := c.copyRows(&part, data, rows); err != nil {
		return nil, t.explain("quantized_bytes", err)
	}
	return data, nil
}

// copyRows encodes the given rows of the first operand, a range of rows of its storage. It overwrites rows.
func (c *call) copyRows(dst *api.Quantized, data []byte, rows []int64) error {
	src := &c.In[0]
	if src.Offset > 0 && src.Len() > 0 {
		skipped := int64(src.Offset / (src.Len() / src.Shape[0]))
		for i := range rows {
			rows[i] += skipped
		}
	}
	to, from := codec.NewStorage(dst, data), codec.NewStorage(src.Quant, src.Data)
	return to.CopyRows(&c.Call, &from, rows)
}

// selectQuantizedRows is IndexSelect along axis 0 that copies codes. It returns
// nil where that cannot be done, and on an error, which the plain call reports.
func (t *Tensor) selectQuantizedRows(index *Tensor) *Tensor {
	if q := t.quantized(); q == nil || !codec.HasSeparableRows(q) || !t.isRowsOf(q) {
		return nil
	}
	c := begin(api.IndexSelect, t, index).withInt(api.AttrDim, 0)
	defer c.end()
	dispatcher, err := c.scope.chooseDispatcher()
	if err != nil || c.plan() != nil || c.scope.Err() != nil {
		return nil
	}
	wide := index.Cast(I64)
	defer wide.Release()
	rows, err := Values[int64](wide)
	if err != nil || slices.ContainsFunc(rows, func(row int64) bool { return row < 0 || row >= int64(t.dims[0]) }) {
		return nil
	}
	part := api.Quantized{Scheme: c.In[0].Quant.Scheme, Shape: c.Out[0].Shape}
	bytes, err := allocate(U8, []int{part.ByteSize()})
	if err != nil {
		return nil
	}
	c.Context, c.Threads = c.scope.limits()
	if dispatcher.RunOutside(&c.Call, func() error { return c.copyRows(&part, bytes.store.data, rows) }) != nil {
		bytes.Release()
		return nil
	}
	return c.scope.finish("index_select", bytes.encoding(part.Scheme, part.Shape), nil)
}

// copyOfQuantized returns v over a copy of its whole storage.
func (s *Scope) copyOfQuantized(v *api.View) (*Tensor, error) {
	bytes, err := s.copyOf(new(api.ViewOf(v.Data, len(v.Data))))
	if err != nil {
		return nil, err
	}
	store := bytes.store
	t := owning(store, F32, v.Shape)
	copy(t.strides(), v.Strides)
	t.offset, store.quant = v.Offset, v.Quant
	return t, nil
}
