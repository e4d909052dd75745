// Package numpy reads and writes NumPy's .npy and .npz files.
//
// [LoadArray] and [SaveArray] are for the one tensor of a .npy, and [Load] and
// [Save] for the named ones of a .npz. A [File] has the methods of formats.File.
package numpy

import (
	"bytes"
	"io"
	"path/filepath"
	"strings"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/formats/internal/sniff"
	"github.com/kiln/kiln/formats/internal/store"
	"github.com/kiln/kiln/tensor"
)

// File is an open .npz, or a .npy as one tensor named after the file. Many
// goroutines may use it at once.
type File struct{ *store.Set }

// Open opens a file of either kind and checks its headers. Tensors from it are copies.
func Open(path string) (*File, error) { return open(path, false) }

// Map is [Open] for tensors that share the file's memory, and must not be written.
// The mapping lasts as long as the File or any of them.
func Map(path string) (*File, error) { return open(path, true) }

func open(path string, mapped bool) (*File, error) {
	return store.Open(path, mapped, func(in *store.Input) (*File, error) { return parse(in, stem(path)) })
}

func stem(path string) string {
	return strings.ToValidUTF8(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), "\ufffd")
}

// Read is [Open] for the size bytes in source. The tensor of a .npy gets the given name.
func Read(source io.ReaderAt, size int64, name string) (*File, error) {
	return parse(&store.Input{ReaderAt: source, Size: size}, name)
}

// Load copies every tensor of a file.
func Load(path string) (map[string]*tensor.Tensor, error) { return store.Load(path, Open) }

// LoadArray copies the tensor of a file that has only one.
func LoadArray(path string) (*tensor.Tensor, error) {
	file, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	parameters, unsupported := file.Parameters(), file.Unsupported()
	switch count := len(parameters) + len(unsupported); {
	case count != 1:
		return nil, store.InFile(path, api.Errorf(api.ErrArgument, "it holds %d tensors, not one; use Load", count))
	case len(unsupported) > 0:
		return nil, store.InFile(path, unsupported[0])
	}
	t, err := file.Tensor(parameters[0].Name)
	return t, store.InFile(path, err)
}

func parse(in *store.Input, name string) (*File, error) {
	start, err := in.Start()
	if err != nil {
		return nil, err
	}
	var entries []store.Entry
	switch other := sniff.But(start); {
	case bytes.HasPrefix([]byte(magic), start[:min(len(start), len(magic))]):
		entries, err = arrayEntries(in, name)
	case bytes.HasPrefix([]byte("PK"), start[:min(len(start), 2)]):
		entries, err = archiveEntries(in)
	default:
		err = store.Invalid("not a NumPy file%s", other)
	}
	if err != nil {
		return nil, err
	}
	set, err := store.NewSet(entries, in)
	if err != nil {
		return nil, err
	}
	return &File{set}, nil
}

func arrayEntries(in *store.Input, name string) ([]store.Entry, error) {
	e, err := readHeader(io.NewSectionReader(in, 0, in.Size), name)
	if err != nil {
		return nil, err
	}
	e.Input = in
	// numpy.save can append arrays to one file, of which numpy.load gives the first.
	size, end, next := in.Size, e.Offset+int64(e.ByteSize()), make([]byte, len(magic))
	if end < size && in.Fill(next, end) == nil && string(next) == magic {
		size = end
	}
	return []store.Entry{e}, checkSize(&e, size)
}
