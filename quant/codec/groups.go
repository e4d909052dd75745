package codec

import "github.com/kiln/kiln/api"

// GroupLength is the most neighbours along the last axis that share a scale. The rank must not be 0.
func (s *Storage) GroupLength() int {
	switch encoding := s.Scheme.Encoding; {
	case encoding == api.GGUFQ2K || encoding == api.GGUFQ3K || encoding == api.GGUFQ6K:
		return 16
	case encoding.IsGGUF():
		return 32
	}
	return s.BlockSize(len(s.Shape) - 1)
}

// HasOffsets reports whether a [Run] may have an Offset.
func (s *Storage) HasOffsets() bool {
	low, _ := s.Scheme.Encoding.Range()
	return low == 0
}

// HasHalfScales reports whether every Scale is a value of f16.
func (s *Storage) HasHalfScales() bool {
	if length, _ := s.Scheme.Encoding.GGUFBlock(); length > 0 {
		return length < maxRun
	}
	return !s.Scheme.TwoLevel && (s.Scheme.Scale == api.ScaleF16 || s.Scheme.Scale == api.ScaleE4M3)
}

// Locate returns the block of a position, and how many positions from it on stay in that block.
func (s *Storage) Locate(position int) (block, run int) { return s.grid.locate(position) }

// StoredScales is the bytes of a symmetric encoding's scales, from a block's on.
func (s *Storage) StoredScales(block int) []byte {
	return s.Data[s.codeBytes+block*s.Scheme.Scale.Size():]
}
