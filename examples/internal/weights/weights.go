// Package weights reads the files of a checkpoint for the model examples.
package weights

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"

	"github.com/kiln/kiln/formats"
	"github.com/kiln/kiln/tensor"
)

// Any stands for a size that the file decides.
const Any = -1

// Read returns a parameter as the file holds it. It must have the given shape.
func Read(file formats.File, name string, shape ...int) *tensor.Tensor {
	t, err := file.Tensor(name)
	if err != nil {
		return tensor.Failed(err)
	}
	if !slices.EqualFunc(t.Shape(), shape, func(size, want int) bool { return size == want || want == Any }) {
		return tensor.Failed(fmt.Errorf("%v does not have the shape %d that the model implies", t.Descriptor().Named(name), shape))
	}
	return t
}

// Loader holds a model's weights while they are made, and remembers the first error.
type Loader struct {
	File formats.File
	// Scope owns whatever is not kept.
	Scope *tensor.Scope
	Err   error
}

// Load builds a model from a weight file, in a scope with the given options.
func Load[Model any](path string, options []tensor.Option, build func(*Loader) *Model) (*Model, error) {
	scope := tensor.NewScope(context.Background(), options...)
	defer scope.Close()
	if err := scope.Err(); err != nil {
		return nil, err
	}
	file, err := formats.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	l := &Loader{File: file, Scope: scope}
	model := build(l)
	if l.Err != nil {
		return nil, fmt.Errorf("%s: %w", path, l.Err)
	}
	return model, nil
}

// F32 is [Read] for a tensor of l's scope that is f32, whatever the file holds.
func (l *Loader) F32(name string, shape ...int) *tensor.Tensor {
	return l.Scope.Use(Read(l.File, name, shape...)).Cast(tensor.F32)
}

// Keep takes a finished weight out of the scope, so that all requests can share it.
func (l *Loader) Keep(t *tensor.Tensor) *tensor.Tensor {
	l.Err = cmp.Or(l.Err, t.Err())
	return l.Scope.Keep(t)
}

// ReadJSON reads a configuration file, which may start with a byte-order mark.
func ReadJSON(path string, into any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), into); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}
