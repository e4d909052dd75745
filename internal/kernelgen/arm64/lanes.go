package arm64

import (
	"fmt"

	"github.com/kiln/kiln/internal/kernelgen/ir"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

func init() {
	words[vec.Align] = func(e *emitter, w vec.Word, in []*ir.Reg) *ir.Reg {
		return e.op(instruction{0x6e000000 | uint32(w.Imm)<<11, fmt.Sprintf("ext v%%d.16b, v%%d.16b, v%%d.16b, #%d", w.Imm)}, in...)
	}
	words[vec.Splat] = func(e *emitter, w vec.Word, in []*ir.Reg) *ir.Reg {
		source := "w%d"
		if w.Type.Size() == 8 {
			source = "x%d"
		}
		return e.op(instruction{0x4e000c00 | uint32(w.Type.Size())<<16, "dup v%d." + arrangement(w.Type) + ", " + source}, in[0])
	}
	words[vec.Spread] = func(e *emitter, w vec.Word, in []*ir.Reg) *ir.Reg {
		format := "dup v%d." + arrangement(w.Type) + ", v%d." + sizeLetter(w.Type.Size()) + "[0]"
		return e.op(instruction{0x4e000400 | uint32(w.Type.Size())<<16, format}, in[0])
	}
	words[vec.Permute] = func(e *emitter, w vec.Word, in []*ir.Reg) *ir.Reg {
		if w.Type.Size() > 1 {
			return nil
		}
		return e.op(instruction{0x4e000000, "tbl v%d.16b, {v%d.16b}, v%d.16b"}, in...)
	}
	words[vec.Extract] = func(e *emitter, w vec.Word, in []*ir.Reg) *ir.Reg {
		move := map[int]instruction{4: {0x1e260000, "fmov w%d, s%d"}, 8: {0x9e660000, "fmov x%d, d%d"}}[w.Type.Size()]
		return e.into(ir.NewReg(ir.General), move, in[0])
	}
	words[vec.Zip] = func(e *emitter, w vec.Word, in []*ir.Reg) *ir.Reg {
		return e.op([...]plain{{"zip1", 0x4e003800}, {"zip2", 0x4e007800}}[w.Imm].of(vec.Unsigned(w.Type), 2), in...)
	}
}
