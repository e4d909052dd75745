package arm64

import (
	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/ir"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

func init() {
	words[vec.MulAddQuads] = func(e *emitter, w vec.Word, in []*ir.Reg) *ir.Reg {
		if w.Type != api.I8 {
			return nil
		}
		e.code.Require("cpu.ARM64.HasASIMDDP")
		return e.update(instruction{0x4e809400, "sdot v%d.4s, v%d.16b, v%d.16b"}, in[2], in[0], in[1])
	}
	words[vec.MulAddShorts] = func(e *emitter, w vec.Word, in []*ir.Reg) *ir.Reg {
		return e.update(instruction{0x4e606800, "sadalp v%d.4s, v%d.8h"}, in[2], multiply(e, w, in[:2]))
	}
}
