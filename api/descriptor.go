package api

import (
	"encoding/json"
	"slices"
	"strconv"
)

// Descriptor says what a tensor is, without its values. Compare descriptors
// with ==, or use them as map keys.
type Descriptor struct {
	dtype  DType
	rank   uint8
	shape  [MaxRank]int
	scheme Scheme
}

// Describe returns the descriptor of a tensor with the given dtype and shape.
func Describe(dtype DType, shape ...int) (Descriptor, error) {
	if !dtype.Valid() {
		return Descriptor{}, Errorf(ErrDType, "%v is not a dtype", dtype)
	}
	if _, err := CountElements(shape); err != nil {
		return Descriptor{}, err
	}
	d := Descriptor{dtype: dtype, rank: uint8(len(shape))}
	copy(d.shape[:], shape)
	return d, nil
}

// DescribeQuantized returns the descriptor of an F32 tensor that is stored in a scheme.
func DescribeQuantized(scheme Scheme, shape ...int) (Descriptor, error) {
	if err := (&Quantized{scheme, shape}).Check(); err != nil {
		return Descriptor{}, err
	}
	d, err := Describe(F32, shape...)
	d.scheme = scheme
	return d, err
}

// Scheme is how a quantized tensor is stored. That of a plain one is the zero Scheme.
func (d Descriptor) Scheme() Scheme { return d.scheme }

// IsQuantized reports whether there is a scheme.
func (d Descriptor) IsQuantized() bool { return d.scheme.Encoding != 0 }

// Kind is the class of the elements: float, int or bool.
func (d Descriptor) Kind() Kind { return d.dtype.Kind() }

// DType is the type of the elements.
func (d Descriptor) DType() DType { return d.dtype }

// Shape returns the size of each axis.
func (d Descriptor) Shape() []int { return slices.Clone(d.shape[:d.rank]) }

// Rank is the number of axes.
func (d Descriptor) Rank() int { return int(d.rank) }

// Len is the number of elements.
func (d Descriptor) Len() int { return (&Layout{Shape: d.shape[:d.rank]}).Len() }

// ByteSize is the memory that the elements take when stored contiguously, with their scales.
func (d Descriptor) ByteSize() int {
	if d.IsQuantized() {
		return (&Quantized{d.scheme, d.shape[:d.rank]}).ByteSize()
	}
	return d.Len() * d.dtype.Size()
}

// String writes the dtype and shape, as in "f32[2, 3]", or the scheme, as in "q4_0[2, 32]".
func (d Descriptor) String() string {
	if d.IsQuantized() {
		return d.scheme.String() + FormatShape(d.shape[:d.rank])
	}
	return d.dtype.String() + FormatShape(d.shape[:d.rank])
}

// Named pairs the descriptor with a parameter's name.
func (d Descriptor) Named(name string) Parameter { return Parameter{name, d} }

// MarshalJSON writes the kind, dtype, shape, rank, element count and byte size.
func (d Descriptor) MarshalJSON() ([]byte, error) { return d.Named("").MarshalJSON() }

// UnmarshalJSON reads the dtype and shape, from which the rest follows.
func (d *Descriptor) UnmarshalJSON(data []byte) error {
	var p Parameter
	err := p.UnmarshalJSON(data)
	*d = p.Descriptor
	return err
}

// Parameter describes a named tensor, such as one weight of a model.
type Parameter struct {
	Name string
	Descriptor
}

// String writes the name and descriptor, as in `"fc.bias": f32[10]`. The name
// is quoted because it often comes from a file.
func (p Parameter) String() string { return strconv.Quote(p.Name) + ": " + p.Descriptor.String() }

// MarshalJSON writes the name and then the descriptor's fields.
func (p Parameter) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Name     string `json:"name,omitempty"`
		Kind     Kind   `json:"kind"`
		DType    DType  `json:"dtype"`
		Scheme   Scheme `json:"scheme,omitzero"`
		Shape    []int  `json:"shape"`
		Rank     int    `json:"rank"`
		Elements int    `json:"elements"`
		Bytes    int    `json:"bytes"`
	}{p.Name, p.Kind(), p.dtype, p.scheme, p.Shape(), p.Rank(), p.Len(), p.ByteSize()})
}

// UnmarshalJSON reads the name, dtype, scheme and shape.
func (p *Parameter) UnmarshalJSON(data []byte) error {
	var fields struct {
		Name   string
		DType  DType
		Scheme Scheme
		Shape  []int
	}
	if err := json.Unmarshal(data, &fields); err != nil {
		return err
	}
	d, err := Describe(fields.DType, fields.Shape...)
	if fields.Scheme != (Scheme{}) {
		d, err = DescribeQuantized(fields.Scheme, fields.Shape...)
	}
	*p = d.Named(fields.Name)
	return err
}
