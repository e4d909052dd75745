package x86

import (
	"fmt"
	"strings"

	"github.com/kiln/kiln/internal/kernelgen/ir"
)

// encoding is an instruction on three whole registers that Go's assembler lacks.
// It lies in the opcode map 0F38 and has W0. It is written as bytes, with its
// text in Intel's syntax as the comment. A test assembles those comments and compares.
type encoding struct {
	name           string
	prefix, opcode byte
	feature        ir.Feature
}

// The legacy prefixes, as VEX and EVEX number them.
const (
	_ byte = iota
	prefix66
	prefixF3
)

// accumulate emits an instruction that changes a copy of sum.
func (e *emitter) accumulate(i encoding, sum, a, b *ir.Reg) *ir.Reg {
	e.code.Require(i.feature)
	out := ir.NewReg(ir.Vector)
	e.Copy(out, sum)
	return e.code.Emit(ir.Instr{Out: out, In: []*ir.Reg{out, a, b}, Text: func() string {
		return i.text(e.evex(), byte(out.Number()), byte(a.Number()), byte(b.Number()))
	}})
}

func (i encoding) text(evex bool, dst, a, b byte) string {
	const map0F38, registers = 2, 0xc0
	// The prefixes hold the high bits of the registers' numbers, inverted.
	bit := func(reg byte, from, to int) byte { return ^reg >> from & 1 << to }
	first, second := bit(dst, 3, 7)|bit(b, 4, 6)|bit(b, 3, 5)|map0F38, ^a&15<<3|1<<2|i.prefix
	code, format := []byte{0xc4, first, second}, "{vex} %s ymm%d, ymm%d, ymm%d"
	if evex {
		const length512 = 2 << 5
		code, format = []byte{0x62, first | bit(dst, 4, 4), second, length512 | bit(a, 4, 3)}, "%s zmm%d, zmm%d, zmm%d"
	}
	var directives []string
	for _, b := range append(code, i.opcode, registers|dst&7<<3|b&7) {
		directives = append(directives, fmt.Sprintf("BYTE $0x%02x", b))
	}
	return strings.Join(directives, "; ") + " // " + fmt.Sprintf(format, i.name, dst, a, b)
}
