package kernels

import (
	"fmt"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

// weave moves between separate rows and one row in which a few take turns. One
// piece of each separate row matches that many pieces of the woven one, so no
// lane has to cross from piece to piece.
type weave struct {
	t    api.DType
	ways int
}

func (s *Family) addWeaves(t api.DType) {
	lanes := s.Target.Width / t.Size()
	s.addBlocked("reverse", t, 1, lanes, reverse(t), "Reverse[%s]")
	for ways := 2; ways <= api.MaxWays; ways++ {
		w, index := weave{t, ways}, fmt.Sprintf("[%%s][%d]", ways)
		s.addBlocked(fmt.Sprint("interleave", ways), t, ways, lanes, w.interleave, "Interleave"+index)
		s.addBlocked(fmt.Sprint("deinterleave", ways), t, lanes, ways, w.deinterleave, "Deinterleave"+index)
		s.addBlocked(fmt.Sprint("step", ways), t, 1, lanes, w.step, "Step"+index)
	}
}

// side is the lanes in a piece.
func (w weave) side() int { return vec.PieceBytes / w.t.Size() }

func (w weave) interleave(f *vec.Func) {
	size := w.t.Size()
	starts, dst := w.separateRows(f.Arg("src"), f.Arg("srcStride")), f.Arg("dst")
	cover(f, f.Arg("cols"), f.Lanes(w.t), func(col vec.Int) {
		var rows []vec.Vec
		for _, start := range starts {
			rows = append(rows, f.Load(w.t, f.Lanes(w.t), start.Index(col, size)))
		}
		woven := dst.Add(col.Mul(w.ways * size))
		for piece := range w.ways {
			vec.Pick(rows, func(lane int) (int, int) {
				at := piece*w.side() + lane
				return at % w.ways, at / w.ways
			}).StorePieces(woven.At(piece*vec.PieceBytes), w.ways*vec.PieceBytes)
		}
	})
}

func (w weave) deinterleave(f *vec.Func) {
	starts, src := w.separateRows(f.Arg("dst"), f.Arg("dstStride")), f.Arg("src")
	cover(f, f.Arg("rows"), f.Lanes(w.t), func(row vec.Int) {
		pieces := w.loadWoven(f, src, row, 0)
		for way, start := range starts {
			w.unweave(pieces, way, 0).Store(start.Index(row, w.t.Size()))
		}
	})
}

// step unweaves the first way only. The others may end before its last element
// does, so the last piece is read early by that much.
func (w weave) step(f *vec.Func) {
	cols, early := f.Arg("cols"), w.ways-1
	eachRow(f, w.t, func(dst, src vec.Int) {
		cover(f, cols, f.Lanes(w.t), func(col vec.Int) {
			if at := dst.Index(col, w.t.Size()); w.ways == 2 && w.t.Size() >= 4 && f.Pieces() > 1 {
				w.evenLanes(f, src.Add(col.Mul(2*w.t.Size()))).Store(at)
			} else {
				w.unweave(w.loadWoven(f, src, col, early), 0, early).Store(at)
			}
		})
	})
}

// evenLanes is a step of 2 from whole registers, which takes fewer loads than pieces do.
func (w weave) evenLanes(f *vec.Func, src vec.Int) vec.Vec {
	lanes := f.Lanes(w.t)
	if w.t.Size() == 4 && f.Pieces() == 2 { // AVX2 narrows faster than it permutes.
		second := f.Load(api.U64, lanes/2, src.At((lanes-1)*w.t.Size())).ShiftRight(32)
		return vec.Join(f.Load(api.U64, lanes/2, src.At(0)), second).To(api.U32).As(w.t)
	}
	half := func(first, early int) vec.Vec {
		return f.Load(w.t, lanes, src.At((first-early)*w.t.Size())).Shuffle(func(lane int) int { return 2*lane%lanes + early })
	}
	isLow := f.Table(w.t, func(lane int) any { return 2 * lane / lanes }).Eq(0)
	return isLow.Select(half(0, 0), half(lanes, 1))
}

func (w weave) separateRows(first, stride vec.Int) []vec.Int {
	starts := []vec.Int{first}
	for way := 1; way < w.ways; way++ {
		starts = append(starts, starts[way-1].Add(stride.Mul(w.t.Size())))
	}
	return starts
}

// pieceStart is the first lane of a piece among those that hold one piece of each way.
func (w weave) pieceStart(piece, early int) int {
	return min(piece*w.side(), (w.ways-1)*w.side()-early)
}

// loadWoven reads a register's worth of each way, from the given turn on.
func (w weave) loadWoven(f *vec.Func, src, turn vec.Int, early int) (pieces []vec.Vec) {
	woven := src.Add(turn.Mul(w.ways * w.t.Size()))
	for piece := range w.ways {
		pieces = append(pieces, f.LoadPieces(w.t, woven.At(w.pieceStart(piece, early)*w.t.Size()), w.ways*vec.PieceBytes))
	}
	return pieces
}

func (w weave) unweave(pieces []vec.Vec, way, early int) vec.Vec {
	return vec.Pick(pieces, func(lane int) (int, int) {
		at := lane*w.ways + way
		return at / w.side(), at - w.pieceStart(at/w.side(), early)
	})
}

func reverse(t api.DType) func(*vec.Func) {
	return func(f *vec.Func) {
		cols, size, lanes, side := f.Arg("cols"), t.Size(), f.Lanes(t), vec.PieceBytes/t.Size()
		eachRow(f, t, func(dst, src vec.Int) {
			cover(f, cols, lanes, func(col vec.Int) {
				lowest := src.Sub(col.Add(lanes - 1).Mul(size))
				x := vec.Pick([]vec.Vec{f.Load(t, lanes, lowest.At(0))}, func(lane int) (int, int) { return 0, side - 1 - lane })
				if f.Pieces() > 1 {
					// Flipping the upper bits of a lane's number reverses the pieces.
					x = x.As(api.U32).Shuffle(func(lane int) int { return lane ^ (f.Pieces()-1)*vec.PieceBytes/4 })
				}
				x.Store(dst.Index(col, size))
			})
		})
	}
}
