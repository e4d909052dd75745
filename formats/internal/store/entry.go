package store

import (
	"encoding/binary"
	"slices"

	"golang.org/x/sys/cpu"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/tensor"
)

// Entry is one tensor of a file. The format has checked that the file can hold it.
type Entry struct {
	api.Parameter
	// Unsupported, if set, says why there is no descriptor.
	Unsupported *UnsupportedError

	Input  *Input
	Offset int64
	// Extract, if set, returns a copy of the bytes, in memory from Allocate.
	Extract func() ([]byte, error)
	// Compressed says that the bytes do not lie plainly at Offset.
	Compressed bool
	BigEndian  bool
	// ColumnMajor says that the first axis is the one whose elements are neighbours.
	ColumnMajor bool
}

func (e *Entry) load() (*tensor.Tensor, error) {
	if e.Unsupported != nil {
		return nil, e.Unsupported
	}
	read := e.read
	if e.ColumnMajor && e.Rank() > 1 {
		read = e.readColumnMajor
	}
	t, err := read(e.Descriptor)
	return t, InTensor(e.Name, err)
}

func (e *Entry) read(d api.Descriptor) (*tensor.Tensor, error) {
	swapped := e.BigEndian != cpu.IsBigEndian && !d.IsQuantized() && d.DType().Size() > 1
	aligned := d.IsQuantized() || e.Offset%int64(d.DType().Size()) == 0
	if m := e.Input.mapping; m != nil && !e.Compressed && aligned && !swapped && d.DType() != api.Bool && d.ByteSize() > 0 {
		if t := m.lend(d, e.Offset); t != nil {
			return t, t.Err()
		}
	}
	data, err := e.copyBytes()
	if err != nil {
		return nil, err
	}
	if d.DType() == api.Bool {
		// Go and the kernels rely on true being exactly 1.
		for i, b := range data {
			data[i] = min(b, 1)
		}
	}
	if swapped {
		swapBytes(data, d.DType().Size())
	}
	t := tensor.WrapStored(d, data)
	return t, t.Err()
}

func (e *Entry) copyBytes() ([]byte, error) {
	if e.Extract != nil {
		return e.Extract()
	}
	return e.Input.Copy(e.Offset, e.ByteSize())
}

// readColumnMajor returns a row-major copy, so that every loaded tensor owns its memory.
func (e *Entry) readColumnMajor(d api.Descriptor) (*tensor.Tensor, error) {
	shape, order := d.Shape(), make([]int, d.Rank())
	slices.Reverse(shape)
	for i := range order {
		order[i] = len(order) - 1 - i
	}
	reversed, err := api.Describe(d.DType(), shape...)
	if err != nil {
		return nil, err
	}
	stored, err := e.read(reversed)
	if err != nil {
		return nil, err
	}
	defer stored.Release()
	t := stored.Permute(order...).Clone()
	return t, t.Err()
}

func swapBytes(data []byte, size int) {
	switch size {
	case 2:
		for ; len(data) >= 2; data = data[2:] {
			binary.LittleEndian.PutUint16(data, binary.BigEndian.Uint16(data))
		}
	case 4:
		for ; len(data) >= 4; data = data[4:] {
			binary.LittleEndian.PutUint32(data, binary.BigEndian.Uint32(data))
		}
	case 8:
		for ; len(data) >= 8; data = data[8:] {
			binary.LittleEndian.PutUint64(data, binary.BigEndian.Uint64(data))
		}
	}
}
