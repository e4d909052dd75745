package codec

import (
	"encoding/binary"
	"math"

	"github.com/x448/float16"

	"github.com/kiln/kiln/api"
)

// unpackedBlock is one of GGUF's blocks, in groups that share a scale and an offset.
type unpackedBlock struct {
	codes           [maxRun]int8
	group           int
	scales, offsets [maxRun / 16]float32
}

func (b *unpackedBlock) runAt(i int) Run {
	group := i / b.group
	return Run{b.codes[i : (group+1)*b.group], b.scales[group], b.offsets[group]}
}

// unpack reads the fields of a block, at their offsets in ggml's block_q* structs.
func (b *unpackedBlock) unpack(encoding api.Encoding, data []byte) {
	length, _ := encoding.GGUFBlock()
	low, _ := encoding.Range()
	codes := b.codes[:length]
	for i := range codes {
		codes[i] = int8(low)
	}
	b.group, b.scales[0] = 32, half(data)
	switch encoding {
	case api.GGUFQ80:
		for i := range codes {
			codes[i] = int8(data[2+i])
		}
	case api.GGUFQ40:
		addFields(codes, data[2:], 16, 4, 0)
	case api.GGUFQ41:
		b.offsets[0] = half(data[2:])
		addFields(codes, data[4:], 16, 4, 0)
	case api.GGUFQ50:
		addFields(codes, data[2:6], 1, 1, 4)
		addFields(codes, data[6:], 16, 4, 0)
	case api.GGUFQ51:
		b.offsets[0] = half(data[2:])
		addFields(codes, data[4:8], 1, 1, 4)
		addFields(codes, data[8:], 16, 4, 0)
	case api.GGUFQ2K:
		b.group = 16
		for g, pair := range data[:16] {
			b.scales[g], b.offsets[g] = half(data[80:])*float32(pair&15), -half(data[82:])*float32(pair>>4)
		}
		addFields(codes, data[16:80], 32, 2, 0)
	case api.GGUFQ3K:
		var scales [16]int8
		addFields(scales[:], data[96:104], 8, 4, 0)
		addFields(scales[:], data[104:108], 4, 2, 4)
		b.group = 16
		for g, scale := range scales {
			b.scales[g] = half(data[108:]) * float32(scale-32)
		}
		addFields(codes, data[:32], 32, 1, 2)
		addFields(codes, data[32:96], 32, 2, 0)
	case api.GGUFQ4K:
		b.unpackSixBitScales(data)
		addFields(codes, data[16:], 32, 4, 0)
	case api.GGUFQ5K:
		b.unpackSixBitScales(data)
		addFields(codes, data[16:48], 32, 1, 4)
		addFields(codes, data[48:], 32, 4, 0)
	case api.GGUFQ6K:
		b.group = 16
		for g, scale := range data[192:208] {
			b.scales[g] = half(data[208:]) * float32(int8(scale))
		}
		addFields(codes, data[:128], 64, 4, 0)
		addFields(codes, data[128:192], 32, 2, 4)
	}
}

// addFields adds bit fields, shifted left, to codes. Each span of bytes holds one
// span of codes in its lowest bits, the next in the bits above, and so on.
func addFields(codes []int8, data []byte, span int, bits, shift uint) {
	for ; len(data) > 0; data = data[span:] {
		for from := uint(0); from < 8; from, codes = from+bits, codes[span:] {
			for i, fields := range data[:span] {
				codes[i] += int8(fields >> from & (1<<bits - 1) << shift)
			}
		}
	}
}

// unpackSixBitScales reads two f16 factors and the eight scales and minimums under them.
// The last four of each keep their top two bits in the bytes of the first four.
func (b *unpackedBlock) unpackSixBitScales(data []byte) {
	scale, minimum := half(data), -half(data[2:])
	for g := range 4 {
		scales, minimums, lows := data[4+g], data[8+g], data[12+g]
		b.scales[g], b.offsets[g] = scale*float32(scales&63), minimum*float32(minimums&63)
		b.scales[g+4], b.offsets[g+4] = scale*float32(lows&15|scales>>6<<4), minimum*float32(lows>>4|minimums>>6<<4)
	}
}

// encodeGGUFBlock writes Q8_0 or Q4_0 as ggml does. It returns false if a value
// is not finite or the scale overflows f16.
func encodeGGUFBlock(encoding api.Encoding, data []byte, values []float32) bool {
	var extreme float32
	for _, x := range values {
		if magnitudeBits(x) > magnitudeBits(extreme) {
			extreme = x
		}
	}
	scale := extreme / -8
	if encoding == api.GGUFQ80 {
		scale = max(extreme, -extreme) / 127
	}
	stored := float16.Fromfloat32(scale)
	binary.LittleEndian.PutUint16(data, stored.Bits())
	var factor float32
	if math.Abs(float64(scale)) >= minScale {
		factor = 1 / scale
	}
	if encoding == api.GGUFQ80 {
		for i, x := range values {
			data[2+i] = byte(nearestCode(x*factor, -127, 127))
		}
	} else {
		code := func(x float32) byte { return byte(min(int(float32(x*factor)+8.5), 15)) }
		for i := range 16 {
			data[2+i] = code(values[i]) | code(values[i+16])<<4
		}
	}
	return stored.IsFinite()
}
