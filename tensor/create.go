package tensor

import (
	"slices"
	"unsafe"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/dispatch"
)

// noScope is the receiver behind the functions that create a tensor outside any scope.
var noScope *Scope

// FromSlice returns a tensor with a copy of values, in row-major order. With no
// shape it is a vector; a shape that is empty but not nil gives rank 0.
func FromSlice[T Element](values []T, shape ...int) *Tensor {
	return FromSliceIn(nil, values, shape...)
}

// FromSliceIn is [FromSlice] for a tensor that belongs to s.
func FromSliceIn[T Element](s *Scope, values []T, shape ...int) *Tensor {
	if shape == nil {
		shape = []int{len(values)}
	}
	return s.fromBytes("from_slice", api.DTypeOf[T](), api.Bytes(values), shape)
}

// Scalar returns a tensor of rank 0.
func Scalar[T Element](value T) *Tensor {
	return noScope.fromBytes("scalar", api.DTypeOf[T](), api.Bytes([]T{value}), nil)
}

// Wrap is [FromSlice] without the copy: a change to values shows in the tensor,
// and the reverse. Releasing the tensor leaves values alone.
func Wrap[T Element](values []T, shape ...int) *Tensor {
	if shape == nil {
		shape = []int{len(values)}
	}
	return wrap("wrap", api.DTypeOf[T](), api.Bytes(values), shape)
}

// FromBytes returns a tensor with a copy of data: row-major elements in the
// machine's byte order. With no shape it has rank 0.
func FromBytes(dtype DType, data []byte, shape ...int) *Tensor {
	return noScope.FromBytes(dtype, data, shape...)
}

// FromBytes is the function [FromBytes] for a tensor that belongs to s.
func (s *Scope) FromBytes(dtype DType, data []byte, shape ...int) *Tensor {
	if err := s.checkBools(dtype, data); err != nil {
		return notCreated("from_bytes", dtype, shape, err)
	}
	return s.fromBytes("from_bytes", dtype, data, shape)
}

// WrapBytes is [FromBytes] without the copy. data must be aligned to the size of
// an element. If it must not be written, follow with [Tensor.ReadOnly].
func WrapBytes(dtype DType, data []byte, shape ...int) *Tensor {
	err := noScope.checkBools(dtype, data)
	if size := uintptr(dtype.Size()); size > 0 && len(data) > 0 && uintptr(unsafe.Pointer(&data[0]))%size != 0 {
		err = api.Errorf(ErrArgument, "the data is not aligned to %d bytes; copy it with FromBytes", size)
	}
	if err != nil {
		return notCreated("wrap_bytes", dtype, shape, err)
	}
	return wrap("wrap_bytes", dtype, data, shape)
}

func (s *Scope) fromBytes(op string, dtype DType, data []byte, shape []int) *Tensor {
	if err := checkFills(dtype, data, shape); err != nil {
		return notCreated(op, dtype, shape, err)
	}
	return s.create(op, dtype, shape, func(dst []byte) error {
		if len(dst) <= taskBytes {
			copy(dst, data)
			return nil
		}
		return s.inTasks(len(dst), taskBytes, func(first, last int) { copy(dst[first:last], data[first:]) })
	})
}

func wrap(op string, dtype DType, data []byte, shape []int) *Tensor {
	if err := checkFills(dtype, data, shape); err != nil {
		return notCreated(op, dtype, shape, err)
	}
	return rowMajor(&storage{data: slices.Clip(data)}, dtype, shape)
}

// create returns a row-major tensor of s. fill writes all of its memory.
func (s *Scope) create(op string, dtype DType, shape []int, fill func(dst []byte) error) *Tensor {
	if err := s.Err(); err != nil {
		return notCreated(op, dtype, shape, err)
	}
	t, err := allocate(dtype, shape)
	if err != nil {
		return notCreated(op, dtype, shape, err)
	}
	return s.finish(op, t, fill(t.store.data))
}

// finish hands a new tensor to s, unless filling it gave an error.
func (s *Scope) finish(op string, t *Tensor, err error) *Tensor {
	if err == nil {
		err = s.hand(t)
	}
	if err != nil {
		t.Release()
		return t.refuse(op, err)
	}
	return t
}

// copyOf returns a row-major copy of v, made under the limits of s but not yet handed to it.
func (s *Scope) copyOf(v *api.View) (*Tensor, error) {
	t, err := allocate(v.DType, v.Shape)
	if err != nil {
		return nil, err
	}
	ctx, threads := s.limits()
	if err := dispatch.Copy(ctx, threads, t.fresh(), v); err != nil {
		t.Release()
		return nil, err
	}
	return t, nil
}

func notCreated(op string, dtype DType, shape []int, cause error) *Tensor {
	return failed(op+"("+dtype.String()+api.FormatShape(shape)+")", cause)
}

// allocate returns an uncleared, row-major tensor of no scope.
func allocate(dtype DType, shape []int) (*Tensor, error) {
	bytes, err := checkShape(dtype, shape)
	if err != nil {
		return nil, err
	}
	store, err := newStorage(bytes)
	if err != nil {
		return nil, err
	}
	return rowMajor(store, dtype, shape), nil
}

// owning returns the owner of a new storage, with its strides still to be set.
func owning(store *storage, dtype DType, shape []int) *Tensor {
	t := newTensor(len(shape))
	t.store, t.generation, t.dtype, t.owner = store, store.generation(), dtype, true
	copy(t.dims, shape)
	return t
}

func rowMajor(store *storage, dtype DType, shape []int) *Tensor {
	t := owning(store, dtype, shape)
	t.layout().SetRowMajor()
	return t
}

// fresh describes a tensor that nobody else has seen yet, and so needs no pin.
func (t *Tensor) fresh() *api.View {
	return &api.View{DType: t.dtype, Layout: *t.layout(), Data: t.store.data}
}

// checkShape returns the size of a contiguous tensor, if there can be one in memory.
func checkShape(dtype DType, shape []int) (bytes int, err error) {
	if !dtype.Valid() {
		return 0, api.Errorf(ErrDType, "%v is not a dtype", dtype)
	}
	n, err := api.CountElements(shape)
	if err != nil {
		return 0, err
	}
	return n * dtype.Size(), dispatch.CheckMemory(n * dtype.Size())
}

// checkFills checks that data is exactly the elements of a shape. It may be
// larger than memory, as a mapped file can be.
func checkFills(dtype DType, data []byte, shape []int) error {
	n, err := api.CountElements(shape)
	switch size := dtype.Size(); {
	case !dtype.Valid():
		return api.Errorf(ErrDType, "%v is not a dtype", dtype)
	case err != nil:
		return err
	case len(data)%size != 0:
		return api.Errorf(ErrShape, "%d bytes are not a whole number of elements", len(data))
	case len(data) != n*size:
		return api.Errorf(ErrShape, "the shape takes %d values, not %d", n, len(data)/size)
	}
	return nil
}

func (s *Scope) checkBools(dtype DType, data []byte) error {
	for first := 0; dtype == Bool && first < len(data); first += taskBytes {
		if err := s.Err(); err != nil {
			return err
		}
		part := data[first:min(first+taskBytes, len(data))]
		if i := slices.IndexFunc(part, func(b byte) bool { return b > 1 }); i >= 0 {
			return api.Errorf(ErrArgument, "byte %d is %d, but a bool is 0 or 1", first+i, part[i])
		}
	}
	return nil
}
