package api

import (
	"errors"
	"fmt"
)

// The causes of Kiln's errors, for [errors.Is].
var (
	ErrShape        = errors.New("wrong shape")
	ErrDType        = errors.New("wrong dtype")
	ErrAxis         = errors.New("wrong axis")
	ErrArgument     = errors.New("wrong argument")
	ErrIndex        = errors.New("index out of range")
	ErrDivideByZero = errors.New("integer division by zero")
	ErrTooLarge     = errors.New("too large")
	// ErrUnsupported is how a backend declines a call.
	ErrUnsupported = errors.ErrUnsupported
	// ErrUnwritten, beside a backend's cause, says that the outputs are as they were.
	ErrUnwritten = errors.New("nothing was written")
)

// Errorf returns an error that has the formatted message and matches cause
// under [errors.Is].
func Errorf(cause error, format string, args ...any) error {
	return &causedError{cause, fmt.Sprintf(format, args...)}
}

type causedError struct {
	cause   error
	message string
}

func (e *causedError) Error() string { return e.message }
func (e *causedError) Unwrap() error { return e.cause }
