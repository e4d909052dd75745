package gguf

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/formats/internal/store"
	"github.com/kiln/kiln/tensor"
)

// Save writes tensors to a file, which a failure leaves as it was. They may be
// floats, signed integers, or quantized in one of GGUF's encodings.
func Save(path string, tensors map[string]*tensor.Tensor, metadata Metadata) error {
	return SaveFrom(context.Background(), path, store.Map(tensors), metadata)
}

// SaveFrom is [Save] for a formats.Source, whose tensors it holds one at a time.
func SaveFrom(ctx context.Context, path string, source store.Source, metadata Metadata) error {
	return store.Save(path, func(w io.Writer) error { return Write(ctx, w, source, metadata) })
}

// Write is [SaveFrom] for any writer.
func Write(ctx context.Context, w io.Writer, source store.Source, metadata Metadata) error {
	parameters, err := store.Describe(source)
	if err != nil {
		return err
	}
	alignment, err := metadata.alignment()
	if err != nil {
		return err
	}
	header, err := encodeHeader(parameters, metadata, alignment)
	if err != nil {
		return err
	}
	if _, err := w.Write(header); err != nil {
		return err
	}
	if err := pad(w, len(header), alignment); err != nil {
		return err
	}
	for _, p := range parameters {
		if err := store.WriteTensor(ctx, w, source, p); err != nil {
			return err
		}
		if err := pad(w, p.ByteSize(), alignment); err != nil {
			return err
		}
	}
	return nil
}

func pad(w io.Writer, written int, alignment int64) error {
	_, err := w.Write(make([]byte, padding(int64(written), alignment)))
	return err
}

var little = binary.LittleEndian

// maxAlignment keeps an alignment copied from another file from filling the disk with padding.
const maxAlignment = 1 << 21

func encodeHeader(parameters []api.Parameter, metadata Metadata, alignment int64) (b []byte, err error) {
	b = little.AppendUint32([]byte(magic), version)
	b = little.AppendUint64(little.AppendUint64(b, uint64(len(parameters))), uint64(len(metadata)))
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		value := reflect.ValueOf(metadata[key])
		if !value.IsValid() {
			return nil, api.Errorf(api.ErrDType, "metadata %.200q is nil", key)
		}
		if b, err = appendType(appendString(b, key), value.Type()); err == nil {
			b, err = appendValue(b, value, 0)
		}
		if err != nil {
			return nil, fmt.Errorf("metadata %.200q: %w", key, err)
		}
	}
	var offset int64
	for _, p := range parameters {
		number, err := typeNumber(p.Descriptor)
		if err != nil {
			return nil, store.InTensor(p.Name, err)
		}
		b = little.AppendUint32(appendString(b, p.Name), uint32(p.Rank()))
		for _, size := range slices.Backward(p.Shape()) {
			b = little.AppendUint64(b, uint64(size))
		}
		b = little.AppendUint64(little.AppendUint32(b, number), uint64(offset))
		offset += int64(p.ByteSize())
		offset += padding(offset, alignment)
	}
	if len(b) > store.MaxHeaderSize || len(metadata) > maxKeys || alignment > maxAlignment {
		return nil, api.Errorf(api.ErrTooLarge, "a header is limited to %d bytes, %d keys and an alignment of %d",
			store.MaxHeaderSize, maxKeys, maxAlignment)
	}
	return b, nil
}

func typeNumber(d api.Descriptor) (uint32, error) {
	for number, kind := range tensorTypes {
		if kind == (tensorType{d.DType(), d.Scheme().Encoding}) {
			return number, nil
		}
	}
	if d.IsQuantized() {
		return 0, api.Errorf(api.ErrDType, "GGUF cannot hold the scheme %v; quantize to q8_0 or q4_0", d.Scheme())
	}
	return 0, api.Errorf(api.ErrDType, "GGUF cannot hold %v, only floats and signed integers", d.DType())
}

func appendString(b []byte, s string) []byte {
	return append(little.AppendUint64(b, uint64(len(s))), s...)
}

func appendType(b []byte, t reflect.Type) ([]byte, error) {
	number := slices.Index(valueTypes, t)
	if t.Kind() == reflect.Slice {
		number = arrayType
	}
	if number < 0 {
		return nil, api.Errorf(api.ErrDType, "GGUF cannot hold a %v; a number needs a stated width, such as uint32", t)
	}
	return little.AppendUint32(b, uint32(number)), nil
}

// appendValue takes a value whose type appendType has accepted.
func appendValue(b []byte, v reflect.Value, nesting int) (_ []byte, err error) {
	switch v.Kind() {
	case reflect.String:
		return appendString(b, v.String()), nil
	case reflect.Interface:
		if v = v.Elem(); v.Kind() != reflect.Slice {
			return nil, api.Errorf(api.ErrDType, "a []any must hold only slices")
		}
	case reflect.Slice:
	default:
		return binary.Append(b, little, v.Interface())
	}
	if nesting >= maxNesting {
		return nil, api.Errorf(api.ErrTooLarge, "arrays are nested deeper than the limit of %d", maxNesting)
	}
	if b, err = appendType(b, v.Type().Elem()); err != nil {
		return nil, err
	}
	b = little.AppendUint64(b, uint64(v.Len()))
	for i := 0; i < v.Len() && err == nil; i++ {
		b, err = appendValue(b, v.Index(i), nesting+1)
	}
	return b, err
}
