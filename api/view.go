package api

import "unsafe"

// View is an operand of a call: elements of one dtype, laid out in storage.
// The zero View is an optional input that is absent.
type View struct {
	DType DType
	Layout
	// Data is the whole storage, in the machine's byte order and aligned to the
	// dtype's size. A Bool is one byte, 0 or 1.
	Data []byte
	// Prepared, if not nil, holds the values in the form that this backend made
	// of them. Data is then nil if that form is a [Restorer].
	Prepared Prepared
	// Quant, if not nil, says how Data encodes the values. DType is then the dtype
	// that they dequantize to. A backend gets one only if it sets [Support.Quantized].
	Quant *Quantized
}

// ViewOf returns a row-major view of values, which it shares.
func ViewOf[T Element](values []T, shape ...int) View {
	return View{DType: DTypeOf[T](), Layout: RowMajor(shape...), Data: Bytes(values)}
}

// Present reports whether the operand was given.
func (v *View) Present() bool { return v.DType != 0 }

// Pointer is the address of the element whose indices are all 0. The view must
// not be empty.
func (v *View) Pointer() unsafe.Pointer { return unsafe.Pointer(&v.Data[v.Offset*v.DType.Size()]) }

// Descriptor describes the view, or is zero if it is absent. A quantized view
// whose shape its scheme cannot store counts as f32.
func (v *View) Descriptor() Descriptor {
	if v.Quant != nil {
		if d, err := DescribeQuantized(v.Quant.Scheme, v.Shape...); err == nil {
			return d
		}
	}
	d, _ := Describe(v.DType, v.Shape...)
	return d
}

// String writes the dtype and shape, as in "f32[2, 3]".
func (v *View) String() string {
	if !v.Present() {
		return "none"
	}
	return v.DType.String() + FormatShape(v.Shape)
}

// Storage returns v's whole storage as elements, to be indexed by its layout.
// T must have the size of v's dtype.
func Storage[T Element](v *View) []T {
	var element T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(v.Data))), len(v.Data)/int(unsafe.Sizeof(element)))
}

// Elements returns the elements of a contiguous view, without copying them.
func Elements[T Element](v *View) []T {
	low, high := v.Span()
	return Storage[T](v)[low:high]
}

// Bytes returns the memory of values, without copying it.
func Bytes[T Element](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(values[0])))
}
