package store

import (
	"bytes"
	"context"
	"io"
	"maps"
	"slices"
	"unicode/utf8"

	"golang.org/x/sys/cpu"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/tensor"
)

// Source yields the tensors to write one at a time, so they need not fit in memory together.
type Source interface {
	// Parameters describes every tensor.
	Parameters() []api.Parameter
	// Tensor returns one of them, which the caller releases.
	Tensor(name string) (*tensor.Tensor, error)
}

// Map is a Source of tensors in memory, in the order of their names. It never releases them.
type Map map[string]*tensor.Tensor

// Parameters describes every tensor.
func (m Map) Parameters() []api.Parameter {
	parameters := make([]api.Parameter, 0, len(m))
	for _, name := range slices.Sorted(maps.Keys(m)) {
		parameters = append(parameters, m[name].Descriptor().Named(name))
	}
	return parameters
}

// Tensor returns a view, whose Release does nothing.
func (m Map) Tensor(name string) (*tensor.Tensor, error) {
	t, ok := m[name]
	if !ok {
		return nil, api.Errorf(ErrNotFound, "no tensor is named %.200q", name)
	}
	t = t.ReadOnly()
	return t, t.Err()
}

// Describe returns a copy of a source's parameters, if they can make a file.
func Describe(source Source) ([]api.Parameter, error) {
	parameters := slices.Clone(source.Parameters())
	if len(parameters) > MaxTensors {
		return nil, api.Errorf(api.ErrTooLarge, "%d tensors are more than the limit of %d", len(parameters), MaxTensors)
	}
	seen := make(map[string]bool, len(parameters))
	for _, p := range parameters {
		var err error
		switch {
		case seen[p.Name] || !utf8.ValidString(p.Name):
			err = api.Errorf(api.ErrArgument, "a name must be UTF-8, and appear once")
		case !p.DType().Valid():
			// The tensor has failed, and knows why.
			if _, err = source.Tensor(p.Name); err == nil {
				err = api.Errorf(api.ErrDType, "it has no descriptor")
			}
		}
		if err != nil {
			return nil, InTensor(p.Name, err)
		}
		seen[p.Name] = true
	}
	return parameters, nil
}

// WriteTensor writes the little-endian bytes of one of a source's tensors.
func WriteTensor(ctx context.Context, w io.Writer, source Source, p api.Parameter) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	t, err := source.Tensor(p.Name)
	if err != nil {
		return err
	}
	defer t.Release()
	if err := t.Err(); err != nil {
		return InTensor(p.Name, err)
	}
	if t.Descriptor() != p.Descriptor {
		return InTensor(p.Name, api.Errorf(api.ErrShape, "it is %v, but was described as %v", t.Descriptor(), p.Descriptor))
	}
	out := tensorWriter{ctx: ctx, w: w}
	if cpu.IsBigEndian && !p.IsQuantized() {
		out.swap = p.DType().Size()
	}
	_, err = t.WriteTo(out)
	return InTensor(p.Name, err)
}

// tensorWriter writes in pieces, between which it can be cancelled.
type tensorWriter struct {
	ctx context.Context
	w   io.Writer
	// swap, if not 0, is the size of the elements whose bytes it reverses.
	swap int
}

func (t tensorWriter) Write(data []byte) (written int, err error) {
	for piece := range slices.Chunk(data, 4<<20) {
		if err := t.ctx.Err(); err != nil {
			return written, err
		}
		if t.swap > 0 {
			piece = bytes.Clone(piece)
			swapBytes(piece, t.swap)
		}
		n, err := t.w.Write(piece)
		if written += n; err != nil {
			return written, err
		}
	}
	return written, nil
}
