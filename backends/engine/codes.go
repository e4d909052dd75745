package engine

import (
	"unsafe"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/quant/codec"
)

// codeGroups is neighbouring elements of a storage, with a byte for each code.
// Each group of the given length has a scale, and maybe an offset.
type codeGroups struct {
	length          int
	codes           []int8
	scales, offsets []float32
}

// readGroups fills g from a position on. Each group must lie within one of the
// storage's. The result is g.codes, or the same codes where the storage has them.
func (e *engine) readGroups(g *codeGroups, s *codec.Storage, position int) []int8 {
	if s.Scheme.Encoding.IsGGUF() {
		e.readGGUF(g, s, position)
		return g.codes
	}
	e.readScales(g, s, position)
	return e.readSymmetric(g.codes, s, position)
}

func (e *engine) readGGUF(g *codeGroups, s *codec.Storage, position int) {
	length, bytes := s.Scheme.Encoding.GGUFBlock()
	var split func(codes, scales, src unsafe.Pointer, blocks int)
	switch s.Scheme.Encoding {
	case api.GGUFQ80:
		split = e.kernels.SplitQ80
	case api.GGUFQ40:
		split = e.kernels.SplitQ40
	}
	if split != nil && g.length == length {
		split(addressOf(g.codes), addressOf(g.scales), addressOf(s.Data[position/length*bytes:]), len(g.codes)/length)
		return
	}
	done, group := 0, 0
	for run := range s.Runs(position, len(g.codes)) {
		for done += copy(g.codes[done:], run.Codes); group*g.length < done; group++ {
			if g.scales[group] = run.Scale; g.offsets != nil {
				g.offsets[group] = run.Offset
			}
		}
	}
}

// scaleDTypes holds the dtype of each format of scales that has one.
var scaleDTypes = [...]api.DType{api.ScaleF32: api.F32, api.ScaleF16: api.F16, api.ScaleBF16: api.BF16, api.ScaleE4M3: 0}

func (e *engine) readScales(g *codeGroups, s *codec.Storage, position int) {
	n, stored := len(g.codes), scaleDTypes[s.Scheme.Scale]
	block, run := s.Locate(position)
	if run == g.length && n > run && stored != 0 && !s.Scheme.TwoLevel && s.GroupLength() == run {
		groups := (n + run - 1) / run
		// Blocks of several rows go back to the first of their scales with each row.
		if last, _ := s.Locate(position + n - 1); last == block+groups-1 {
			e.kernels.Cast[stored][api.F32](addressOf(g.scales), addressOf(s.StoredScales(block)), nil, nil, groups, 0)
			return
		}
	}
	for done, group := 0, 0; ; block, run = s.Locate(position + done) {
		scale := s.Scale(block)
		for done = min(done+run, n); group*g.length < done; group++ {
			g.scales[group] = scale
		}
		if done == n {
			return
		}
	}
}

func (e *engine) readSymmetric(codes []int8, s *codec.Storage, position int) []int8 {
	widen, perByte, done := e.kernels.Widen4, 2, 0
	switch s.Scheme.Encoding.Bits() {
	case 8:
		return unsafe.Slice((*int8)(addressOf(s.Data[position:])), len(codes))
	case 2:
		widen, perByte = e.kernels.Widen2, 4
	}
	if head := -position & (perByte - 1); widen != nil && len(codes) >= head+perByte {
		bytes := (len(codes) - head) / perByte
		s.ReadCodes(codes[:head], position)
		widen(addressOf(codes[head:]), addressOf(s.Data[(position+head)/perByte:]), bytes)
		done = head + bytes*perByte
	}
	s.ReadCodes(codes[done:], position+done)
	return codes
}

// decodeRun is codec.Storage.Decode by kernels. It uses w.spare and w.aside.
func (e *engine) decodeRun(w *workspace, s *codec.Storage, dst []float32, position int) {
	if e.kernels.ScaleCodes == nil || len(s.Shape) == 0 || s.HasOffsets() {
		s.Decode(dst, position)
		return
	}
	whole, line := s.GroupLength(), s.Shape[len(s.Shape)-1]
	for len(dst) > 0 {
		// One kernel call takes whole groups, or a part of one.
		column := position % line
		n := min(len(dst), decodeLength, whole-column%whole, line-column)
		g := codeGroups{length: n}
		if n == whole {
			if n = min(len(dst), decodeLength); line%whole != 0 {
				n = min(n, line-column)
			}
			n -= n % whole
		}
		g.codes, g.scales = sliceOf[int8](&w.spare, n), sliceOf[float32](&w.aside, n/g.length)
		codes := e.readGroups(&g, s, position)
		e.kernels.ScaleCodes(addressOf(dst), addressOf(codes), addressOf(g.scales), len(g.scales), g.length)
		dst, position = dst[n:], position+n
	}
}
