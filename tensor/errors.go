package tensor

import (
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"strings"

	"github.com/kiln/kiln/api"
)

// The causes of errors in the use of memory, for [errors.Is].
var (
	ErrReleased = errors.New("a tensor was used after its release, or after its scope closed")
	ErrScope    = errors.New("wrong scope")
	ErrReadOnly = errors.New("not writable")
)

var errNoTensor = api.Errorf(ErrArgument, "the tensor is nil or was not made by this package")

// Error says which call failed, and where it was made.
type Error struct {
	// Call is the operation and its operands, as in "add(f32[2, 3], f32[4])".
	Call string
	// File and Line are the nearest caller outside this package.
	File string
	Line int
	// Err is the cause.
	Err error
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d: %s: %v", e.File, e.Line, e.Call, e.Err) }

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

var ownFunctions = reflect.TypeFor[Error]().PkgPath() + "."

// locate adds the call and its place to a cause. An error that is being passed
// on keeps those of the first failure.
func locate(call string, cause error) error {
	if _, ok := errors.AsType[*Error](cause); ok {
		return cause
	}
	var callers [32]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(2, callers[:])])
	for {
		if frame, more := frames.Next(); !more || !strings.HasPrefix(frame.Function, ownFunctions) {
			return &Error{call, frame.File, frame.Line, cause}
		}
	}
}

// Failed returns a tensor that carries err, for a function of your own that
// returns a tensor alone.
func Failed(err error) *Tensor {
	if err == nil {
		err = api.Errorf(ErrArgument, "Failed was given no error")
	}
	return failed("failed", err)
}

func failed(call string, cause error) *Tensor {
	t := &Tensor{store: new(storage)}
	t.store.fail(locate(call, cause))
	return t
}

// Err returns the error that t carries, or ErrReleased, or nil if t is usable.
func (t *Tensor) Err() error {
	// In this order the two need no pin: a later loan's state is not mistaken for this one's.
	if t != nil && t.store != nil && t.store.failure.Load() == nil && t.store.holds(t.generation) {
		return nil
	}
	if err := t.pin(); err != nil {
		return t.explain("read", err)
	}
	t.store.unpin()
	return nil
}

// invalid reports whether t has no dtype and shape, as a failed or nil tensor has none.
func (t *Tensor) invalid() bool { return t == nil || t.dtype == 0 }

// refuse returns the failed result of an operation on t alone. An error that t
// carries comes before the given one, which may then be nil.
func (t *Tensor) refuse(op string, cause error) *Tensor {
	return failed(op, t.explain(op, cause))
}

func (t *Tensor) explain(op string, cause error) error {
	if t.invalid() {
		return locate(op+"(none)", t.pin())
	}
	return locate(op+"("+t.dtype.String()+api.FormatShape(t.shape())+")", cause)
}
