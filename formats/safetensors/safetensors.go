// Package safetensors reads and writes weight files in the safetensors format.
//
// [Load] reads a whole file. [Open] reads and checks only the header, after which
// a [File], with the methods of formats.File, reads one tensor without the rest.
package safetensors

import (
	"io"
	"maps"

	"github.com/kiln/kiln/formats/internal/store"
	"github.com/kiln/kiln/tensor"
)

// File is an open file. Many goroutines may use it at once.
type File struct {
	*store.Set
	metadata map[string]string
}

// Open opens a file and checks its header. Tensors from it are copies.
// A path that ends in ".json" is the index of a sharded checkpoint.
func Open(path string) (*File, error) { return open(path, false) }

// Map is [Open] for tensors that share the file's memory, and must not be written.
// The mapping lasts as long as the File or any of them.
func Map(path string) (*File, error) { return open(path, true) }

func open(path string, mapped bool) (*File, error) {
	if isIndex(path) {
		return openShards(path, mapped)
	}
	return store.Open(path, mapped, parse)
}

// Read is [Open] for the size bytes in source.
func Read(source io.ReaderAt, size int64) (*File, error) {
	return parse(&store.Input{ReaderAt: source, Size: size})
}

// Load copies every tensor of a file.
func Load(path string) (map[string]*tensor.Tensor, error) { return store.Load(path, Open) }

// Metadata returns a copy of the header's free-form text.
func (f *File) Metadata() map[string]string { return maps.Clone(f.metadata) }
