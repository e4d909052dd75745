package engine

import (
	"encoding/binary"
	"math"
	"sync/atomic"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/quant/codec"
)

// packDepth is the most inputs of a panel that are packed at once.
const packDepth = 4096

// codedSource is the storage that a codedWeight is packed from.
type codedSource struct {
	codec.Storage
	// start is the position of the first element.
	start int
	// transposed says that the storage has a row for each input.
	transposed bool
	// inexact says that centring the codes has rounded an offset.
	inexact atomic.Bool
}

// pack writes count blocks of a panel to dst. It uses scratch.spare and scratch.aside.
func (w *codedWeight) pack(scratch *workspace, dst []byte, panel, first, count int) {
	e, depth := w.engine, count*w.length
	// The gap keeps the rows of codes out of each other's sets in the cache.
	const gap = 64
	stride, headers := depth+gap, 2*count*w.width
	bytes, floats := sliceOf[int8](&scratch.spare, (stride+depth)*w.width), sliceOf[float32](&scratch.aside, 2*headers)
	codes, words := bytes[:stride*w.width], bytes[stride*w.width:]
	scales, columns := floats[:headers], floats[headers:]

	// A row of codes, and one of scales and then offsets, for each output.
	outputs, inputs := min(w.width, w.outputs-panel*w.width), min(depth, w.inputs-first*w.length)
	if clear(scales); outputs < w.width || inputs < depth {
		clear(codes)
	}
	if w.source.transposed {
		w.readColumns(codes, words, scales, panel*w.width, first*w.length, outputs, inputs)
	} else {
		for i := range outputs {
			g := codeGroups{w.length, codes[i*stride:][:inputs], scales[2*i*count:][:count], scales[(2*i+1)*count:][:count]}
			if stored := e.readGroups(&g, &w.source.Storage, w.source.start+(panel*w.width+i)*w.inputs+first*w.length); &stored[0] != &g.codes[0] {
				copy(g.codes, stored)
			}
		}
	}
	excess := uint8(1) << (w.bits - 1)
	if _, high := w.source.Scheme.Encoding.Range(); high >= int(excess) {
		w.centre(scales, count)
		excess = 0
	}

	e.copyBlock(block{addressOf(words), api.U32, w.width, 1}, block{addressOf(codes), api.U32, 1, stride / 4}, depth/4, w.width)
	e.copyBlock(block{addressOf(columns), api.F32, w.width, 1}, block{addressOf(scales), api.F32, 1, 2 * count}, 2*count, w.width)
	add, n, scaleType := e.kernels.Map[api.Add][api.U8], w.length*w.width, api.F32
	if w.header == 2 {
		scaleType = api.F16
	}
	// The kernel's operand must be on the heap.
	codes[0] = int8(excess)
	for i := range count {
		header, from := dst[i*w.blockBytes():], words[i*n:][:n]
		e.kernels.Cast[api.F32][scaleType](addressOf(header), addressOf(columns[i*w.width:]), nil, nil, w.width, 0)
		if w.header == 8 {
			writeOffsets(header[4*w.width:], columns[(count+i)*w.width:][:w.width])
		}
		if to := header[w.header*w.width:]; w.bits == 8 {
			add(addressOf(to), addressOf(from), addressOf(codes), nil, n, api.RepeatB)
		} else {
			add(addressOf(from), addressOf(from), addressOf(codes), nil, n, api.RepeatB)
			joinNibbles(to, api.Bytes(from), 4*w.width)
		}
	}
}

// readColumns fills pack's rows from a transposed source, by way of buffer.
func (w *codedWeight) readColumns(codes, buffer []int8, scales []float32, output, input, outputs, inputs int) {
	s, perOutput := &w.source.Storage, len(scales)/w.width
	for k := range inputs {
		position, row := (input+k)*w.outputs+output, buffer[k*w.width:][:outputs]
		copy(row, w.engine.readSymmetric(row, s, position))
		for i := 0; i < outputs && k%w.length == 0; i++ {
			at, _ := s.Locate(position + i)
			scales[i*perOutput+k/w.length] = s.Scale(at)
		}
	}
	w.engine.copyBlock(block{addressOf(codes), api.I8, len(codes) / w.width, 1}, block{addressOf(buffer), api.I8, 1, w.width}, outputs, inputs)
}

// centre serves codes of 0 to 15, which look as if they had their excess already. The offsets make up for that.
func (w *codedWeight) centre(rows []float32, count int) {
	for ; len(rows) > 0; rows = rows[2*count:] {
		for i, scale := range rows[:count] {
			exact := float64(rows[count+i]) + 8*float64(scale)
			if rows[count+i] = float32(exact); float64(rows[count+i]) != exact {
				w.source.inexact.Store(true)
			}
		}
	}
}

// writeOffsets stores a zero as minus zero, which changes no value that it is added to.
func writeOffsets(dst []byte, offsets []float32) {
	for i, offset := range offsets {
		bits := math.Float32bits(offset)
		if offset == 0 {
			bits = 1 << 31
		}
		binary.NativeEndian.PutUint32(dst[4*i:], bits)
	}
}

// joinNibbles makes one row of each two, with the second in the high halves of its bytes.
func joinNibbles(dst, src []byte, row int) {
	for ; len(src) > 0; dst, src = dst[row:], src[2*row:] {
		for i := 0; i < row; i += 8 {
			binary.NativeEndian.PutUint64(dst[i:], binary.NativeEndian.Uint64(src[i:])|binary.NativeEndian.Uint64(src[row+i:])<<4)
		}
	}
}
