package x86

import (
	"fmt"
	"slices"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/ir"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

func init() {
	words[vec.Broadcast] = func(e *emitter, w vec.Word, _ []*ir.Reg) *ir.Reg {
		return e.op(broadcastName(w.Type), w.At)
	}
	words[vec.LoadMasked] = func(e *emitter, w vec.Word, in []*ir.Reg) *ir.Reg {
		name := e.maskedMoveName(w.Type)
		if name == "" {
			return nil
		}
		if e.evex() {
			name += ".Z"
		}
		return e.op(name, in[0], w.At)
	}
	words[vec.InsertPiece] = func(e *emitter, w vec.Word, in []*ir.Reg) *ir.Reg {
		return e.op(e.pick("VINSERTF128", "VINSERTF32X4"), in[0], w.At, w.Imm)
	}
}

// pick chooses between an AVX2 instruction and its AVX-512 counterpart.
func (e *emitter) pick(avx2, avx512 string) string {
	if e.evex() {
		return avx512
	}
	return avx2
}

func broadcastName(t api.DType) string {
	return map[int]string{1: "VPBROADCASTB", 2: "VPBROADCASTW", 4: "VBROADCASTSS", 8: "VBROADCASTSD"}[t.Size()]
}

func (e *emitter) maskedMoveName(t api.DType) string {
	return e.pick(map[int]string{4: "VMASKMOVPS", 8: "VMASKMOVPD"}[t.Size()], fmt.Sprint("VMOVDQU", 8*t.Size()))
}

func (e *emitter) Settle(at ir.Addr) ir.Addr { return at }

func moveName(bytes int) string {
	switch bytes {
	case 4:
		return "VMOVSS"
	case 8:
		return "VMOVSD"
	}
	return "VMOVUPS"
}

func (e *emitter) Load(at ir.Addr, bytes int) *ir.Reg {
	dst := low{ir.NewReg(ir.Vector), bytes}
	if bytes < 4 {
		return e.into(dst, "VPINSR"+"BW"[bytes-1:bytes], low{e.zero(), 16}, at, 0)
	}
	return e.into(dst, moveName(bytes), at)
}

func (e *emitter) Store(at ir.Addr, value *ir.Reg, bytes int) {
	if bytes < 4 {
		e.effect("VPEXTR"+"BW"[bytes-1:bytes], at, low{value, 16}, 0)
	} else {
		e.effect(moveName(bytes), at, low{value, bytes})
	}
}

func (e *emitter) StoreMasked(at ir.Addr, value, mask *ir.Reg, lane api.DType) bool {
	name := e.maskedMoveName(lane)
	if name != "" {
		e.effect(name, at, mask, value)
	}
	return name != ""
}

func (e *emitter) Prefetch(at ir.Addr) { e.effect("PREFETCHT0", at) }

func (e *emitter) zero() *ir.Reg {
	out := low{ir.NewReg(ir.Vector), 16}
	return e.emit(out.reg, nil, "VXORPS", out, out, out)
}

func (e *emitter) Constant(pattern []byte) *ir.Reg {
	if slices.Max(pattern) == 0 {
		return e.zero()
	}
	name, out := "VMOVUPS", ir.NewReg(ir.Vector)
	if len(pattern) == 8 {
		name = "VBROADCASTSD"
	}
	// Only a constant that is still used when the text is written joins the pool.
	return e.code.Emit(ir.Instr{Out: out, Text: func() string {
		return e.text(name, out, fmt.Sprintf("%s+%d(SB)", ir.PoolSymbol, e.pool.Offset(pattern)))
	}})
}
