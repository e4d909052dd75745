package engine

import (
	"unsafe"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/bufpool"
)

const (
	// foldGrain is larger than lightGrain since a fold reads one operand and writes little.
	foldGrain = 2 * lightGrain
	// foldStageElements is a staged tile: a fold has one buffer, not three.
	foldStageElements = 2 * stageElements
)

// folder reduces one axis that is short enough for a kernel. That axis is
// axis 0 of the tiling, so each row of a tile gives one result.
type folder struct {
	tiling
	engine *engine
	kernel api.BlockKernel
	takes  api.DType
	// across says that the kernel is ReduceColumns, which sees a tile transposed.
	across            bool
	stageIn, stageOut bool
}

// foldAxis reduces a nest that has at most one reduced axis.
func (r *reducer) foldAxis(n *nest) error {
	var f folder
	f.engine, f.takes, f.data, f.dtype = r.engine, r.dtype, n.data, n.dtype
	f.pad(1)
	innermost := false
	for i := range n.rank {
		if a := &n.axes[i]; a.stride[reducedTo] != 0 {
			f.add(*a)
		} else {
			f.axes[0], innermost = *a, i == 0
		}
	}
	f.pad(2)
	rowAxis := f.longAxis(1, shortAxis)
	run, kept := &f.axes[0], &f.axes[rowAxis]

	f.kernel = r.engine.kernels.ReduceRows[r.op][r.dtype]
	f.stageIn, f.stageOut = run.stride[reducedFrom] != 1, false
	if f.across = kept.size > 1 && (!innermost || run.size < shortAxis); f.across {
		f.kernel = r.engine.kernels.ReduceColumns[r.op][r.dtype]
		f.stageIn, f.stageOut = kept.stride[reducedFrom] != 1, kept.stride[reducedTo] != 1
	}
	f.stageIn = f.stageIn || f.dtype[reducedFrom] != f.takes
	f.stageOut = f.stageOut || f.dtype[reducedTo] != f.takes

	elements, grain := foldGrain, foldGrain
	if f.stageIn {
		elements, grain = foldStageElements, lightGrain
	}
	f.cut(rowAxis, elements, run.size)
	if length := f.tilesPerTask(grain); length < f.tiles {
		shared := f
		return inRanges(r.call, f.tiles, length, shared.run)
	}
	return f.run(0, f.tiles)
}

// run does the tiles from first up to last.
func (f *folder) run(first, last int) error {
	var inBuffer, outBuffer unsafe.Pointer
	if f.stageIn {
		buffer := bufpool.Get(f.tileRows * f.tileCols * f.takes.Size())
		defer buffer.Release()
		inBuffer = bufferStart(buffer)
	}
	if f.stageOut {
		buffer := bufpool.Get(f.tileRows * f.takes.Size())
		defer buffer.Release()
		outBuffer = bufferStart(buffer)
	}
	var at tileCursor
	f.seek(&at, first)
	for range last - first {
		src, rows, cols := f.tileOf(&at, reducedFrom), at.rows, at.cols
		if f.across {
			src, rows, cols = src.transposed(), cols, rows
		}
		if f.stageIn {
			staged := block{inBuffer, f.takes, cols, 1}
			f.engine.copyBlock(staged, src, rows, cols)
			src = staged
		}
		if dst := f.tileOf(&at, reducedTo); f.stageOut {
			f.kernel(outBuffer, src.data, rows, cols, 1, src.row)
			f.engine.copyBlock(dst, block{outBuffer, f.takes, 1, 0}, at.rows, 1)
		} else {
			f.kernel(dst.data, src.data, rows, cols, dst.row, src.row)
		}
		f.advance(&at)
	}
	return nil
}
