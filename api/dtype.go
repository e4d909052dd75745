package api

import (
	"fmt"
	"iter"
	"math/bits"
	"slices"
	"strings"
)

// DType is the type of a tensor's elements. The zero value is no dtype.
type DType uint8

// The dtypes.
const (
	F64 DType = iota + 1
	F32
	F16
	BF16
	I64
	I32
	I16
	I8
	U64
	U32
	U16
	U8
	Bool

	// NumDTypes is the length of an array indexed by DType.
	NumDTypes = int(iota + 1)
)

var dtypes = [NumDTypes]struct {
	name    string
	size    int
	kind    Kind
	aliases []string
}{
	0:    {name: "none"},
	F64:  {"f64", 8, KindFloat, []string{"float64", "double"}},
	F32:  {"f32", 4, KindFloat, []string{"float32", "float", "flex32"}},
	F16:  {"f16", 2, KindFloat, []string{"float16", "half"}},
	BF16: {"bf16", 2, KindFloat, []string{"bfloat16"}},
	I64:  {"i64", 8, KindInt, []string{"int64", "long"}},
	I32:  {"i32", 4, KindInt, []string{"int32", "int"}},
	I16:  {"i16", 2, KindInt, []string{"int16", "short"}},
	I8:   {"i8", 1, KindInt, []string{"int8"}},
	U64:  {"u64", 8, KindInt, []string{"uint64"}},
	U32:  {"u32", 4, KindInt, []string{"uint32"}},
	U16:  {"u16", 2, KindInt, []string{"uint16"}},
	U8:   {"u8", 1, KindInt, []string{"uint8"}},
	Bool: {"bool", 1, KindBool, nil},
}

// ParseDType reads a dtype's name in any letter case, as Kiln, Burn,
// safetensors or PyTorch spell it: "bf16", "BF16", "torch.bfloat16".
func ParseDType(name string) (DType, error) {
	folded := strings.TrimPrefix(strings.ToLower(strings.TrimSpace(name)), "torch.")
	for d := range AllDTypes.All() {
		if folded == dtypes[d].name || slices.Contains(dtypes[d].aliases, folded) {
			return d, nil
		}
	}
	return 0, Errorf(ErrDType, "unknown dtype %q; the dtypes are %v", name, AllDTypes)
}

// Valid reports whether d is one of the dtypes.
func (d DType) Valid() bool { return AllDTypes.Has(d) }

// Size is the number of bytes in one element, or 0 if d is not valid.
func (d DType) Size() int {
	if int(d) >= NumDTypes {
		return 0
	}
	return dtypes[d].size
}

// Kind tells floats, integers and booleans apart. It is 0 if d is not valid.
func (d DType) Kind() Kind {
	if int(d) >= NumDTypes {
		return 0
	}
	return dtypes[d].kind
}

// Compute is the dtype in which arithmetic on d is done: F32 for the 16-bit
// floats and d itself for the rest.
func (d DType) Compute() DType {
	if Halves.Has(d) {
		return F32
	}
	return d
}

func (d DType) String() string {
	if int(d) >= NumDTypes {
		return fmt.Sprintf("DType(%d)", uint8(d))
	}
	return dtypes[d].name
}

// MarshalText writes the dtype's name.
func (d DType) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText reads any name that [ParseDType] does.
func (d *DType) UnmarshalText(text []byte) (err error) {
	*d, err = ParseDType(string(text))
	return err
}

// Kind is the broad class of a dtype.
type Kind uint8

// The kinds.
const (
	KindFloat Kind = iota + 1
	KindInt
	KindBool
)

func (k Kind) String() string {
	switch k {
	case KindFloat:
		return "float"
	case KindInt:
		return "int"
	case KindBool:
		return "bool"
	}
	return "none"
}

// MarshalText writes the kind's name.
func (k Kind) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// DTypeSet is a set of dtypes. Combine sets with | and &.
type DTypeSet uint32

// Common sets of dtypes.
const (
	Halves    DTypeSet = 1<<F16 | 1<<BF16
	Floats    DTypeSet = 1<<F64 | 1<<F32 | Halves
	Signed    DTypeSet = 1<<I64 | 1<<I32 | 1<<I16 | 1<<I8
	Unsigned  DTypeSet = 1<<U64 | 1<<U32 | 1<<U16 | 1<<U8
	Integers  DTypeSet = Signed | Unsigned
	Numbers   DTypeSet = Floats | Integers
	AllDTypes DTypeSet = Numbers | 1<<Bool
)

// DTypesOf returns the set of the given dtypes.
func DTypesOf(members ...DType) (s DTypeSet) {
	for _, d := range members {
		s |= 1 << d
	}
	return s
}

// Has reports whether d is in the set.
func (s DTypeSet) Has(d DType) bool { return s>>d&1 != 0 }

// All yields the members in the order of their constants.
func (s DTypeSet) All() iter.Seq[DType] { return members[DType](uint64(s)) }

func (s DTypeSet) String() string { return joinNames(s.All()) }

// members yields the positions of the bits that are set.
func members[T ~uint8](set uint64) iter.Seq[T] {
	return func(yield func(T) bool) {
		for rest := set; rest != 0 && yield(T(bits.TrailingZeros64(rest))); {
			rest &= rest - 1
		}
	}
}

func joinNames[T fmt.Stringer](items iter.Seq[T]) string {
	var names []string
	for item := range items {
		names = append(names, item.String())
	}
	return strings.Join(names, ", ")
}
