package arm64

import (
	"github.com/kiln/kiln/internal/kernelgen/ir"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

func init() {
	// A register is one piece, and tbl gives 0 for an index past its end.
	words[vec.PickBytes] = func(e *emitter, w vec.Word, in []*ir.Reg) *ir.Reg { return words[vec.Permute](e, w, in) }
}
