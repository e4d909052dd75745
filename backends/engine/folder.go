package engine

import (
	"sync"
	"unsafe"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/bufpool"
)

const (
	// foldGrain is larger than lightGrain since a fold reads one operand and writes little.
	foldGrain = 2 * lightGrain
	// foldStageElements is a staged tile: a fold has one buffer, not three.
	foldStageElements = 2 * stageElements
	// bandBytes is a width at which a band of columns is read about as fast as whole rows.
	bandBytes = 2048
)

// folder reduces one axis that is short enough for a kernel. That axis is
// axis 0 of the tiling, so each row of a tile gives one result.
type folder struct {
	tiling
	engine *engine
	kernel api.BlockKernel
	// pair stands in for kernel if there is a second result.
	pair   api.PairKernel
	second int
	// centred says that the kernel reads its first result before it writes it.
	centred bool
	takes   api.DType
	// across says that the kernel is ReduceColumns, which sees a tile transposed.
	across            bool
	stageIn, stageOut bool
}

// sharedFolder is a folder that several threads can reach, with its run as a value.
type sharedFolder struct {
	folder
	runTiles func(first, last int) error
}

var sharedFolders = sync.Pool{New: func() any {
	f := new(sharedFolder)
	f.runTiles = f.run
	return f
}}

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
			f.axes[0], innermost = *a, i == n.nearestAxis(reducedFrom)
		}
	}
	f.pad(2)
	rowAxis := f.longAxis(1, shortAxis)
	run, kept := &f.axes[0], &f.axes[rowAxis]

	k := &r.engine.kernels
	f.second, f.centred = r.second, r.op == api.Var
	f.kernel, f.pair = k.ReduceRows[r.op][r.dtype], k.PairRows[r.op][r.dtype]
	f.stageIn, f.stageOut = run.stride[reducedFrom] != 1, false
	if f.across = kept.size > 1 && (!innermost || run.size < shortAxis); f.across {
		f.kernel, f.pair = k.ReduceColumns[r.op][r.dtype], k.PairColumns[r.op][r.dtype]
		f.stageIn, f.stageOut = kept.stride[reducedFrom] != 1, kept.stride[reducedTo] != 1
	}
	f.stageIn = f.stageIn || f.dtype[reducedFrom] != f.takes
	f.stageOut = f.stageOut || f.dtype[reducedTo] != f.takes

	elements, grain := foldGrain, foldGrain
	if f.stageIn {
		elements, grain = foldStageElements, lightGrain
	}
	if f.across && !f.stageIn {
		elements = max(elements, run.size*bandBytes/f.takes.Size())
	}
	f.cut(rowAxis, elements, run.size)
	if length := f.tilesPerTask(grain); length < f.tiles {
		shared := sharedFolders.Get().(*sharedFolder)
		shared.folder = f
		err := inRanges(r.call, f.tiles, length, shared.runTiles)
		shared.data = [maxOperands]unsafe.Pointer{}
		sharedFolders.Put(shared)
		return err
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
		buffer := bufpool.Get(2 * f.tileRows * f.takes.Size())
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
			staged := block{outBuffer, f.takes, 1, 0}
			if f.centred {
				f.engine.copyBlock(staged, dst, at.rows, 1)
			}
			f.fold(staged, src, rows, cols, at.rows)
			f.engine.copyBlock(dst, staged, at.rows, 1)
			if f.pair != nil {
				f.engine.copyBlock(dst.shifted(f.second), staged.shifted(at.rows), at.rows, 1)
			}
		} else {
			f.fold(dst, src, rows, cols, f.second)
		}
		f.advance(&at)
	}
	return nil
}

func (f *folder) fold(dst, src block, rows, cols, second int) {
	if f.pair != nil {
		f.pair(dst.data, src.data, rows, cols, dst.row, src.row, dst.element(second))
	} else {
		f.kernel(dst.data, src.data, rows, cols, dst.row, src.row)
	}
}
