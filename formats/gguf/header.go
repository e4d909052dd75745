package gguf

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"math"
	"math/bits"
	"slices"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/formats/internal/sniff"
	"github.com/kiln/kiln/formats/internal/store"
)

func parse(in *store.Input) (*File, error) {
	start, err := in.Start()
	if err != nil {
		return nil, err
	}
	if !bytes.HasPrefix([]byte(magic), start[:min(len(start), len(magic))]) {
		return nil, store.Invalid("not a GGUF file%s", sniff.But(start))
	}
	d := &decoder{reader: bufio.NewReaderSize(io.NewSectionReader(in, 0, in.Size), 64<<10), size: max(in.Size, 0)}
	d.take(1, len(magic))
	d.version()
	tensors, keys := d.uint64(), d.uint64()
	if tensors > store.MaxTensors || keys > maxKeys {
		d.fail("%d tensors and %d keys are more than the limits of %d and %d", tensors, keys, store.MaxTensors, maxKeys)
	}
	metadata := d.metadata(keys)
	entries := repeat(d, tensors, func() store.Entry { return d.entry(in) })
	if d.err != nil {
		return nil, d.err
	}
	alignment, err := metadata.alignment()
	if err != nil {
		return nil, store.Invalid("%v", err)
	}
	if err := place(entries, d.position+padding(d.position, alignment), in.Size, alignment); err != nil {
		return nil, err
	}
	set, err := store.NewSet(entries, in)
	if err != nil {
		return nil, err
	}
	return &File{set, metadata}, nil
}

func (d *decoder) version() {
	switch v := d.uint32(); {
	case v == 2 || v == version:
	case v != 0 && bits.ReverseBytes32(v) <= version:
		d.fail("a big-endian GGUF file, which Kiln does not read; convert it with gguf-convert-endian")
	default:
		d.fail("GGUF version %d, but Kiln reads versions 2 and %d", v, version)
	}
}

func (d *decoder) metadata(keys uint64) Metadata {
	metadata := Metadata{}
	for ; keys > 0 && d.err == nil; keys-- {
		key := d.string()
		if _, seen := metadata[key]; seen {
			d.fail("metadata %.200q appears twice", key)
		}
		metadata[key] = d.value()
	}
	return metadata
}

// entry reads one tensor's description. Its offset counts from the start of the data.
func (d *decoder) entry(in *store.Input) store.Entry {
	e := store.Entry{Input: in}
	e.Name = d.string()
	rank := d.uint32()
	if rank > api.MaxRank {
		d.fail("tensor %.200q has %d axes, more than the limit of %d", e.Name, rank, api.MaxRank)
		return e
	}
	shape := make([]int, rank)
	for i := range slices.Backward(shape) {
		shape[i] = int(min(d.uint64(), math.MaxInt))
	}
	number := d.uint32()
	e.Offset = int64(min(d.uint64(), math.MaxInt64))
	var err error
	switch kind, known := tensorTypes[number]; {
	case !known:
		name := cmp.Or(lackedTypes[number], fmt.Sprintf("ggml type %d", number))
		e.Unsupported = &store.UnsupportedError{Name: e.Name, DType: name, Shape: shape}
	case kind.encoding != 0:
		e.Descriptor, err = api.DescribeQuantized(api.Scheme{Encoding: kind.encoding}, shape...)
	default:
		e.Descriptor, err = api.Describe(kind.dtype, shape...)
	}
	if err != nil {
		d.fail("tensor %.200q: %v", e.Name, err)
	}
	return e
}

// place checks that the tensors lie apart and within the file, so loading them
// all never takes more memory than its size. It makes their offsets absolute.
func place(entries []store.Entry, dataStart, fileSize, alignment int64) error {
	slices.SortStableFunc(entries, func(a, b store.Entry) int { return cmp.Compare(a.Offset, b.Offset) })
	var end int64
	for i := range entries {
		e := &entries[i]
		if e.Unsupported != nil || e.ByteSize() == 0 {
			continue
		}
		switch size := int64(e.ByteSize()); {
		case e.Offset%alignment != 0:
			return store.Invalid("tensor %.200q is at offset %d, but the alignment is %d", e.Name, e.Offset, alignment)
		case e.Offset < end:
			return store.Invalid("tensor %.200q overlaps the one before it", e.Name)
		case e.Offset > fileSize-dataStart-size:
			return store.Invalid("truncated file: tensor %.200q goes on past all %d bytes", e.Name, fileSize)
		default:
			end, e.Offset = e.Offset+size, e.Offset+dataStart
		}
	}
	return nil
}
