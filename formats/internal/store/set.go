package store

import (
	"errors"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/tensor"
)

// Limits of every format.
const (
	// MaxHeaderSize is that of safetensors' reference implementation.
	MaxHeaderSize = 100_000_000
	MaxTensors    = 1 << 20
)

// Set is the tensors of one file or of several. Many goroutines may use it at once.
type Set struct {
	entries []Entry
	index   map[string]int
	inputs  []*Input
}

// NewSet returns a Set that will close inputs.
func NewSet(entries []Entry, inputs ...*Input) (*Set, error) {
	s := &Set{entries, make(map[string]int, len(entries)), inputs}
	for i := range entries {
		if s.index[entries[i].Name] = i; len(s.index) <= i {
			return nil, Invalid("tensor %.200q appears twice", entries[i].Name)
		}
	}
	return s, nil
}

// Join returns a Set that reads and closes all of parts.
func Join(parts []*Set) (*Set, error) {
	var all Set
	for _, part := range parts {
		all.entries, all.inputs = append(all.entries, part.entries...), append(all.inputs, part.inputs...)
	}
	return NewSet(all.entries, all.inputs...)
}

// Parameters describes the tensors that can be read, in the order of their data.
func (s *Set) Parameters() []api.Parameter {
	var parameters []api.Parameter
	for i := range s.entries {
		if e := &s.entries[i]; e.Unsupported == nil {
			parameters = append(parameters, e.Parameter)
		}
	}
	return parameters
}

// Unsupported describes the tensors that Parameters leaves out.
func (s *Set) Unsupported() []*UnsupportedError {
	var unsupported []*UnsupportedError
	for i := range s.entries {
		if e := s.entries[i].Unsupported; e != nil {
			unsupported = append(unsupported, e)
		}
	}
	return unsupported
}

// Has reports whether there is a tensor of this name.
func (s *Set) Has(name string) bool {
	_, ok := s.index[name]
	return ok
}

// Tensor reads one tensor, which belongs to no scope.
func (s *Set) Tensor(name string) (*tensor.Tensor, error) {
	i, ok := s.index[name]
	if !ok {
		return nil, api.Errorf(ErrNotFound, "no tensor is named %.200q", name)
	}
	return s.entries[i].load()
}

// Tensors reads every tensor. If some have a dtype that Kiln lacks, it returns
// the others, and an error that holds an UnsupportedError for each of those.
func (s *Set) Tensors() (map[string]*tensor.Tensor, error) {
	loaded := make([]*tensor.Tensor, len(s.entries))
	err := inParallel(len(loaded), func(i int) (err error) {
		if e := &s.entries[i]; e.Unsupported == nil {
			loaded[i], err = e.load()
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	tensors := make(map[string]*tensor.Tensor, len(loaded))
	var skipped []error
	for i, t := range loaded {
		if e := &s.entries[i]; e.Unsupported == nil {
			tensors[e.Name] = t
		} else {
			skipped = append(skipped, e.Unsupported)
		}
	}
	return tensors, errors.Join(skipped...)
}

// Close closes the file. The tensors read from it stay valid.
func (s *Set) Close() error {
	var errs []error
	for _, in := range s.inputs {
		errs = append(errs, in.Close())
	}
	return errors.Join(errs...)
}

// Load reads every tensor of the file that open opens, and closes it.
func Load[File interface {
	Tensors() (map[string]*tensor.Tensor, error)
	Close() error
}](path string, open func(string) (File, error)) (map[string]*tensor.Tensor, error) {
	file, err := open(path)
	if err != nil {
		return nil, err
	}
	tensors, err := file.Tensors()
	return tensors, InFile(path, errors.Join(err, file.Close()))
}
