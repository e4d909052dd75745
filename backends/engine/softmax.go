package engine

import (
	"math"
	"slices"
	"unsafe"

	"github.com/kiln/kiln/api"
)

func init() {
	drivers[api.Softmax], drivers[api.LogSoftmax] = (*engine).softmax, (*engine).softmax
	drivers[api.SoftmaxBackward] = (*engine).softmaxBackward
}

// softmaxJob makes each pass over all the lines of a tile before the next, so
// that no line waits for its own maximum or sum.
type softmaxJob struct {
	lineTiling
	engine *engine
	// grad is absent, unless the result is the gradient of the softmax.
	dst, src, grad block
	logarithm      bool
	// peaks and totals are absent, unless lines are in pieces and were measured beforehand.
	peaks, totals block
}

func startOf(v *api.View) block { return block{v.Pointer(), v.DType, 0, 1} }

func (j *softmaxJob) prepare(e *engine, c *api.Call, x *api.View) error {
	out := &c.Out[0]
	src, err := e.laidOutAsResult(c, x)
	j.plan(out, c.Attrs.Int(api.AttrDim))
	j.engine, j.dst, j.src, j.logarithm = e, startOf(out), block{src, x.DType, 0, 1}, c.Op == api.LogSoftmax
	return err
}

func (e *engine) softmax(c *api.Call) error {
	var j softmaxJob
	if err := j.prepare(e, c, &c.In[0]); err != nil {
		return err
	}
	if j.pieces == 1 {
		return runTiles(c, j, j.count(), j.group*j.span)
	}
	p := passes{engine: e, call: c}
	p.softmaxInPieces(j)
	return p.finish(&c.Out[0])
}

func (e *engine) softmaxBackward(c *api.Call) error {
	var j softmaxJob
	if err := j.prepare(e, c, &c.In[1]); err != nil {
		return err
	}
	p, out := passes{engine: e, call: c}, &c.Out[0]
	if j.pieces == 1 {
		if j.grad = startOf(p.laidOutAs(&out.Layout, &c.In[0])); p.err == nil {
			p.err = runTiles(c, j, j.count(), j.group*j.span)
		}
		return p.finish(out)
	}
	shape := slices.Clone(out.Shape)
	shape[c.Attrs.Int(api.AttrDim)] = 1
	grad, y, terms, dots := &c.In[0], p.temporary(out.Layout), p.temporary(out.Layout), p.temporary(api.RowMajor(shape...))
	j.dst = startOf(y)
	p.softmaxInPieces(j)
	p.apply(api.Mul, terms, y, grad)
	p.reduce(api.Sum, dots, terms)
	p.apply(api.Sub, terms, grad, dots)
	p.apply(api.Mul, y, y, terms)
	return p.finish(y)
}

// softmaxInPieces finds the peak and total of each piece, makes those of each line from them, and runs the job.
func (p *passes) softmaxInPieces(j softmaxJob) {
	k, dtype, lines := &p.engine.kernels, j.src.dtype.Compute(), j.slabs*j.lines
	byPiece, byLine := api.RowMajor(j.pieces, lines), api.RowMajor(1, lines)
	peaks, totals, peak, total := p.temporary(byPiece), p.temporary(byPiece), p.temporary(byLine), p.temporary(byLine)
	// A piece that is wholly masked needs a finite peak, for its total to be 0.
	lowest := floatScalar(dtype, -math.MaxFloat32)
	if dtype == api.F64 {
		lowest = floatScalar(dtype, -math.MaxFloat64)
	}
	// A result that can hold the powers needs only scaling afterwards.
	keepsPowers := !j.logarithm && j.dst.dtype == dtype
	p.err = inShares(p.call, j.count(), j.group*j.span, rowTaskElements, func(w *workspace, i int) {
		t := j.tile(i)
		from, own := j.compact(&w.scores, &t, j.src), w.vector.matrix(dtype, 2, t.lines)
		j.findPeaks(own.data, &t, from)
		k.Map[api.Maximum][dtype](own.data, own.data, lowest.Pointer(), nil, t.lines, api.RepeatB)
		if keepsPowers {
			to, _ := j.engine.stage(&w.scores, t.of(j.dst), from, t.rows, t.cols)
			j.exponentiate(&t, to, from, own.data, own.element(t.lines))
			j.engine.unstage(t.of(j.dst), to, t.rows, t.cols)
		} else {
			j.exponentiate(&t, discard(w, dtype, t.cols), from, own.data, own.element(t.lines))
		}
		p.engine.copyBlock(startOf(peaks).shifted(t.piece*lines+t.first), own, 1, t.lines)
		p.engine.copyBlock(startOf(totals).shifted(t.piece*lines+t.first), own.from(1, 0), 1, t.lines)
	})
	p.reduce(api.Amax, peak, peaks)
	p.apply(api.Sub, peaks, peaks, peak)
	p.apply(api.Exp, peaks, peaks)
	p.apply(api.Mul, totals, totals, peaks)
	p.reduce(api.Sum, total, totals)
	if keepsPowers {
		p.apply(api.Div, peaks, peaks, total)
		p.scalePieces(j, startOf(peaks))
	} else if j.peaks, j.totals = startOf(peak), startOf(total); p.err == nil {
		p.err = runTiles(p.call, j, j.count(), j.group*j.span)
	}
}

// scalePieces multiplies the job's result by factors, which has a row for each piece and a column for each line.
func (p *passes) scalePieces(j softmaxJob, factors block) {
	if p.err != nil {
		return
	}
	k := &p.engine.kernels
	p.err = inShares(p.call, j.count(), j.group*j.span, rowTaskElements, func(w *workspace, i int) {
		t := j.tile(i)
		dst := t.of(j.dst)
		to, from := j.engine.stage(&w.scores, dst, dst, t.rows, t.cols)
		j.pass(&k.ScaleRows, &k.ScaleColumns, &t, to, from, factors.element(t.piece*j.slabs*j.lines+t.first), nil)
		j.engine.unstage(dst, to, t.rows, t.cols)
	})
}

func (j softmaxJob) run(w *workspace, i int) {
	t := j.tile(i)
	k, dtype := &j.engine.kernels, j.src.dtype.Compute()
	from, dst := j.compact(&w.scores, &t, j.src), t.of(j.dst)
	to, powers := dst, dst
	if j.across || !dst.isPlain(dtype, t.cols) {
		powers = w.scores.matrix(dtype, t.rows, t.cols)
		if j.grad.data != nil || !dst.isPlain(dtype, t.cols) {
			to = powers
		}
	}
	if j.logarithm && (j.across || powers.data == from.data) {
		powers = discard(w, dtype, t.cols)
	}
	vectors := w.vector.matrix(dtype, 2, t.lines)
	peaks, totals, sums := vectors.data, vectors.element(t.lines), vectors.element(t.lines)
	if j.pieces == 1 {
		j.findPeaks(peaks, &t, from)
	} else {
		peaks, totals = j.peaks.element(t.first), j.totals.element(t.first)
	}
	if j.pieces == 1 || !j.logarithm {
		j.exponentiate(&t, powers, from, peaks, sums)
	}
	if j.logarithm {
		k.Map[api.Log][dtype](sums, totals, nil, nil, t.lines, 0)
		j.pass(&k.LowerRows, &k.LowerColumns, &t, to, from, peaks, sums)
	} else {
		k.Map[api.Reciprocal][dtype](sums, totals, nil, nil, t.lines, 0)
		j.pass(&k.ScaleRows, &k.ScaleColumns, &t, to, powers, sums, nil)
	}
	if j.grad.data != nil {
		grad := j.compact(&w.spare, &t, j.grad)
		j.pass(&k.DotRows, &k.DotColumns, &t, to, grad, nil, sums)
		j.pass(&k.WeighRows, &k.WeighColumns, &t, to, grad, sums, nil)
	}
	j.engine.unstage(dst, to, t.rows, t.cols)
}

// compact returns a tile of the tensor at b for kernels to read. Columns are
// copied together, since rows that are far apart compete for the same sets of a cache.
func (j *softmaxJob) compact(buffer *area, t *lineTile, b block) block {
	tile, dtype := t.of(b), b.dtype.Compute()
	if tile.dtype == dtype && tile.isDense(t.rows, t.cols) {
		return tile
	}
	copied := buffer.matrix(dtype, t.rows, t.cols)
	j.engine.copyBlock(copied, tile, t.rows, t.cols)
	return copied
}

// discard is a block for results that nobody reads. All its rows are in one place.
func discard(w *workspace, dtype api.DType, cols int) block {
	return block{w.left.matrix(dtype, 1, cols).data, dtype, 0, 1}
}

func (j *softmaxJob) findPeaks(peaks unsafe.Pointer, t *lineTile, from block) {
	kernels := &j.engine.kernels.PeakRows
	if j.across {
		kernels = &j.engine.kernels.PeakColumns
	}
	kernels[from.dtype](peaks, from.data, t.rows, t.cols, 1, from.row)
}

func (j *softmaxJob) exponentiate(t *lineTile, powers, from block, peaks, sums unsafe.Pointer) {
	clear(unsafe.Slice((*byte)(sums), t.lines*from.dtype.Size()))
	j.pass(&j.engine.kernels.ExpRows, &j.engine.kernels.ExpColumns, t, powers, from, peaks, sums)
}

// pass runs the kernel that suits the direction of the lines.
func (j *softmaxJob) pass(rows, columns *[api.NumDTypes]api.ColumnKernel, t *lineTile, to, from block, a, b unsafe.Pointer) {
	kernels := rows
	if j.across {
		kernels = columns
	}
	kernels[from.dtype](to.data, from.data, t.rows, t.cols, to.row, from.row, a, b)
}
