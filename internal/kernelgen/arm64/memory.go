package arm64

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/ir"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

func init() {
	words[vec.Broadcast] = func(e *emitter, w vec.Word, _ []*ir.Reg) *ir.Reg {
		return e.op(instruction{0x4d40c000 | log2(w.Type.Size())<<10, "ld1r {v%d." + arrangement(w.Type) + "}, [x%d]"}, e.pointerTo(w.At))
	}
}

func (e *emitter) Settle(at ir.Addr) ir.Addr {
	if at.Index == nil {
		return at
	}
	return ir.Addr{Base: e.general(fmt.Sprintf("ADD %%s<<%d, %%s, %%s", log2(at.Scale)), at.Index, at.Base), Offset: at.Offset}
}

func (e *emitter) pointerTo(at ir.Addr) *ir.Reg {
	if at = e.Settle(at); at.Offset != 0 {
		return e.Integer(vec.Add, at.Base, vec.Scalar{Value: at.Offset})
	}
	return at.Base
}

// transfer is ldr or str without its addressing mode.
func transfer(name string, size int) instruction {
	opcode := 0x3c000000 | log2(size)&3<<30 | log2(size)>>2<<23
	if name == "ldr" {
		opcode |= 1 << 22
	}
	return instruction{opcode, name + " " + sizeLetter(size) + "%d, "}
}

// fitsOffset reports whether a transfer can encode the offset, as 12 bits that count its size.
func fitsOffset(offset, size int) bool { return offset >= 0 && offset%size == 0 && offset/size < 1<<12 }

func (i instruction) atOffset(offset, size int) instruction {
	if !fitsOffset(offset, size) {
		panic(fmt.Sprint("offset out of range: ", offset))
	}
	return instruction{i.opcode | 1<<24 | uint32(offset/size)<<10, i.format + fmt.Sprintf("[x%%d, #%d]", offset)}
}

// address completes a transfer with the cheapest mode that reaches at.
func (e *emitter) address(i instruction, at ir.Addr, size int) (instruction, []*ir.Reg) {
	const registerOffset, scaled = 0x00206800, 1 << 12
	if at.Index != nil && at.Offset == 0 {
		switch at.Scale {
		case 1:
			return instruction{i.opcode | registerOffset, i.format + "[x%d, x%d]"}, at.Regs()
		case size:
			return instruction{i.opcode | registerOffset | scaled, i.format + fmt.Sprintf("[x%%d, x%%d, lsl #%d]", log2(size))}, at.Regs()
		}
	}
	if at = e.Settle(at); !fitsOffset(at.Offset, size) {
		at = ir.Addr{Base: e.pointerTo(at)}
	}
	return i.atOffset(at.Offset, size), at.Regs()
}

func (e *emitter) Load(at ir.Addr, size int) *ir.Reg {
	load, regs := e.address(transfer("ldr", size), at, size)
	return e.op(load, regs...)
}

func (e *emitter) Store(at ir.Addr, value *ir.Reg, size int) {
	store, regs := e.address(transfer("str", size), at, size)
	regs = append([]*ir.Reg{value}, regs...)
	e.code.Emit(ir.Instr{In: regs, Text: func() string { return store.text(regs...) }})
}

func (e *emitter) StoreMasked(ir.Addr, *ir.Reg, *ir.Reg, api.DType) bool { return false }

func (e *emitter) Prefetch(at ir.Addr) { e.effect("PRFM (%s), PLDL1KEEP", e.pointerTo(at)) }

func (e *emitter) Constant(pattern []byte) *ir.Reg {
	if slices.Max(pattern) == 0 {
		return e.op(instruction{0x6f00e400, "movi v%d.2d, #0"})
	}
	// Only a constant that is still used when the text is written joins the pool.
	out := ir.NewReg(ir.Vector)
	return e.code.Emit(ir.Instr{Out: out, In: []*ir.Reg{e.poolBase}, Text: func() string {
		offset := e.pool.Offset(bytes.Repeat(pattern, 16/len(pattern)))
		return transfer("ldr", 16).atOffset(offset, 16).text(out, e.poolBase)
	}})
}
