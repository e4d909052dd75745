// Package safetensors reads weight files in the safetensors format.
//
// [Load] reads a whole file. [Open] reads and checks only the header, after
// which [Reader.Tensor] reads one tensor without the rest. Tensors are copies,
// so they outlive the file.
package safetensors

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/formats/internal/raw"
	"github.com/kiln/kiln/tensor"
)

// The causes of this package's errors, for [errors.Is].
var (
	// ErrFormat means that a file is truncated, inconsistent or in another format.
	ErrFormat = errors.New("not a valid safetensors file")
	// ErrNotFound means that a file has no tensor of the name asked for.
	ErrNotFound = errors.New("no such tensor")
)

// UnsupportedError describes a tensor whose dtype Kiln lacks, such as F8_E4M3.
// It matches [errors.ErrUnsupported].
type UnsupportedError struct {
	Name, DType string
	Shape       []int
}

func (e *UnsupportedError) Error() string {
	return fmt.Sprintf("tensor %.200q has dtype %.20q, which Kiln lacks", e.Name, e.DType)
}

// Unwrap returns [errors.ErrUnsupported].
func (e *UnsupportedError) Unwrap() error { return errors.ErrUnsupported }

// Reader reads the tensors of one file. Many goroutines may use it at once.
type Reader struct {
	source io.ReaderAt
	header *header
}

// NewReader reads and checks the header of the size bytes in source.
func NewReader(source io.ReaderAt, size int64) (*Reader, error) {
	h, err := readHeader(source, size)
	if err != nil {
		return nil, err
	}
	return &Reader{source, h}, nil
}

// Metadata returns a copy of the header's free-form text.
func (r *Reader) Metadata() map[string]string { return maps.Clone(r.header.metadata) }

// Parameters describes the tensors that can be read, in the order of their data.
func (r *Reader) Parameters() []api.Parameter {
	var parameters []api.Parameter
	for _, e := range r.header.entries {
		if e.unsupported == nil {
			parameters = append(parameters, e.descriptor.Named(e.name))
		}
	}
	return parameters
}

// Unsupported describes the tensors that [Reader.Parameters] leaves out.
func (r *Reader) Unsupported() []*UnsupportedError {
	var unsupported []*UnsupportedError
	for _, e := range r.header.entries {
		if e.unsupported != nil {
			unsupported = append(unsupported, e.unsupported)
		}
	}
	return unsupported
}

// Tensor reads one tensor into new memory that belongs to no scope.
func (r *Reader) Tensor(name string) (*tensor.Tensor, error) {
	i, ok := r.header.index[name]
	if !ok {
		return nil, api.Errorf(ErrNotFound, "no tensor is named %.200q", name)
	}
	e := &r.header.entries[i]
	if e.unsupported != nil {
		return nil, e.unsupported
	}
	t, err := raw.Read(e.descriptor, func(data []byte) error {
		return readAt(r.source, data, r.header.dataStart+e.begin)
	})
	if err != nil {
		return nil, fmt.Errorf("tensor %.200q: %w", name, err)
	}
	return t, nil
}

// Tensors reads every tensor. If some have a dtype that Kiln lacks, it returns
// the others, and an error that holds an [UnsupportedError] for each of those.
func (r *Reader) Tensors() (map[string]*tensor.Tensor, error) {
	tensors := make(map[string]*tensor.Tensor, len(r.header.entries))
	var skipped []error
	for _, e := range r.header.entries {
		if e.unsupported != nil {
			skipped = append(skipped, e.unsupported)
			continue
		}
		t, err := r.Tensor(e.name)
		if err != nil {
			return nil, err
		}
		tensors[e.name] = t
	}
	return tensors, errors.Join(skipped...)
}

// File is a [Reader] of an open file.
type File struct {
	*Reader
	file *os.File
}

// Open opens a file and checks its header.
func Open(path string) (*File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	reader, err := readerOf(file)
	if err != nil {
		file.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return &File{reader, file}, nil
}

func readerOf(file *os.File) (*Reader, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, invalid("not a safetensors file but a directory, pipe or device")
	}
	return NewReader(file, info.Size())
}

// Close closes the file. The tensors read from it stay valid.
func (f *File) Close() error { return f.file.Close() }

// Load reads every tensor of a file, as [Reader.Tensors] does.
func Load(path string) (map[string]*tensor.Tensor, error) {
	f, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer f.file.Close()
	tensors, err := f.Tensors()
	if err != nil {
		err = fmt.Errorf("%s: %w", path, err)
	}
	return tensors, err
}
