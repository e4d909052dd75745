package safetensors

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/formats/internal/sniff"
)

const (
	// A file is the header's length, the header in JSON, and the data.
	lengthSize = 8
	// maxHeaderSize is the reference implementation's limit.
	maxHeaderSize = 100_000_000
	metadataKey   = "__metadata__"
)

var dtypes = map[string]api.DType{
	"F64": api.F64, "F32": api.F32, "F16": api.F16, "BF16": api.BF16,
	"I64": api.I64, "I32": api.I32, "I16": api.I16, "I8": api.I8,
	"U64": api.U64, "U32": api.U32, "U16": api.U16, "U8": api.U8, "BOOL": api.Bool,
}

// entry is one tensor of the header. Its bytes are data[begin:end].
type entry struct {
	name       string
	begin, end int64
	descriptor api.Descriptor
	// unsupported, if set, says why the tensor has no descriptor.
	unsupported *UnsupportedError
}

type header struct {
	entries   []entry // in the order of their data
	index     map[string]int
	metadata  map[string]string
	dataStart int64
}

func invalid(format string, args ...any) error { return api.Errorf(ErrFormat, format, args...) }

func readHeader(r io.ReaderAt, size int64) (*header, error) {
	start := make([]byte, min(max(size, 0), sniff.Size))
	if err := readAt(r, start, 0); err != nil {
		return nil, err
	}
	length, err := headerLength(start, size)
	if err != nil {
		return nil, err
	}
	text := make([]byte, length)
	if err := readAt(r, text, lengthSize); err != nil {
		return nil, err
	}
	h := &header{dataStart: lengthSize + length}
	if err := h.parse(text); err != nil {
		return nil, invalid("invalid header: %v", err)
	}
	return h, h.checkCoverage(size - h.dataStart)
}

// headerLength checks the length that a file starts with against its size. It
// asks what else the file may be only afterwards, since a true length can look
// like another format's signature.
func headerLength(start []byte, size int64) (int64, error) {
	length := uint64(math.MaxUint64)
	if len(start) > lengthSize && bytes.HasPrefix(bytes.TrimLeft(start[lengthSize:], " \t\r\n"), []byte("{")) {
		length = binary.LittleEndian.Uint64(start)
	}
	switch other := sniff.Identify(start); {
	case length <= maxHeaderSize && int64(length) <= size-lengthSize:
		return int64(length), nil
	case length <= maxHeaderSize:
		return 0, invalid("truncated file: the header alone takes %d bytes, but there are %d in all", length, size)
	case other != "":
		return 0, invalid("not a safetensors file but %s", other)
	case size <= lengthSize:
		return 0, invalid("truncated file: it has only %d bytes", size)
	default:
		return 0, invalid("not a safetensors file: it does not start with a JSON header of at most %d bytes", maxHeaderSize)
	}
}

// parse goes key by key, because decoding into a map would hide duplicates.
func (h *header) parse(text []byte) error {
	if !utf8.Valid(text) || !json.Valid(text) {
		return errors.New("it is not JSON in UTF-8")
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	if _, err := decoder.Token(); err != nil {
		return err
	}
	seen := map[string]bool{}
	for decoder.More() {
		key, err := decoder.Token()
		if err != nil {
			return err
		}
		name, _ := key.(string)
		switch {
		case seen[name]:
			err = errors.New("appears twice")
		case name == metadataKey:
			err = decoder.Decode(&h.metadata)
		default:
			err = h.parseEntry(name, decoder)
		}
		if err != nil {
			return fmt.Errorf("%.200q: %w", name, err)
		}
		seen[name] = true
	}
	slices.SortStableFunc(h.entries, func(a, b entry) int {
		return cmp.Or(cmp.Compare(a.begin, b.begin), cmp.Compare(a.end, b.end))
	})
	h.index = make(map[string]int, len(h.entries))
	for i, e := range h.entries {
		h.index[e.name] = i
	}
	return nil
}

func (h *header) parseEntry(name string, decoder *json.Decoder) error {
	var fields struct {
		DType   string  `json:"dtype"`
		Shape   []int   `json:"shape"`
		Offsets []int64 `json:"data_offsets"`
	}
	if err := decoder.Decode(&fields); err != nil {
		return err
	}
	if fields.DType == "" || fields.Shape == nil || len(fields.Offsets) != 2 {
		return errors.New("needs a dtype, a shape and two data_offsets")
	}
	e := entry{name: name, begin: fields.Offsets[0], end: fields.Offsets[1]}
	if e.begin < 0 || e.end < e.begin {
		return fmt.Errorf("data_offsets %d are not a range", fields.Offsets)
	}
	if dtype, ok := dtypes[fields.DType]; ok {
		var err error
		if e.descriptor, err = api.Describe(dtype, fields.Shape...); err != nil {
			return err
		}
		if need := int64(e.descriptor.ByteSize()); need != e.end-e.begin {
			return fmt.Errorf("%v takes %d bytes, but its data_offsets span %d", e.descriptor, need, e.end-e.begin)
		}
	} else {
		e.unsupported = &UnsupportedError{Name: name, DType: fields.DType, Shape: fields.Shape}
	}
	h.entries = append(h.entries, e)
	return nil
}

// checkCoverage requires, as the format does, that the tensors tile the data.
// So loading them all never takes more memory than the file's size.
func (h *header) checkCoverage(dataSize int64) error {
	var end int64
	for _, e := range h.entries {
		switch {
		case e.begin < end:
			return invalid("tensor %.200q overlaps the one before it", e.name)
		case e.begin > end:
			return invalid("%d bytes before tensor %.200q belong to no tensor", e.begin-end, e.name)
		}
		end = e.end
	}
	switch {
	case end > dataSize:
		return invalid("truncated file: the tensors take %d bytes, but only %d follow the header", end, dataSize)
	case end < dataSize:
		return invalid("%d bytes at the end belong to no tensor", dataSize-end)
	}
	return nil
}

func readAt(r io.ReaderAt, dst []byte, offset int64) error {
	_, err := io.ReadFull(io.NewSectionReader(r, offset, int64(len(dst))), dst)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return invalid("truncated file: it ends before byte %d", offset+int64(len(dst)))
	}
	return err
}
