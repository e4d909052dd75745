package api

// Backend runs operations. It does not change when an operation is added;
// further abilities are optional interfaces, such as [Preparer].
//
// Its methods are called from many goroutines at once.
type Backend interface {
	// Info describes the backend.
	Info() Info
	// Supports says which calls of op the backend runs; the zero Support, for
	// an operation that it lacks, means none. The answer must not change.
	Supports(op Op) Support
	// Run computes a planned call that Supports accepts.
	//
	// Outputs arrive allocated and uncleared, and overlap neither the inputs
	// nor each other, unless Support.InPlace allows it. Run writes each of their
	// elements and nothing else. It keeps no reference to the call or its memory
	// after it returns.
	//
	// An error that matches ErrUnsupported declines the call, which then goes
	// to another backend. Any other error fails it. An index that is out of
	// range is for Run to find, also when the result is empty, and to report
	// with ErrIndex. A declined call, and one whose error matches ErrUnwritten,
	// must have left the outputs as they were.
	Run(call *Call) error
	// Close frees what the backend holds. No call is running or will follow.
	Close() error
}

// Info describes a backend.
type Info struct {
	Name        string
	Description string
	// Stores is the dtypes that the backend can hold and copy.
	Stores DTypeSet
	// Computes is the dtypes that it can do arithmetic on.
	Computes DTypeSet
}

// Support lists what a backend understands of one operation. Whatever it does
// not list is declined, so an input or attribute that Kiln gains later is never
// ignored by a backend that was written earlier.
type Support struct {
	// DTypes is the dtypes that the call may have; see [Call.DType].
	DTypes DTypeSet
	// Optional is how many of the optional inputs, from the first, may be present.
	Optional int
	// Attrs is the attributes that the backend reads. A call with any other
	// attribute away from its default is declined.
	Attrs AttrSet
	// Strided accepts inputs with any strides, and outputs with the strides that
	// Plan chose. The output of an elementwise operation may then also have any
	// other strides that give each element its own place. Without Strided, all
	// operands arrive contiguous, so that [Elements] reads them.
	Strided bool
	// InPlace accepts, with Strided, an elementwise call whose output is exactly
	// one of its inputs: the same memory, dtype and layout.
	InPlace bool
	// Mixed accepts f32 operands beside 16-bit ones, where the operation allows it.
	Mixed bool
	// Quantized accepts quantized inputs.
	Quantized bool
}

// Accepts reports whether s covers a planned call. It leaves strides aside,
// since operands can be made contiguous.
func (s *Support) Accepts(c *Call) bool {
	return s.DTypes.Has(c.dtype) && c.optional <= s.Optional && c.given&^s.Attrs == 0 &&
		(s.Mixed || !c.mixed) && (s.Quantized || !c.quantized)
}

// Lacks says why s does not accept a planned call, as in "does not take f64".
// It is empty if s accepts it.
func (s *Support) Lacks(c *Call) string {
	switch {
	case !s.DTypes.Has(c.dtype):
		return "does not take " + c.dtype.String()
	case c.optional > s.Optional:
		return "does not take the input " + c.inputName(c.Op.spec().required+c.optional-1)
	case c.given&^s.Attrs != 0:
		return "does not take the attribute " + (c.given &^ s.Attrs).String()
	case c.mixed && !s.Mixed:
		return "does not take f32 beside 16-bit floats"
	case c.quantized && !s.Quantized:
		return "does not take quantized inputs"
	}
	return ""
}

// Preparer is a backend that can rearrange a constant weight once, so that
// the calls which use it are faster.
type Preparer interface {
	// Prepare returns weight in the form that suits it best as the second input of
	// call.Op, or an error that matches ErrUnsupported. Of call it reads only that, the
	// context and the thread limit. It does not keep weight's memory, which holds codes
	// only if the operation's Support takes quantized inputs.
	Prepare(call *Call, weight *View) (Prepared, error)
}

// Prepared is a weight in a backend's own form. It never changes, and any
// number of calls may use it at once.
type Prepared interface {
	// Serves reports whether backend takes this form as the given input of op.
	// Every other use gets the plain values.
	Serves(backend Backend, op Op, input int) bool
	// Release frees what the form holds outside Go's heap. No call is using it.
	Release()
}

// Restorer is a prepared weight that has lost nothing, so that the plain values
// need not be kept beside it.
type Restorer interface {
	Prepared
	// Restore writes the plain values to dst, a contiguous view with the
	// weight's dtype and shape. Of call it reads only the context and the thread limit.
	Restore(call *Call, dst *View) error
}

// QuantizedForm is a prepared weight that was quantized. Like that weight, it takes
// the float dtype of the call that it is in, and Restore may be asked for any.
type QuantizedForm interface {
	Restorer
	KeepsCodes()
}
