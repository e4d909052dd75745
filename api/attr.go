package api

import (
	"fmt"
	"iter"
	"math"
	"math/bits"
)

// Attr names an attribute of an operation.
type Attr uint8

// The attributes.
const (
	AttrActivation Attr = iota
	AttrAlignCorners
	AttrAlpha
	AttrAntialias
	AttrApproximate
	AttrAxes
	AttrBeta
	AttrBlank
	AttrCalibration
	AttrCausal
	AttrCeilMode
	AttrCorrection
	AttrCountIncludePad
	AttrDescending
	AttrDiagonal
	AttrDilation
	AttrDim
	AttrDims
	AttrDType
	AttrEps
	AttrGroups
	AttrInterleaved
	AttrInverse
	AttrK
	AttrKeepDim
	AttrKernelSize
	AttrLargest
	AttrMode
	AttrN
	AttrNegativeSlope
	AttrOnly
	AttrOutputPadding
	AttrOutputSize
	AttrPadding
	AttrPaddingEnd
	AttrPaddingMode
	AttrPads
	AttrReduce
	AttrReturnIndices
	AttrScale
	AttrScheme
	AttrSize
	AttrSoftcap
	AttrStride
	AttrValue

	numAttrs
)

// attrKind says which of the accessors of Attrs an attribute goes through.
type attrKind uint8

const (
	intAttr attrKind = iota
	floatAttr
	boolAttr
	textAttr
	intsAttr
	dtypeAttr
	pairsAttr // a list that case files spell two at a time
	numberAttr
	schemeAttr
)

var attrTable = [numAttrs]struct {
	name string
	kind attrKind
}{
	AttrActivation:      {"activation", textAttr},
	AttrAlignCorners:    {"align_corners", boolAttr},
	AttrAlpha:           {"alpha", floatAttr},
	AttrAntialias:       {"antialias", boolAttr},
	AttrApproximate:     {"approximate", textAttr},
	AttrAxes:            {"axes", intAttr},
	AttrBeta:            {"beta", floatAttr},
	AttrBlank:           {"blank", intAttr},
	AttrCalibration:     {"calibration", textAttr},
	AttrCausal:          {"causal", textAttr},
	AttrCeilMode:        {"ceil_mode", boolAttr},
	AttrCorrection:      {"correction", floatAttr},
	AttrCountIncludePad: {"count_include_pad", boolAttr},
	AttrDescending:      {"descending", boolAttr},
	AttrDiagonal:        {"diagonal", intAttr},
	AttrDilation:        {"dilation", intsAttr},
	AttrDim:             {"dim", intAttr},
	AttrDims:            {"dims", intsAttr},
	AttrDType:           {"dtype", dtypeAttr},
	AttrEps:             {"eps", floatAttr},
	AttrGroups:          {"groups", intAttr},
	AttrInterleaved:     {"interleaved", boolAttr},
	AttrInverse:         {"inverse", boolAttr},
	AttrK:               {"k", intAttr},
	AttrKeepDim:         {"keepdim", boolAttr},
	AttrKernelSize:      {"kernel_size", intsAttr},
	AttrLargest:         {"largest", boolAttr},
	AttrMode:            {"mode", textAttr},
	AttrN:               {"n", intAttr},
	AttrNegativeSlope:   {"negative_slope", floatAttr},
	AttrOnly:            {"only", intsAttr},
	AttrOutputPadding:   {"output_padding", intsAttr},
	AttrOutputSize:      {"output_size", intsAttr},
	AttrPadding:         {"padding", intsAttr},
	AttrPaddingEnd:      {"padding_end", intsAttr},
	AttrPaddingMode:     {"padding_mode", textAttr},
	AttrPads:            {"pads", pairsAttr},
	AttrReduce:          {"reduce", textAttr},
	AttrReturnIndices:   {"return_indices", boolAttr},
	AttrScale:           {"scale", floatAttr},
	AttrScheme:          {"scheme", schemeAttr},
	AttrSize:            {"size", intsAttr},
	AttrSoftcap:         {"softcap", floatAttr},
	AttrStride:          {"stride", intsAttr},
	AttrValue:           {"value", numberAttr},
}

// The values of text attributes.
const (
	// None is the default of AttrActivation, AttrApproximate and AttrCausal.
	None = "none"

	ActivationRelu = "relu"
	ActivationGelu = "gelu"
	ActivationSilu = "silu"

	ApproximateTanh = "tanh"

	// CausalTopLeft lets query i see keys 0 to i.
	CausalTopLeft = "top_left"
	// CausalBottomRight lets the last query see every key, as a KV cache needs.
	CausalBottomRight = "bottom_right"

	// ReduceAssign lets the last write to an element win.
	ReduceAssign = "assign"
	ReduceAdd    = "add"
	ReduceMul    = "mul"
	ReduceMin    = "min"
	ReduceMax    = "max"

	PadConstant  = "constant"
	PadReflect   = "reflect"
	PadReplicate = "replicate"
	PadCircular  = "circular"
)

func (a Attr) String() string {
	if a >= numAttrs {
		return fmt.Sprintf("Attr(%d)", uint8(a))
	}
	return attrTable[a].name
}

// ParseAttr returns the attribute with the given name.
func ParseAttr(name string) (Attr, error) {
	for a := range numAttrs {
		if a.String() == name {
			return a, nil
		}
	}
	return 0, Errorf(ErrArgument, "unknown attribute %q", name)
}

// AttrSet is a set of attributes.
type AttrSet uint64

// AttrsOf returns the set of the given attributes.
func AttrsOf(members ...Attr) (s AttrSet) {
	for _, a := range members {
		s |= 1 << a
	}
	return s
}

// Has reports whether a is in the set.
func (s AttrSet) Has(a Attr) bool { return s>>a&1 != 0 }

// All yields the members in the order of their constants.
func (s AttrSet) All() iter.Seq[Attr] { return members[Attr](uint64(s)) }

func (s AttrSet) String() string { return joinNames(s.All()) }

// Attrs holds a call's attributes. Setting them allocates nothing once the
// value has been used. After [Call.Plan], each attribute of the operation has
// its given value or its default, and axes count from the front.
type Attrs struct {
	present AttrSet
	values  [numAttrs]attrValue
	scheme  Scheme
}

type attrValue struct {
	bits uint64
	form DType // of a Number
	text string
	ints []int
}

// Has reports whether the attribute has a value. Only then may it be read.
func (s *Attrs) Has(a Attr) bool { return s.present.Has(a) }

// Present is the attributes that are set.
func (s *Attrs) Present() AttrSet { return s.present }

// Int returns an integer attribute.
func (s *Attrs) Int(a Attr) int { return int(s.values[a].bits) }

// Float returns a floating-point attribute.
func (s *Attrs) Float(a Attr) float64 { return math.Float64frombits(s.values[a].bits) }

// Bool returns a boolean attribute.
func (s *Attrs) Bool(a Attr) bool { return s.values[a].bits != 0 }

// Text returns an attribute that is one of a few names.
func (s *Attrs) Text(a Attr) string { return s.values[a].text }

// Ints returns a list attribute. The list belongs to s.
func (s *Attrs) Ints(a Attr) []int { return s.values[a].ints }

// DType returns an attribute that names a dtype.
func (s *Attrs) DType(a Attr) DType { return DType(s.values[a].bits) }

// Number returns an attribute that stands for an element.
func (s *Attrs) Number(a Attr) Number { return Number{s.values[a].form, s.values[a].bits} }

// Scheme returns AttrScheme.
func (s *Attrs) Scheme() Scheme { return s.scheme }

// SetInt sets an integer attribute.
func (s *Attrs) SetInt(a Attr, value int) { s.mark(a).bits = uint64(value) }

// SetFloat sets a floating-point attribute.
func (s *Attrs) SetFloat(a Attr, value float64) { s.mark(a).bits = math.Float64bits(value) }

// SetBool sets a boolean attribute.
func (s *Attrs) SetBool(a Attr, value bool) {
	s.mark(a).bits = 0
	if value {
		s.values[a].bits = 1
	}
}

// SetText sets an attribute that is one of a few names.
func (s *Attrs) SetText(a Attr, value string) { s.mark(a).text = value }

// SetInts sets a list attribute to a copy of values.
func (s *Attrs) SetInts(a Attr, values []int) {
	s.mark(a).ints = append(s.values[a].ints[:0], values...)
}

// SetDType sets an attribute that names a dtype.
func (s *Attrs) SetDType(a Attr, value DType) { s.mark(a).bits = uint64(value) }

// SetNumber sets an attribute that stands for an element.
func (s *Attrs) SetNumber(a Attr, value Number) {
	s.mark(a).bits, s.values[a].form = value.bits, value.form
}

// SetScheme sets AttrScheme.
func (s *Attrs) SetScheme(value Scheme) {
	s.mark(AttrScheme)
	s.scheme = value
}

// Retain drops the values of all attributes but the given ones.
func (s *Attrs) Retain(kept AttrSet) { s.present &= kept }

// CopyFrom makes s a copy of other that shares no memory with it.
func (s *Attrs) CopyFrom(other *Attrs) {
	s.present = other.present
	for rest := uint64(other.present); rest != 0; rest &= rest - 1 {
		a := Attr(bits.TrailingZeros64(rest))
		switch to, from := &s.values[a], &other.values[a]; attrTable[a].kind {
		case textAttr:
			to.text = from.text
		case intsAttr, pairsAttr:
			to.ints = append(to.ints[:0], from.ints...)
		case schemeAttr:
			s.scheme = other.scheme
		default:
			to.bits, to.form = from.bits, from.form
		}
	}
}

func (s *Attrs) mark(a Attr) *attrValue {
	s.present |= 1 << a
	return &s.values[a]
}
