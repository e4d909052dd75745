package numpy

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/sys/cpu"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/formats/internal/store"
)

const (
	// A .npy is the magic, a version, the header's length, the header and the data.
	magic = "\x93NUMPY"
	// maxHeaderSize and alignment are NumPy's.
	maxHeaderSize = 10000
	alignment     = 64
)

var typeCodes = map[api.DType]string{
	api.F64: "f8", api.F32: "f4", api.F16: "f2", api.Bool: "b1",
	api.I64: "i8", api.I32: "i4", api.I16: "i2", api.I8: "i1",
	api.U64: "u8", api.U32: "u4", api.U16: "u2", api.U8: "u1",
}

// readHeader returns an entry whose offset is the header's size.
func readHeader(r io.Reader, name string) (e store.Entry, err error) {
	e.Name = name
	read := func(n int) []byte {
		data := make([]byte, n)
		if e.Offset += int64(n); err == nil {
			_, err = io.ReadFull(r, data)
		}
		return data
	}
	start := read(len(magic) + 2)
	major, minor := start[len(magic)], start[len(magic)+1]
	var length uint32
	switch {
	case err != nil:
	case string(start[:len(magic)]) != magic:
		return e, store.Invalid("not a NumPy array")
	case major < 1 || major > 3 || minor != 0:
		return e, store.Invalid(".npy version %d.%d, but Kiln reads 1.0, 2.0 and 3.0", major, minor)
	case major == 1:
		length = uint32(binary.LittleEndian.Uint16(read(2)))
	default:
		length = binary.LittleEndian.Uint32(read(4))
	}
	if length > maxHeaderSize {
		return e, store.Invalid("a header of %d bytes is longer than the limit of %d", length, maxHeaderSize)
	}
	text := read(int(length))
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return e, store.Invalid("truncated file: it ends within its header")
	}
	if err == nil {
		err = describe(&e, string(text))
	}
	return e, err
}

func describe(e *store.Entry, header string) error {
	fields, _ := parseLiteral(header).(map[string]any)
	sizes, hasShape := fields["shape"].([]any)
	fortran, hasOrder := fields["fortran_order"].(bool)
	if len(fields) != 3 || fields["descr"] == nil || !hasShape || !hasOrder {
		return store.Invalid("invalid header %.200q: it needs a descr, a fortran_order and a shape", strings.TrimSpace(header))
	}
	shape := make([]int, len(sizes))
	for i, size := range sizes {
		var isInt bool
		if shape[i], isInt = size.(int); !isInt {
			return store.Invalid("invalid header: the shape must hold integers")
		}
	}
	if _, err := api.CountElements(shape); err != nil {
		return store.Invalid("invalid header: %v", err)
	}
	descr, plain := fields["descr"].(string)
	order, code := "=", descr
	if strings.IndexAny(descr, "<>|=") == 0 {
		order, code = descr[:1], descr[1:]
	}
	e.ColumnMajor, e.BigEndian = fortran, order == ">" || order != "<" && cpu.IsBigEndian
	for dtype, known := range typeCodes {
		if code == known {
			var err error
			e.Descriptor, err = api.Describe(dtype, shape...)
			return err
		}
	}
	if !plain {
		descr = "structured"
	} else if strings.HasPrefix(code, "O") {
		descr = "object (a pickle)"
	}
	e.Unsupported = &store.UnsupportedError{Name: e.Name, DType: descr, Shape: shape}
	return nil
}

// checkSize compares an entry from readHeader with the size of its whole .npy.
func checkSize(e *store.Entry, size int64) error {
	switch need, have, known := int64(e.ByteSize()), size-e.Offset, e.DType().Valid(); {
	case !known || need == have:
		return nil
	case need > have:
		return store.Invalid("truncated file: %v takes %d bytes, but only %d follow the header", e.Descriptor, need, have)
	default:
		return store.Invalid("%d bytes at the end belong to no tensor", have-need)
	}
}

func encodeHeader(d api.Descriptor) ([]byte, error) {
	code, known := typeCodes[d.DType()]
	if !known || d.IsQuantized() {
		return nil, api.Errorf(api.ErrDType, "NumPy cannot hold %v; convert it to f32, or save it as safetensors", d)
	}
	order, shape := "<", strings.Trim(api.FormatShape(d.Shape()), "[]")
	if d.DType().Size() == 1 {
		order = "|"
	}
	if d.Rank() == 1 {
		shape += ","
	}
	text := fmt.Sprintf("{'descr': '%s%s', 'fortran_order': False, 'shape': (%s), }", order, code, shape)
	start := []byte(magic + "\x01\x00")
	text += strings.Repeat(" ", -(len(start)+2+len(text)+1)&(alignment-1)) + "\n"
	return append(binary.LittleEndian.AppendUint16(start, uint16(len(text))), text...), nil
}
