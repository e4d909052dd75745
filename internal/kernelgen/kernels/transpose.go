package kernels

import (
	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/ir"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

// transposeTile is a tile whose columns each fill one or more pieces of a register.
type transposeTile struct {
	t          api.DType
	rows, cols int
	// inHalves says that a square is too large for the registers, and is read twice.
	inHalves bool
}

func (s *Family) addTransposes(t api.DType) {
	side, lanes, registers := vec.PieceBytes/t.Size(), s.Target.Width/t.Size(), len(s.Target.Registers[ir.Vector])
	// As wide as the registers allow, so that a cache line of a row is used up at once.
	large := transposeTile{t, lanes, max(side, min(lanes, registers/2)), side >= registers}
	s.addBlocked("transpose", t, large.rows, large.cols, large.body, "Transpose[%s]")
	if small := (transposeTile{t, side, side, large.inHalves}); small != large {
		s.addBlocked("transposeSmall", t, side, side, small.body, "TransposeSmall[%s]")
	}
}

func (tile transposeTile) body(f *vec.Func) {
	size := tile.t.Size()
	srcStep, dstStep := f.Arg("srcStride").Mul(size), f.Arg("dstStride").Mul(size)
	cover(f, f.Arg("rows"), tile.rows, func(row vec.Int) {
		cover(f, f.Arg("cols"), tile.cols, func(col vec.Int) {
			src := f.Arg("src").Add(row.Mul(srcStep)).Add(col.Mul(size))
			dst := f.Arg("dst").Add(col.Mul(dstStep)).Add(row.Mul(size))
			store := func(square []vec.Vec) {
				for _, column := range transposePieces(square) {
					column.First(tile.rows).Store(dst.At(0))
					dst.Advance(dstStep)
				}
			}
			if tile.inHalves {
				store(tile.loadHalf(f, src.Var(), srcStep, 0))
				store(tile.loadHalf(f, src.Var(), srcStep, 1))
				return
			}
			for _, square := range tile.load(f, src.Var(), srcStep) {
				store(square)
			}
		})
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

// loadHalf reads a tile that is one square wide, and does the first round of
// [transposePieces] for one half of its columns.
func (tile transposeTile) loadHalf(f *vec.Func, src, step vec.Int, half int) (zipped []vec.Vec) {
	side := tile.cols
	halfStep := step.Mul(side / 2)
	for range side / 2 {
		var pair [2]vec.Vec
		at := src.Var()
		for i := range 2 * tile.rows / side {
			if i < 2 {
				pair[i] = f.Load(tile.t, side, at.At(0))
			} else {
				pair[i%2] = pair[i%2].WithPiece(i/2, at.At(0))
			}
			at = at.Add(halfStep)
		}
		low, high := pair[0].Zip(pair[1])
		zipped = append(zipped, [...]vec.Vec{low, high}[half])
		src.Advance(step)
	}
	return zipped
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
