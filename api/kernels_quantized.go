package api

import "unsafe"

// QuantizedKernels makes and reads the codes of quantized tensors, and multiplies by them.
type QuantizedKernels struct {
	// Coded multiplies by panels of 8-bit codes, and at index 1 of 4-bit ones.
	Coded [2]CodedKernels
	// GroupTerms prepares a row of 8-bit codes for [CodedKernels.Integer]:
	//
	//	terms[g*stride] = GroupTerm{scales[g], factor * sum(codes[g*length:][:length])}
	GroupTerms func(terms, codes, scales unsafe.Pointer, groups, length, stride, factor int)

	// The rest are optional. Package quant/codec defines what they compute.

	// ScaleCodes gives the f32 values of groups of 8-bit codes, each with an f32 scale.
	ScaleCodes func(dst, codes, scales unsafe.Pointer, groups, length int)
	// Widen4 and Widen2 give a byte for each code in n bytes of a symmetric encoding.
	Widen4, Widen2 func(codes, src unsafe.Pointer, n int)
	// SplitQ80 and SplitQ40 give the 8-bit codes and the f32 scales of GGUF's blocks.
	SplitQ80, SplitQ40 func(codes, scales, src unsafe.Pointer, blocks int)
	// EncodeQ8 gives the codes and f32 scales of groups of f32, for a range that
	// is span wide. It returns false if a magnitude is not below 2¹²⁶.
	EncodeQ8 func(codes, scales, src unsafe.Pointer, groups, length, span int) (ok bool)
	// EncodeQ80 writes blocks of Q8_0. It returns false if a magnitude is not below 2²².
	EncodeQ80 func(dst, src unsafe.Pointer, blocks int) (ok bool)
}

// CodedKernels works on one panel of a quantized weight.
//
// A panel has Panel columns, and is a series of blocks of its depth. A block starts
// with a scale for each column, and maybe then an offset for each; a value is
// code*scale + offset. Its codes follow, as rows of one 32-bit word for each column.
// A word's bytes hold four 8-bit codes that follow each other in depth, plus 128.
// Of eight 4-bit codes, plus 8, the first four are in the low halves of the bytes.
type CodedKernels struct {
	Panel int
	// Integer[r-1] multiplies r rows of 8-bit codes by the panel. The sum over a group is exact.
	Integer []func(s *CodedStrip)
	// Widen, if not nil, turns n codes of a row into what Integer reads in their
	// place: two bytes for each, in any order within a step. n is whole steps.
	Widen func(dst, codes unsafe.Pointer, n int)
	// Float[r-1] multiplies r rows of f32 by the panel's values. Groups must be 1.
	Float []func(s *CodedStrip)
	// Unpack writes the panel's values to C, as contiguous rows of f32. Groups must be 1.
	Unpack func(s *CodedStrip)
}

// CodedStep is the depth that a group is a multiple of.
const CodedStep = 8

// CodedStrip is the arguments of [CodedKernels].
type CodedStrip struct {
	// Of Strip they read A, ARow, the panel B, and what concerns the f32 result:
	// C, CRow, Bias, Add and AddRow. They may prefetch Ahead bytes past what they read of B.
	Strip
	// Terms has a [GroupTerm] for each row of each group in turn, made with a
	// factor of minus what was added to the panel's codes.
	Terms unsafe.Pointer
	// The depth is Blocks of Groups of Steps of [CodedStep].
	Blocks, Groups, Steps int
	// Header is a column's bytes at the start of a block: 2 for an f16 scale,
	// 4 for an f32 one, and 8 for an f32 scale and offset.
	Header int
}

// GroupTerm describes a group of a row's codes.
type GroupTerm struct {
	Scale float32
	// Start cancels what the excess in a panel's codes adds to the group's sum.
	Start int32
}
