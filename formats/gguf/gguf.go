// Package gguf reads and writes llama.cpp's GGUF files.
//
// Shapes are row-major, as everywhere in Kiln, and so the reverse of those that
// llama.cpp prints. Quantized tensors stay quantized. A [File] has the methods of
// formats.File.
package gguf

import (
	"io"
	"maps"

	"github.com/kiln/kiln/formats/internal/store"
	"github.com/kiln/kiln/tensor"
)

// File is an open file. Many goroutines may use it at once.
type File struct {
	*store.Set
	metadata Metadata
}

// Open opens a file and checks its header. Tensors from it are copies.
func Open(path string) (*File, error) { return store.Open(path, false, parse) }

// Map is [Open] for tensors that share the file's memory, and must not be written.
// The mapping lasts as long as the File or any of them.
func Map(path string) (*File, error) { return store.Open(path, true, parse) }

// Read is [Open] for the size bytes in source.
func Read(source io.ReaderAt, size int64) (*File, error) {
	return parse(&store.Input{ReaderAt: source, Size: size})
}

// Load copies every tensor of a file.
func Load(path string) (map[string]*tensor.Tensor, error) { return store.Load(path, Open) }

// Metadata returns a copy of the file's keys and values. Its slices are shared.
func (f *File) Metadata() Metadata { return maps.Clone(f.metadata) }
