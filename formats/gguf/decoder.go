package gguf

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"reflect"

	"github.com/kiln/kiln/formats/internal/store"
)

// decoder reads a header. After its first error it reads only zeros.
type decoder struct {
	reader         *bufio.Reader
	position, size int64
	scratch        []byte
	err            error
}

func (d *decoder) fail(format string, args ...any) {
	if d.err == nil {
		d.err = store.Invalid(format, args...)
	}
}

// fits checks that count items of at least size bytes each can follow.
func (d *decoder) fits(count uint64, size int) bool {
	switch {
	case count > uint64(d.size-d.position)/uint64(size):
		d.fail("truncated file: its header goes on past all %d bytes", d.size)
	case count > uint64(store.MaxHeaderSize-d.position)/uint64(size):
		d.fail("the header is longer than the limit of %d bytes", store.MaxHeaderSize)
	}
	return d.err == nil
}

// take returns the bytes of count items, which last until the next call, or nil on an error.
func (d *decoder) take(count uint64, size int) []byte {
	if !d.fits(count, size) {
		return nil
	}
	n := int(count) * size
	if cap(d.scratch) < n {
		d.scratch = make([]byte, n)
	}
	if _, err := io.ReadFull(d.reader, d.scratch[:n]); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		d.fail("truncated file: it ends within its header")
	} else {
		d.err = err
	}
	if d.position += int64(n); d.err != nil {
		return nil
	}
	return d.scratch[:n]
}

func (d *decoder) unsigned(size int) uint64 {
	var word [8]byte
	copy(word[:], d.take(1, size))
	return binary.LittleEndian.Uint64(word[:])
}

func (d *decoder) uint32() uint32 { return uint32(d.unsigned(4)) }
func (d *decoder) uint64() uint64 { return d.unsigned(8) }
func (d *decoder) string() string { return string(d.take(d.uint64(), 1)) }

// value reads a type and a value of it.
func (d *decoder) value() any {
	values := d.values(d.uint32(), 1, 0)
	if d.err != nil {
		return nil
	}
	return reflect.ValueOf(values).Index(0).Interface()
}

// values reads a slice.
func (d *decoder) values(kind uint32, count uint64, nesting int) any {
	switch {
	case kind >= uint32(len(valueTypes)):
		d.fail("metadata has the unknown type %d", kind)
	case nesting > maxNesting:
		d.fail("metadata has arrays nested deeper than the limit of %d", maxNesting)
	case kind == stringType:
		return repeat(d, count, d.string)
	case kind == arrayType:
		return repeat(d, count, func() any { return d.values(d.uint32(), d.uint64(), nesting+1) })
	default:
		if data := d.take(count, int(valueTypes[kind].Size())); d.err == nil {
			values := reflect.MakeSlice(reflect.SliceOf(valueTypes[kind]), int(count), int(count)).Interface()
			_, d.err = binary.Decode(data, binary.LittleEndian, values)
			return values
		}
	}
	return nil
}

// repeat reads items of at least 8 bytes each. Its slice grows with what is really there.
func repeat[T any](d *decoder, count uint64, read func() T) []T {
	items := make([]T, 0, min(count, 1024))
	for ; count > 0 && d.fits(count, 8); count-- {
		items = append(items, read())
	}
	return items
}
