package vec

import "github.com/kiln/kiln/internal/kernelgen/ir"

// The words for stores that pass by the caches. Each gives its operand back.
const (
	// Stream writes a register to Word.At, which is aligned to its size.
	Stream Op = "stream"
	// Fence orders earlier streams before later stores.
	Fence Op = "fence"
)

// Stream writes v's registers to memory without reading their cache lines first.
func (v Vec) Stream(at ir.Addr) {
	for i, part := range v.Split() {
		must(Word{Op: Stream, Type: v.Type, At: at.Plus(i * v.f.target.Width)}, v.Type, part)
	}
}

// Fence makes what was streamed visible to other threads before any later store is.
func (f *Func) Fence() { f.lower(Word{Op: Fence}, f.Int(0).reg) }
