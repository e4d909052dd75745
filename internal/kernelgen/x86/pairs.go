package x86

import (
	"github.com/kiln/kiln/internal/kernelgen/ir"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

func init() {
	words[vec.MulAddPairs] = func(e *emitter, _ vec.Word, in []*ir.Reg) *ir.Reg {
		if !e.evex() {
			return nil
		}
		return e.accumulate(encoding{"vdpbf16ps", prefixF3, 0x52, "cpu.X86.HasAVX512BF16"}, in[2], in[0], in[1])
	}
}
