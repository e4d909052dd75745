package codec

import (
	"encoding/binary"
	"math"

	"github.com/x448/float16"

	"github.com/kiln/kiln/api"
)

// minScale is the least normal f32. Its reciprocal is finite.
const minScale = 0x1p-126

// largestScales holds the largest finite value of each format.
var largestScales = [...]float32{api.ScaleF32: math.MaxFloat32, api.ScaleF16: 65504, api.ScaleBF16: 0x1.fep127, api.ScaleE4M3: 448}

// roundUp returns the bits of the least positive value of a format that is not
// below x, which is at most the format's largest.
func roundUp(format api.ScaleType, x float32) uint32 {
	x = max(x, minScale)
	switch format {
	case api.ScaleF16:
		return roundUpSmall(x, 10, 15)
	case api.ScaleBF16:
		return (math.Float32bits(x) + 0xFFFF) >> 16
	case api.ScaleE4M3:
		return roundUpSmall(x, 3, 7)
	}
	return math.Float32bits(x)
}

// roundUpSmall counts x in steps of its binade. A carry into the exponent is right as it stands.
func roundUpSmall(x float32, fraction, bias int) uint32 {
	exponent := max(math.Ilogb(float64(x)), 1-bias)
	steps := math.Ceil(math.Ldexp(float64(x), fraction-exponent))
	return uint32((exponent+bias-1)<<fraction + int(steps))
}

func readScale(format api.ScaleType, data []byte) float32 {
	switch format {
	case api.ScaleF16:
		return half(data)
	case api.ScaleBF16:
		return math.Float32frombits(uint32(binary.LittleEndian.Uint16(data)) << 16)
	case api.ScaleE4M3:
		// With the bias of f16, the same bits stand for 2⁻⁸ of the value.
		return float16.Frombits(uint16(data[0]&0x7F)<<7).Float32() * 0x1p8
	}
	return math.Float32frombits(binary.LittleEndian.Uint32(data))
}

func half(data []byte) float32 { return float16.Frombits(binary.LittleEndian.Uint16(data)).Float32() }

// scaleBytes is where a symmetric encoding keeps a block's scale.
func (s *Storage) scaleBytes(block int) []byte {
	return s.StoredScales(block)[:s.Scheme.Scale.Size()]
}

// topScaleBytes is where a two-level scheme keeps the factor of all scales.
func (s *Storage) topScaleBytes() []byte { return s.Data[len(s.Data)-api.ScaleF32.Size():] }

// Scale is what a symmetric encoding multiplies a block's codes by.
func (s *Storage) Scale(block int) float32 {
	scale := readScale(s.Scheme.Scale, s.scaleBytes(block))
	if s.Scheme.TwoLevel {
		scale *= readScale(api.ScaleF32, s.topScaleBytes())
	}
	return scale
}

// setScales stores the blocks' scales, rounded up so that no value is clamped for it.
func (s *Storage) setScales(scales []float32) error {
	format, peak, top := s.Scheme.Scale, float32(0), float32(1)
	for _, scale := range scales {
		peak = max(peak, scale)
	}
	largest := largestScales[format]
	if s.Scheme.TwoLevel {
		// The wide formats need no help with their range, and would make the top scale subnormal.
		if largest > largestScales[api.ScaleF16] {
			largest = 1
		}
		top = max(divideUp(peak, largest), minScale)
		binary.LittleEndian.PutUint32(s.topScaleBytes(), math.Float32bits(top))
	} else if peak > largest {
		return api.Errorf(api.ErrArgument, "%v cannot hold a scale of %g; use wider scales or two levels", s.Scheme, peak)
	}
	low, _ := s.Scheme.Encoding.Range()
	var word [4]byte
	for block, scale := range scales {
		binary.LittleEndian.PutUint32(word[:], roundUp(format, divideUp(max(scale, minScale), top)))
		copy(s.scaleBytes(block), word[:])
		if scale == peak && float64(s.Scale(block))*float64(-low) > math.MaxFloat32 {
			return api.Errorf(api.ErrArgument, "with a scale of %g, the codes of %v would overflow f32", peak, s.Scheme)
		}
	}
	return nil
}

// divideUp is a/b, rounded up.
func divideUp(a, b float32) float32 {
	quotient := a / b
	if float64(quotient)*float64(b) < float64(a) {
		return math.Nextafter32(quotient, math.MaxFloat32)
	}
	return quotient
}
