// Package formats opens and saves weight files of any format that Kiln knows. Its
// subpackages offer what is particular to each; docs/files.md is the manual.
package formats

import (
	"bytes"
	"context"
	"path/filepath"
	"strings"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/formats/gguf"
	"github.com/kiln/kiln/formats/internal/store"
	"github.com/kiln/kiln/formats/numpy"
	"github.com/kiln/kiln/formats/safetensors"
	"github.com/kiln/kiln/tensor"
)

// The causes of every format's errors, for [errors.Is].
var (
	// ErrFormat means that a file is truncated, inconsistent or in another format.
	ErrFormat = store.ErrFormat
	// ErrNotFound means that a file has no tensor of the name asked for.
	ErrNotFound = store.ErrNotFound
)

// UnsupportedError has the Name, DType and Shape of a tensor whose dtype Kiln lacks.
// It matches [errors.ErrUnsupported].
type UnsupportedError = store.UnsupportedError

// Source yields tensors to save one at a time, so they need not fit in memory
// together. Its methods are the first two of [File]. Saving releases each tensor.
type Source = store.Source

// Tensors is a map from names to tensors as a [Source], which never releases them.
type Tensors = store.Map

// File is an open *safetensors.File, *gguf.File or *numpy.File. Many goroutines may use it at once.
type File interface {
	// Parameters describes the tensors that can be read, in the order of their data.
	Parameters() []api.Parameter
	// Tensor reads one tensor without the rest. It belongs to no scope.
	Tensor(name string) (*tensor.Tensor, error)
	// Tensors reads every tensor. If some have a dtype that Kiln lacks, it returns
	// the others, and an error that holds an [UnsupportedError] for each of those.
	Tensors() (map[string]*tensor.Tensor, error)
	// Unsupported describes the tensors that Parameters leaves out.
	Unsupported() []*UnsupportedError
	// Has reports whether there is a tensor of this name.
	Has(name string) bool
	// Close closes the file. The tensors read from it stay valid.
	Close() error
}

// Format is a kind of weight file.
type Format string

// The formats.
const (
	Safetensors Format = "safetensors"
	// Shards is the index of a safetensors checkpoint in several files.
	Shards Format = "json"
	GGUF   Format = "gguf"
	NPY    Format = "npy"
	NPZ    Format = "npz"
)

// FormatOf returns the format that a path's extension names.
func FormatOf(path string) (Format, error) {
	switch f := Format(strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))); f {
	case Safetensors, Shards, GGUF, NPY, NPZ:
		return f, nil
	}
	return "", api.Errorf(api.ErrArgument, "%s: the name must end in .safetensors, .safetensors.index.json, .gguf, .npy or .npz", path)
}

// Open opens a file and checks its header. Tensors from it are copies. The
// format is the one that the extension names, or else the first bytes.
func Open(path string) (File, error) { return open(path, safetensors.Open, gguf.Open, numpy.Open) }

// Map is [Open] for tensors that share the file's memory, and must not be written.
// The mapping lasts as long as the File or any of them.
func Map(path string) (File, error) { return open(path, safetensors.Map, gguf.Map, numpy.Map) }

func open(path string, openSafetensors func(string) (*safetensors.File, error),
	openGGUF func(string) (*gguf.File, error), openNumPy func(string) (*numpy.File, error),
) (file File, err error) {
	format, err := FormatOf(path)
	if err != nil {
		found, err := store.Open(path, false, guess)
		if err != nil {
			return nil, err
		}
		format = *found
	}
	switch format {
	case GGUF:
		file, err = openGGUF(path)
	case NPY, NPZ:
		file, err = openNumPy(path)
	default:
		file, err = openSafetensors(path)
	}
	if err != nil {
		return nil, err
	}
	return file, nil
}

// guess falls back on the format that has no signature, whose errors name other files.
func guess(in *store.Input) (*Format, error) {
	defer in.Close()
	start, err := in.Start()
	for signature, format := range map[string]Format{"GGUF": GGUF, "\x93NUMPY": NPY, "PK\x03\x04": NPZ} {
		if bytes.HasPrefix(start, []byte(signature)) {
			return &format, err
		}
	}
	return new(Safetensors), err
}

// Load copies every tensor of a file, as [File.Tensors] does.
func Load(path string) (map[string]*tensor.Tensor, error) { return store.Load(path, Open) }

// Metadata returns a file's keys and values: text for safetensors, typed values for GGUF, and none for NumPy.
func Metadata(file File) map[string]any {
	metadata := map[string]any{}
	switch file := file.(type) {
	case *gguf.File:
		return file.Metadata()
	case *safetensors.File:
		for key, text := range file.Metadata() {
			metadata[key] = text
		}
	}
	return metadata
}

// Save writes tensors in the format that the extension names. A failure leaves the old file as it was.
func Save(path string, tensors map[string]*tensor.Tensor) error {
	return SaveFrom(context.Background(), path, Tensors(tensors), SaveOptions{})
}

// SaveOptions are the options of [SaveFrom].
type SaveOptions struct {
	// Metadata is stored as far as the format can: GGUF takes all of it,
	// safetensors the values that are strings, and NumPy none.
	Metadata map[string]any
	// ShardSize is the bytes of tensors in one of [Shards], or 0 for [safetensors.DefaultShardSize].
	ShardSize int64
}

// SaveFrom is [Save] for a [Source].
func SaveFrom(ctx context.Context, path string, source Source, o SaveOptions) error {
	texts := map[string]string{}
	for key, value := range o.Metadata {
		if text, ok := value.(string); ok {
			texts[key] = text
		}
	}
	switch format, err := FormatOf(path); {
	case err != nil:
		return err
	case format == GGUF:
		return gguf.SaveFrom(ctx, path, source, o.Metadata)
	case format == NPY || format == NPZ:
		return numpy.SaveFrom(ctx, path, source)
	case format == Shards && o.ShardSize != 0:
		return safetensors.SaveShards(ctx, path, source, texts, o.ShardSize)
	}
	return safetensors.SaveFrom(ctx, path, source, texts)
}
