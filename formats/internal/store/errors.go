// Package store is what the weight formats share. A format parses its header into
// entries, and store reads, maps and writes the bytes.
package store

import (
	"errors"
	"fmt"

	"github.com/kiln/kiln/api"
)

// The causes of every format's errors.
var (
	ErrFormat   = errors.New("not a valid weight file")
	ErrNotFound = errors.New("no such tensor")
)

// Invalid returns an error that matches ErrFormat.
func Invalid(format string, args ...any) error { return api.Errorf(ErrFormat, format, args...) }

// InFile starts an error, if there is one, with a path.
func InFile(path string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", path, err)
}

// InTensor starts an error, if there is one, with a tensor's name.
func InTensor(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("tensor %.200q: %w", name, err)
}

// UnsupportedError describes a tensor whose dtype Kiln lacks, such as F8_E4M3.
// It matches [errors.ErrUnsupported].
type UnsupportedError struct {
	Name  string `json:"name"`
	DType string `json:"dtype"`
	Shape []int  `json:"shape"`
}

func (e *UnsupportedError) Error() string {
	return fmt.Sprintf("tensor %.200q has dtype %.60q, which Kiln lacks", e.Name, e.DType)
}

// Unwrap returns [errors.ErrUnsupported].
func (e *UnsupportedError) Unwrap() error { return errors.ErrUnsupported }
