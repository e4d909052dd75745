package api

import (
	"cmp"
	"math/bits"
	"slices"
	"strconv"
	"strings"
)

// Scheme says how a quantized tensor is stored. The zero Scheme is none: plain
// elements. Package quant/codec has the arithmetic and the layouts of the bytes.
type Scheme struct {
	Encoding Encoding

	// The rest is for the symmetric encodings. GGUF's fix their blocks and scales.

	Granularity Granularity
	// Block is the rows and columns of a block over the last two axes, for
	// PerBlock. Blocks at the far edges may be smaller.
	Block [2]int
	// Axis is the axis of the channels, for PerChannel.
	Axis  int
	Scale ScaleType
	// TwoLevel multiplies the stored scales by one f32, so that a narrow
	// ScaleType covers any range.
	TwoLevel bool
}

// Encoding is a kind of integer code.
type Encoding uint8

// The symmetric encodings use the full range (F) or the balanced one (S). The rest are GGUF's.
const (
	Q8F Encoding = iota + 1 // -128 to 127
	Q8S                     // -127 to 127
	Q4F                     // -8 to 7
	Q4S                     // -7 to 7
	Q2F                     // -2 to 1
	Q2S                     // -1 to 1

	GGUFQ80
	GGUFQ40
	GGUFQ41
	GGUFQ50
	GGUFQ51
	GGUFQ2K
	GGUFQ3K
	GGUFQ4K
	GGUFQ5K
	GGUFQ6K

	numEncodings
)

type encodingSpec struct {
	name      string
	low, high int
	// A GGUF block takes blockBytes for blockLength elements.
	blockLength, blockBytes int
}

var encodings = [numEncodings]encodingSpec{
	Q8F: {"q8f", -128, 127, 0, 0}, Q8S: {"q8s", -127, 127, 0, 0},
	Q4F: {"q4f", -8, 7, 0, 0}, Q4S: {"q4s", -7, 7, 0, 0},
	Q2F: {"q2f", -2, 1, 0, 0}, Q2S: {"q2s", -1, 1, 0, 0},

	GGUFQ80: {"q8_0", -128, 127, 32, 34},
	GGUFQ40: {"q4_0", -8, 7, 32, 18}, GGUFQ41: {"q4_1", 0, 15, 32, 20},
	GGUFQ50: {"q5_0", -16, 15, 32, 22}, GGUFQ51: {"q5_1", 0, 31, 32, 24},
	GGUFQ2K: {"q2_k", 0, 3, 256, 84}, GGUFQ3K: {"q3_k", -4, 3, 256, 110}, GGUFQ4K: {"q4_k", 0, 15, 256, 144},
	GGUFQ5K: {"q5_k", 0, 31, 256, 176}, GGUFQ6K: {"q6_k", -32, 31, 256, 210},
}

func (e Encoding) spec() *encodingSpec {
	if e >= numEncodings {
		e = 0
	}
	return &encodings[e]
}

// Range is the least and the greatest code.
func (e Encoding) Range() (low, high int) { return e.spec().low, e.spec().high }

// Bits is the width of a code.
func (e Encoding) Bits() int { return bits.Len(uint(e.spec().high - e.spec().low)) }

// GGUFBlock is the elements and the bytes of one of GGUF's blocks, or zeros for a symmetric encoding.
func (e Encoding) GGUFBlock() (length, bytes int) { return e.spec().blockLength, e.spec().blockBytes }

// IsGGUF reports whether the encoding is one of GGUF's.
func (e Encoding) IsGGUF() bool { return e.spec().blockLength > 0 }

// Granularity says which elements share a scale.
type Granularity uint8

// The granularities.
const (
	PerTensor Granularity = iota
	// PerChannel has a scale for each index of [Scheme.Axis].
	PerChannel
	// PerRow has a scale for each line along the last axis, as activations want.
	PerRow
	// PerBlock has a scale for each [Scheme.Block].
	PerBlock
)

// ScaleType is the float format of a scheme's scales.
type ScaleType uint8

// The formats of scales.
const (
	ScaleF32 ScaleType = iota
	ScaleF16
	ScaleBF16
	// ScaleE4M3 has 4 bits of exponent and 3 of fraction, and reaches 448.
	ScaleE4M3
)

var scaleNames = []string{"f32", "f16", "bf16", "e4m3"}

// Size is the bytes of one scale.
func (t ScaleType) Size() int { return [...]int{4, 2, 2, 1}[t] }

// ParseScheme reads a name such as "q8s", "q8s-channel", "q4s-block32-f16",
// "q4f-block16x16-e4m3-twolevel" or "q4_k", in any letter case.
func ParseScheme(name string) (Scheme, error) {
	words := strings.Split(strings.ToLower(strings.TrimSpace(name)), "-")
	var s Scheme
	var known []string
	for e := Q8F; e < numEncodings; e++ {
		if known = append(known, e.spec().name); e.spec().name == words[0] {
			s.Encoding = e
		}
	}
	if s.Encoding == 0 {
		return Scheme{}, Errorf(ErrArgument, "unknown scheme %q; it must start with one of %s", name, strings.Join(known, ", "))
	}
	words = words[1:]
	if len(words) > 0 && s.parseGranularity(words[0]) {
		words = words[1:]
	}
	if len(words) > 0 && slices.Contains(scaleNames, words[0]) {
		s.Scale, words = ScaleType(slices.Index(scaleNames, words[0])), words[1:]
	}
	if len(words) > 0 && words[0] == "twolevel" {
		s.TwoLevel, words = true, words[1:]
	}
	if len(words) > 0 {
		return Scheme{}, Errorf(ErrArgument, "unexpected %q in scheme %q; the form is "+
			"ENCODING[-tensor|-channel[AXIS]|-row|-block[ROWSx]COLUMNS][-f32|-f16|-bf16|-e4m3][-twolevel]", words[0], name)
	}
	return s, s.check()
}

func (s *Scheme) parseGranularity(word string) bool {
	var err, rowsErr error
	switch {
	case word == "tensor":
	case word == "row":
		s.Granularity = PerRow
	case strings.HasPrefix(word, "channel"):
		s.Granularity = PerChannel
		s.Axis, err = strconv.Atoi(cmp.Or(strings.TrimPrefix(word, "channel"), "0"))
	case strings.HasPrefix(word, "block"):
		rows, columns, both := strings.Cut(strings.TrimPrefix(word, "block"), "x")
		if !both {
			rows, columns = "1", rows
		}
		s.Granularity = PerBlock
		s.Block[0], rowsErr = strconv.Atoi(rows)
		s.Block[1], err = strconv.Atoi(columns)
	default:
		return false
	}
	return err == nil && rowsErr == nil
}

// String is the name that [ParseScheme] reads.
func (s Scheme) String() string {
	name := cmp.Or(s.Encoding.spec().name, None)
	switch s.Granularity {
	case PerChannel:
		if name += "-channel"; s.Axis != 0 {
			name += strconv.Itoa(s.Axis)
		}
	case PerRow:
		name += "-row"
	case PerBlock:
		if name += "-block"; s.Block[0] != 1 {
			name += strconv.Itoa(s.Block[0]) + "x"
		}
		name += strconv.Itoa(s.Block[1])
	}
	if s.Scale != ScaleF32 && int(s.Scale) < len(scaleNames) {
		name += "-" + scaleNames[s.Scale]
	}
	if s.TwoLevel {
		name += "-twolevel"
	}
	return name
}

// MarshalText writes the scheme's name.
func (s Scheme) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads a scheme's name.
func (s *Scheme) UnmarshalText(text []byte) (err error) {
	*s, err = ParseScheme(string(text))
	return err
}

func (s *Scheme) check() error {
	var problem string
	switch {
	case s.Encoding.spec().name == "" || s.Granularity > PerBlock || s.Scale > ScaleE4M3:
		problem = "its encoding, granularity or scale type is unknown"
	case s.Encoding.IsGGUF() && *s != Scheme{Encoding: s.Encoding}:
		problem = "GGUF's encodings take no options"
	case s.Granularity == PerBlock && min(s.Block[0], s.Block[1]) < 1:
		problem = "a block needs at least one row and one column"
	case s.Granularity != PerBlock && s.Block != [2]int{}:
		problem = "only PerBlock takes a Block"
	case s.Axis < 0 || s.Axis != 0 && s.Granularity != PerChannel:
		problem = "only PerChannel takes an Axis, which counts from the front"
	default:
		return nil
	}
	return Errorf(ErrArgument, "scheme %v is not valid: %s", *s, problem)
}
