package engine

import (
	"math"
	"unsafe"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/bufpool"
)

const (
	// latticeRows is the rows of states that a [ctcLattice] holds.
	latticeRows = 8
	// latticeMargin is the elements on each side of a row. A path moves by up to two states.
	latticeMargin = 2
	// framesPerCheck is how often a sample looks for a cancelled context.
	framesPerCheck = 32
)

// ctcLattice adds up the alignments of one sample's target with its frames (Graves
// et al., 2006). The states are the labels, with a blank around and between them.
// From frame to frame a path stays, moves on, or skips a blank between unlike labels.
type ctcLattice struct {
	engine          *engine
	call            *api.Call
	logProbs        block
	frames, classes int
	// class holds each state's class.
	class []int64

	// The rest are rows with an element for each state, and margins.
	// skips is 1 where a state can be reached from two before it.
	skips []float64
	// now is the log probability of being in each state, and before that of a frame earlier.
	now, before []float64
	// arrived is now without the frame's own emitted, which is gathered through raw.
	arrived, emitted, raw []float64
	// scalar holds a number for a kernel, since a variable would escape to the heap.
	scalar []float64
}

func (b *ctcBatch) lattice(w *workspace, sample int) ctcLattice {
	labels := b.labels(w, sample)
	states := 2*len(labels) + 1
	memory := w.scores.matrix(api.F64, latticeRows, states+2*latticeMargin)
	row := func(i int) []float64 {
		return unsafe.Slice((*float64)(memory.from(i, latticeMargin).data), states+latticeMargin)[:states]
	}
	l := ctcLattice{
		engine: b.engine, call: b.call, logProbs: sampleFrames(b.logProbs, sample),
		frames: int(b.inputLengths[sample]), classes: b.logProbs.Shape[2],
		class: unsafe.Slice((*int64)(firstOf(row(0))), states),
		skips: row(1), now: row(2), before: row(3), arrived: row(4), emitted: row(5), raw: row(6), scalar: row(7),
	}
	clear(l.skips[:cap(l.skips)])
	l.class[0] = int64(b.blank)
	for i, label := range labels {
		l.class[2*i+1], l.class[2*i+2] = label, int64(b.blank)
		if i > 0 && label != labels[i-1] {
			l.skips[2*i+1] = 1
		}
	}
	return l
}

func firstOf(row []float64) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(row)) }

func doublesBlock(row []float64) block { return block{firstOf(row), api.F64, len(row), 1} }

// begin puts every path in one state, just outside the frames.
func (l *ctcLattice) begin(state int) {
	for _, row := range [...][]float64{l.now, l.before} {
		whole := unsafe.Slice((*float64)(doublesBlock(row).element(-latticeMargin)), len(row)+2*latticeMargin)
		for i := range whole {
			whole[i] = math.Inf(-1)
		}
	}
	l.now[state] = 0
}

// advance takes in a frame. Paths come from the states in the direction of step.
func (l *ctcLattice) advance(frame, step int, arrived []float64) {
	k, states, dtype := &l.engine.kernels, len(l.class), l.logProbs.dtype
	k.Gather[dtype](l.logProbs.from(frame, 0).data, firstOf(l.raw), unsafe.Pointer(&l.class[0]), states, l.classes, l.logProbs.col, 0, 1)
	k.Cast[dtype][api.F64](firstOf(l.emitted), firstOf(l.raw), nil, nil, states, 0)
	// A skip is marked at the later of its two states.
	skips := doublesBlock(l.skips).element(max(2*step, 0))
	l.now, l.before = l.before, l.now
	k.CTCStep(firstOf(l.now), firstOf(arrived), firstOf(l.before), skips, firstOf(l.emitted), states, step)
}

func (l *ctcLattice) cancelled(frame int) bool {
	return frame%framesPerCheck == 0 && l.call.Err() != nil
}

// forward returns the loss. If history is not nil, it gets each frame's arrived.
func (l *ctcLattice) forward(history []float64) float64 {
	l.begin(0)
	arrived, states := l.arrived, len(l.class)
	for frame := 0; frame < l.frames && !l.cancelled(frame); frame++ {
		if history != nil {
			arrived = history[frame*states:]
		}
		l.advance(frame, -1, arrived)
	}
	// A path ends in one of the last two states, which are those that lead to the last.
	last := states - 1
	l.engine.kernels.CTCStep(firstOf(l.before), firstOf(l.arrived), firstOf(l.now[last:]), firstOf(l.skips[last:]), firstOf(l.skips), 1, -1)
	return 0 - l.arrived[0]
}

// gradient writes grad·(probability - share) for each frame and class, where the
// share is that of the alignments which give the frame that class.
func (l *ctcLattice) gradient(w *workspace, dst, grad block) {
	e, states, dtype := l.engine, len(l.class), dst.dtype.Compute()
	buffer := bufpool.Get(max(l.frames, 1) * states * api.F64.Size())
	defer buffer.Release()
	history := unsafe.Slice((*float64)(bufferStart(buffer)), l.frames*states)
	loss := l.forward(history)

	// The scale lies after the loss. An impossible target has no gradient.
	scale := block{doublesBlock(l.scalar).element(1), dtype, 1, 1}
	if l.scalar[0] = loss; math.IsInf(loss, 0) || math.IsNaN(loss) {
		l.scalar[0] = math.NaN()
		grad = doublesBlock(l.scalar)
	}
	e.copyBlock(scale, grad, 1, 1)

	add, exp := e.kernels.Map[api.Add][api.F64], e.kernels.Map[api.Exp][api.F64]
	l.begin(states - 1)
	for frame := l.frames - 1; frame >= 0 && !l.cancelled(frame); frame-- {
		l.advance(frame, 1, l.arrived)
		shares := firstOf(l.arrived)
		add(shares, firstOf(history[frame*states:]), firstOf(l.now), nil, states, 0)
		add(shares, shares, firstOf(l.scalar), nil, states, api.RepeatB)
		exp(shares, shares, nil, nil, states, 0)
		l.writeFrame(w, dst.from(frame, 0), l.logProbs.from(frame, 0), scale)
	}
	frames := l.call.Out[0].Shape[0]
	e.copyBlock(dst.from(min(l.frames, frames-1), 0), block{unsafe.Pointer(&zeroFactor), dst.dtype, 0, 0}, frames-l.frames, l.classes)
}

// writeFrame takes each state's share from l.arrived.
func (l *ctcLattice) writeFrame(w *workspace, dst, logProbs, scale block) {
	e, dtype, row := l.engine, scale.dtype, dst
	if !dst.isPlain(dtype, l.classes) {
		row = w.sums.matrix(dtype, 1, l.classes)
	}
	e.kernels.Map[api.Exp][dtype](row.data, e.plain(&w.spare, logProbs, dtype, 1, l.classes).data, nil, nil, l.classes, 0)
	if dtype == api.F64 {
		subtractShares(unsafe.Slice((*float64)(row.data), l.classes), l.class, l.arrived)
	} else {
		subtractShares(unsafe.Slice((*float32)(row.data), l.classes), l.class, l.arrived)
	}
	e.kernels.Map[api.Mul][dtype](row.data, row.data, scale.data, nil, l.classes, api.RepeatB)
	if row.data != dst.data {
		e.copyBlock(dst, row, 1, l.classes)
	}
}

func subtractShares[T float32 | float64](row []T, class []int64, shares []float64) {
	blanks := shares[0]
	for state := 1; state < len(class)-1; state += 2 {
		row[class[state]] -= T(shares[state])
		blanks += shares[state+1]
	}
	row[class[0]] -= T(blanks)
}
