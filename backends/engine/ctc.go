package engine

import (
	"unsafe"

	"github.com/kiln/kiln/api"
)

func init() {
	drivers[api.CTCLoss] = (*engine).ctcLoss
	drivers[api.CTCLossBackward] = (*engine).ctcLossBackward
}

// ctcTaskStates is the updates of a state that are worth a task.
const ctcTaskStates = 1 << 12

// ctcBatch is the inputs of ctc_loss, once their values have been checked.
type ctcBatch struct {
	engine                         *engine
	call                           *api.Call
	logProbs, targets              *api.View
	inputLengths, targetLengths    []int64
	blank, mostFrames, mostSymbols int
}

func (e *engine) ctcLoss(c *api.Call) error {
	w := newWorkspace()
	defer w.release()
	batch, err := e.checkCTC(c, c.In, w)
	if err != nil {
		return err
	}
	losses := matrixOf(&c.Out[0])
	return batch.eachSample(func(_ *workspace, l ctcLattice, sample int) {
		l.scalar[0] = l.forward(nil)
		e.copyBlock(losses.from(0, sample), doublesBlock(l.scalar), 1, 1)
	})
}

func (e *engine) ctcLossBackward(c *api.Call) error {
	w := newWorkspace()
	defer w.release()
	batch, err := e.checkCTC(c, c.In[1:], w)
	if err != nil {
		return err
	}
	return batch.eachSample(func(w *workspace, l ctcLattice, sample int) {
		l.gradient(w, sampleFrames(&c.Out[0], sample), matrixOf(&c.In[0]).from(0, sample))
	})
}

// checkCTC keeps the lengths in w. It goes through the samples in order, so the error does not depend on the threads.
func (e *engine) checkCTC(c *api.Call, in []api.View, w *workspace) (ctcBatch, error) {
	b := ctcBatch{engine: e, call: c, logProbs: &in[0], targets: &in[1], blank: c.Attrs.Int(api.AttrBlank)}
	frames, samples, classes, width := in[0].Shape[0], in[0].Shape[1], in[0].Shape[2], in[1].Shape[1]
	if err := checkScratch(api.F64, 2, max(samples, width, classes)); err != nil {
		return b, err
	}
	b.inputLengths, b.targetLengths = e.integers(&w.left, matrixOf(&in[2]), samples), e.integers(&w.right, matrixOf(&in[3]), samples)
	for sample := range samples {
		length, symbols := b.inputLengths[sample], b.targetLengths[sample]
		if uint64(length) > uint64(frames) {
			return b, api.Errorf(api.ErrArgument, "input_lengths[%d] is %d, but log_probs has %d frames", sample, length, frames)
		}
		if uint64(symbols) > uint64(width) {
			return b, api.Errorf(api.ErrArgument, "target_lengths[%d] is %d, but a row of targets has %d labels", sample, symbols, width)
		}
		for i, label := range b.labels(w, sample) {
			if uint64(label) >= uint64(classes) {
				return b, api.Errorf(api.ErrIndex, "targets[%d, %d] is %d, which is not one of the %d classes", sample, i, label, classes)
			}
			if label == int64(b.blank) {
				return b, api.Errorf(api.ErrArgument, "targets[%d, %d] is %d, which is the blank", sample, i, label)
			}
		}
		b.mostFrames, b.mostSymbols = max(b.mostFrames, int(length)), max(b.mostSymbols, int(symbols))
	}
	rows := latticeRows
	if c.Op == api.CTCLossBackward {
		rows += b.mostFrames
	}
	return b, checkScratch(api.F64, rows, 2*b.mostSymbols+1+2*latticeMargin)
}

// integers returns a line as i64, which may lie in buffer.
func (e *engine) integers(buffer *area, line block, n int) []int64 {
	if n == 0 {
		return nil
	}
	return unsafe.Slice((*int64)(e.plain(buffer, line, api.I64, 1, n).data), n)
}

func (b *ctcBatch) labels(w *workspace, sample int) []int64 {
	return b.engine.integers(&w.vector, matrixOf(b.targets).from(sample, 0), int(b.targetLengths[sample]))
}

func (b ctcBatch) eachSample(run func(w *workspace, l ctcLattice, sample int)) error {
	cost := int(min(int64(b.mostFrames+1)*int64(2*b.mostSymbols+shortRow), ctcTaskStates))
	err := inShares(b.call, len(b.inputLengths), cost, ctcTaskStates, func(w *workspace, sample int) {
		run(w, b.lattice(w, sample), sample)
	})
	if err != nil {
		return err
	}
	return b.call.Err() // A sample may have stopped half-way.
}

// sampleFrames returns one sample of [frames, batch, classes], with a row for each frame.
func sampleFrames(v *api.View, sample int) block {
	frames := matrixOf(v).from(sample, 0)
	frames.row = v.Strides[0]
	return frames
}
