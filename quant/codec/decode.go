package codec

import "iter"

// maxRun is the most codes of a [Run]: one of GGUF's largest blocks.
const maxRun = 256

// Run is neighbouring elements whose values are Scale*code + Offset. The product
// is exact in f32 wherever there is an Offset.
type Run struct {
	Codes         []int8
	Scale, Offset float32
}

// Runs yields the n elements from a position on. A run's codes last until the next.
func (s *Storage) Runs(position, n int) iter.Seq[Run] {
	return func(yield func(Run) bool) {
		var b unpackedBlock
		unpacked, end := -1, position+n
		for position < end {
			var run Run
			block, count := s.grid.locate(position)
			if length, bytes := s.Scheme.Encoding.GGUFBlock(); length > 0 {
				if block != unpacked {
					b.unpack(s.Scheme.Encoding, s.Data[block*bytes:][:bytes])
					unpacked = block
				}
				run = b.runAt(length - count)
				run.Codes = run.Codes[:min(len(run.Codes), end-position)]
			} else {
				run = Run{Codes: b.codes[:min(count, maxRun, end-position)], Scale: s.Scale(block)}
				s.ReadCodes(run.Codes, position)
			}
			if position += len(run.Codes); !yield(run) {
				return
			}
		}
	}
}

// Decode fills dst with the values from a position on.
func (s *Storage) Decode(dst []float32, position int) {
	for run := range s.Runs(position, len(dst)) {
		values := dst[:len(run.Codes)]
		for i, code := range run.Codes {
			values[i] = float32(code) * run.Scale
		}
		if run.Offset != 0 {
			for i := range values {
				values[i] += run.Offset
			}
		}
		dst = dst[len(values):]
	}
}

// ReadCodes unpacks a symmetric encoding: two's complement, the first code in the lowest bits.
func (s *Storage) ReadCodes(dst []int8, position int) {
	switch s.Scheme.Encoding.Bits() {
	case 8:
		for i, code := range s.Data[position:][:len(dst)] {
			dst[i] = int8(code)
		}
	case 4:
		for i := range dst {
			at := uint(position + i)
			dst[i] = int8(s.Data[at/2]<<(4-at%2*4)) >> 4
		}
	default:
		for i := range dst {
			at := uint(position + i)
			dst[i] = int8(s.Data[at/4]<<(6-at%4*2)) >> 6
		}
	}
}

// writeCodes is the inverse of ReadCodes. A byte's first code clears the rest of it.
func (s *Storage) writeCodes(position int, codes []int8) {
	bits := s.Scheme.Encoding.Bits()
	if bits == 8 {
		for i, code := range codes {
			s.Data[position+i] = byte(code)
		}
		return
	}
	for i, code := range codes {
		bit := uint64(position+i) * uint64(bits)
		kept := s.Data[bit/8] & (1<<(bit%8) - 1)
		s.Data[bit/8] = kept | byte(code)&(1<<bits-1)<<(bit%8)
	}
}
