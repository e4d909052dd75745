package tensor

import (
	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/dispatch"
)

type (
	// DType is the type of a tensor's elements.
	DType = api.DType
	// Kind tells floats, integers and booleans apart.
	Kind = api.Kind
	// Element is the Go types that hold one element.
	Element = api.Element
	// Float16 is an element of dtype F16.
	Float16 = api.Float16
	// BFloat16 is an element of dtype BF16.
	BFloat16 = api.BFloat16
	// Descriptor is a dtype and a shape. It is comparable, and prints as text or JSON.
	Descriptor = api.Descriptor
	// Parameter is a descriptor with a name.
	Parameter = api.Parameter
)

// The dtypes.
const (
	F64  = api.F64
	F32  = api.F32
	F16  = api.F16
	BF16 = api.BF16
	I64  = api.I64
	I32  = api.I32
	I16  = api.I16
	I8   = api.I8
	U64  = api.U64
	U32  = api.U32
	U16  = api.U16
	U8   = api.U8
	Bool = api.Bool
)

// The kinds of dtype.
const (
	KindFloat = api.KindFloat
	KindInt   = api.KindInt
	KindBool  = api.KindBool
)

// MaxRank is the most axes that a tensor can have.
const MaxRank = api.MaxRank

// The causes of errors that other packages find, for [errors.Is].
var (
	ErrShape        = api.ErrShape
	ErrDType        = api.ErrDType
	ErrAxis         = api.ErrAxis
	ErrArgument     = api.ErrArgument
	ErrIndex        = api.ErrIndex
	ErrDivideByZero = api.ErrDivideByZero
	ErrTooLarge     = api.ErrTooLarge
	ErrUnsupported  = api.ErrUnsupported
	ErrBackend      = dispatch.ErrBackend
	ErrConfig       = dispatch.ErrConfig
)

// ParseDType reads a dtype's name in any letter case, as Kiln, Burn, safetensors
// or PyTorch spell it.
func ParseDType(name string) (DType, error) { return api.ParseDType(name) }

// NewFloat16 rounds x to the nearest Float16.
func NewFloat16(x float64) Float16 { return api.NewFloat16(x) }

// NewBFloat16 rounds x to the nearest BFloat16.
func NewBFloat16(x float64) BFloat16 { return api.NewBFloat16(x) }
