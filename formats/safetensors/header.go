package safetensors

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/formats/internal/sniff"
	"github.com/kiln/kiln/formats/internal/store"
)

const (
	// A file is the header's length, the header in JSON, and the data.
	lengthSize  = 8
	metadataKey = "__metadata__"
)

var dtypes = map[string]api.DType{
	"F64": api.F64, "F32": api.F32, "F16": api.F16, "BF16": api.BF16,
	"I64": api.I64, "I32": api.I32, "I16": api.I16, "I8": api.I8,
	"U64": api.U64, "U32": api.U32, "U16": api.U16, "U8": api.U8, "BOOL": api.Bool,
}

// fields is a tensor's JSON.
type fields struct {
	DType   string  `json:"dtype"`
	Shape   []int   `json:"shape"`
	Offsets []int64 `json:"data_offsets"`
}

// entry is one tensor of the header. Its bytes are data[Offset:end].
type entry struct {
	store.Entry
	end int64
}

type header struct {
	entries  []*entry // in the order of their data
	metadata map[string]string
}

func parse(in *store.Input) (*File, error) {
	start, err := in.Start()
	if err != nil {
		return nil, err
	}
	length, err := headerLength(start, in.Size)
	if err != nil {
		return nil, err
	}
	text := make([]byte, length)
	if err := in.Fill(text, lengthSize); err != nil {
		return nil, err
	}
	var h header
	if err := h.parse(text); err != nil {
		return nil, store.Invalid("invalid header: %v", err)
	}
	if err := h.checkCoverage(in.Size - lengthSize - length); err != nil {
		return nil, err
	}
	if err := h.restoreSchemes(); err != nil {
		return nil, err
	}
	entries := make([]store.Entry, len(h.entries))
	for i, e := range h.entries {
		e.Input, e.Offset = in, e.Offset+lengthSize+length
		entries[i] = e.Entry
	}
	set, err := store.NewSet(entries, in)
	if err != nil {
		return nil, err
	}
	return &File{set, h.metadata}, nil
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
	case length <= store.MaxHeaderSize && int64(length) <= size-lengthSize:
		return int64(length), nil
	case length <= store.MaxHeaderSize:
		return 0, store.Invalid("truncated file: the header alone takes %d bytes, but there are %d in all", length, size)
	case other != "":
		return 0, store.Invalid("not a safetensors file but %s", other)
	case size <= lengthSize:
		return 0, store.Invalid("truncated file: it has only %d bytes", size)
	default:
		return 0, store.Invalid("not a safetensors file: it does not start with a JSON header of at most %d bytes", store.MaxHeaderSize)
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
		case len(h.entries) >= store.MaxTensors:
			err = fmt.Errorf("is past the limit of %d tensors", store.MaxTensors)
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
	slices.SortStableFunc(h.entries, func(a, b *entry) int {
		return cmp.Or(cmp.Compare(a.Offset, b.Offset), cmp.Compare(a.end, b.end))
	})
	return nil
}

func (h *header) parseEntry(name string, decoder *json.Decoder) error {
	var fields fields
	if err := decoder.Decode(&fields); err != nil {
		return err
	}
	if fields.DType == "" || fields.Shape == nil || len(fields.Offsets) != 2 {
		return errors.New("needs a dtype, a shape and two data_offsets")
	}
	if len(fields.Shape) > api.MaxRank {
		return fmt.Errorf("%d axes are more than the limit of %d", len(fields.Shape), api.MaxRank)
	}
	e := &entry{end: fields.Offsets[1]}
	e.Name, e.Offset = name, fields.Offsets[0]
	if e.Offset < 0 || e.end < e.Offset {
		return fmt.Errorf("data_offsets %d are not a range", fields.Offsets)
	}
	if dtype, ok := dtypes[fields.DType]; ok {
		var err error
		if e.Descriptor, err = api.Describe(dtype, fields.Shape...); err != nil {
			return err
		}
		if need := int64(e.ByteSize()); need != e.end-e.Offset {
			return fmt.Errorf("%v takes %d bytes, but its data_offsets span %d", e.Descriptor, need, e.end-e.Offset)
		}
	} else {
		e.Unsupported = &store.UnsupportedError{Name: name, DType: fields.DType, Shape: fields.Shape}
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
		case e.Offset < end:
			return store.Invalid("tensor %.200q overlaps the one before it", e.Name)
		case e.Offset > end:
			return store.Invalid("%d bytes before tensor %.200q belong to no tensor", e.Offset-end, e.Name)
		}
		end = e.end
	}
	switch {
	case end > dataSize:
		return store.Invalid("truncated file: the tensors take %d bytes, but only %d follow the header", end, dataSize)
	case end < dataSize:
		return store.Invalid("%d bytes at the end belong to no tensor", dataSize-end)
	}
	return nil
}
