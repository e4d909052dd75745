package x86

import (
	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/ir"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

func init() {
	words[vec.MulAddQuads] = func(e *emitter, w vec.Word, in []*ir.Reg) *ir.Reg {
		if w.Type != api.U8 {
			return nil
		}
		feature := ir.Feature(e.pick("cpu.X86.HasAVXVNNI", "cpu.X86.HasAVX512VNNI"))
		return e.accumulate(encoding{"vpdpbusd", prefix66, 0x50, feature}, in[2], in[0], in[1])
	}
	words[vec.MulAddBytes] = func(e *emitter, _ vec.Word, in []*ir.Reg) *ir.Reg {
		return e.op("VPADDW", in[2], e.op("VPMADDUBSW", in[0], in[1]))
	}
	words[vec.MulAddShorts] = func(e *emitter, _ vec.Word, in []*ir.Reg) *ir.Reg {
		return e.op("VPADDD", in[2], e.op("VPMADDWD", in[0], in[1]))
	}
}
