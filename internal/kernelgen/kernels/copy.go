package kernels

import (
	"fmt"
	"strings"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/ir"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

func init() {
	Families["copy"] = func(s *Family) {
		for t := range api.Unsigned.All() {
			s.add("copy", t, mapSignature, unaryBody(t, t, func(x vec.Vec) vec.Vec { return x }), entries("Cast[%s][%[1]s]", sameSize(t))...)
			s.add("copyRows", t, blockSignature, copyRows(t), entries("CopyRows[%s]", sameSize(t))...)
			s.addTranspose(t)
		}
	}
}

func copyRows(t api.DType) func(*vec.Func) {
	return func(f *vec.Func) {
		cols := f.Arg("cols")
		eachRow(f, t, func(dst, src vec.Int) {
			f.Sweep(cols, t, func(s vec.Step) { s.Store(dst, s.Load(t, src)) })
		})
	}
}

// transposeTile is a tile whose columns each fill a register.
type transposeTile struct {
	t          api.DType
	rows, cols int
}

func (s *Family) addTranspose(t api.DType) {
	side, registers := vec.PieceBytes/t.Size(), len(s.Target.Registers[ir.Vector])
	if side >= registers {
		return
	}
	// As wide as the registers allow, so that a cache line of a row is used up at once.
	tile := transposeTile{t, s.Target.Width / t.Size(), max(side, min(s.Target.Width/t.Size(), registers/2))}
	kernel := s.add("transpose", t, blockSignature, tile.body, entries("Transpose[%s]", sameSize(t))...)
	kernel.Install = strings.ReplaceAll(kernel.Install, "$", fmt.Sprintf("api.BlockedKernel{Rows: %d, Cols: %d, Run: $}", tile.rows, tile.cols))
}

func (tile transposeTile) body(f *vec.Func) {
	size := tile.t.Size()
	srcStep, dstStep := f.Arg("srcStride").Mul(size), f.Arg("dstStride").Mul(size)
	row := f.Int(0)
	f.DoWhile(row.Is(vec.Less, f.Arg("rows")), func() {
		src, dst, col := f.Arg("src").Add(row.Mul(srcStep)), f.Arg("dst").Add(row.Mul(size)), f.Int(0)
		f.DoWhile(col.Is(vec.Less, f.Arg("cols")), func() {
			for _, square := range tile.load(f, src.Var(), srcStep) {
				for _, column := range transposePieces(square) {
					column.Store(dst.At(0))
					dst.Advance(dstStep)
				}
			}
			src.Advance(tile.cols * size)
			col.Advance(tile.cols)
		})
		row.Advance(tile.rows)
	})
}

// load reads a tile as groups of registers, each piece of which holds a square.
// Loading by pieces leaves only the cheap moves, those within a piece, to do.
func (tile transposeTile) load(f *vec.Func, src, step vec.Int) [][]vec.Vec {
	side := vec.PieceBytes / tile.t.Size()
	squares := make([][]vec.Vec, tile.cols/side)
	for row := range tile.rows {
		for i := range squares {
			if at := src.At(i * vec.PieceBytes); row < side {
				squares[i] = append(squares[i], f.Load(tile.t, side, at))
			} else {
				squares[i][row%side] = squares[i][row%side].WithPiece(row/side, at)
			}
		}
		if row+1 < tile.rows {
			src.Advance(step)
		}
	}
	return squares
}

// transposePieces transposes the square in each piece, by perfect shuffles.
func transposePieces(rows []vec.Vec) []vec.Vec {
	for done := 1; done < len(rows); done *= 2 {
		var next []vec.Vec
		for i, row := range rows[:len(rows)/2] {
			low, high := row.Zip(rows[i+len(rows)/2])
			next = append(next, low, high)
		}
		rows = next
	}
	return rows
}
