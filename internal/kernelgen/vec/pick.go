package vec

import (
	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/ir"
)

// The words that treat a register as separate pieces.
const (
	// PickBytes takes a table and indices, and gives for each index that byte of
	// the table's same piece, or 0 if the index has its top bit set.
	PickBytes Op = "pick bytes"
	// StorePiece writes piece Imm, which is not the first, to Word.At. It gives its operand back.
	StorePiece Op = "store piece"
)

// Pieces is the number of pieces in a register.
func (f *Func) Pieces() int { return f.target.Width / PieceBytes }

// LoadPieces returns a register whose pieces lie step bytes apart in memory.
func (f *Func) LoadPieces(t api.DType, at ir.Addr, step int) Vec {
	if step == PieceBytes {
		return f.Load(t, f.Lanes(t), at)
	}
	v := f.Load(t, PieceBytes/t.Size(), at)
	for piece := 1; piece < f.Pieces(); piece++ {
		v = v.WithPiece(piece, at.Plus(piece*step))
	}
	return v
}

// StorePieces is the inverse of [Func.LoadPieces].
func (v Vec) StorePieces(at ir.Addr, step int) {
	v.First(PieceBytes / v.Type.Size()).Store(at)
	for piece := 1; piece < v.f.Pieces(); piece++ {
		must(Word{Op: StorePiece, Type: v.Type, Imm: piece, At: at.Plus(piece * step)}, v.Type, v)
	}
}

// Pick builds each piece of a register from the same piece of the sources. For
// a lane of the piece, from names a source and a lane of its piece.
func Pick(sources []Vec, from func(lane int) (source, sourceLane int)) (picked Vec) {
	const none = 0x80
	f, t := sources[0].f, sources[0].Type
	for i, v := range sources {
		used := false
		indices := f.Table(api.U8, func(b int) any {
			source, lane := from(b % PieceBytes / t.Size())
			if source != i {
				return none
			}
			used = true
			return lane*t.Size() + b%t.Size()
		})
		if !used {
			continue
		}
		part := must(Word{Op: PickBytes, Type: api.U8}, api.U8, v.As(api.U8), indices).As(t)
		if picked.regs != nil {
			part = part.Or(picked)
		}
		picked = part
	}
	return picked
}
