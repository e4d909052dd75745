package engine

import (
	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/bufpool"
)

// A reduction is a tree. Each pass folds runs of one axis into partial results,
// and the last writes the result. Where the runs start depends on the layout
// alone, so the bits do not depend on the threads.
const (
	// rowRun is the longest run along memory. A kernel spreads it over the lanes
	// of several vectors, so that no one sum gets many terms.
	rowRun = 2048
	// columnRun is the longest run across memory, whose terms are added in turn.
	columnRun = 64
	// foldedWidth is how wide a narrow matrix is made before its columns are folded.
	foldedWidth = 256
)

// foldNest reduces the axes along which the result stands still.
func (r *reducer) foldNest(n *nest) error {
	axis, reduced := nextReducedAxis(n)
	if reduced == 0 {
		return r.foldAxis(n)
	}
	p := planPass(n, axis, rowRun, columnRun)
	if reduced == 1 && n.axes[axis].size <= p.run {
		return r.foldAxis(n)
	}
	buffer := p.prepare(n, r.dtype, 1)
	defer buffer.Release()
	if err := r.foldRuns(&p); err != nil {
		return err
	}
	n.merge()
	return r.foldNest(n)
}

// pass folds the runs of one axis, and writes a partial result for each.
type pass struct {
	nest
	axis, run, lanes int
}

// planPass cuts an axis into runs, of one length if it is the innermost and of another if not.
func planPass(n *nest, axis, along, across int) pass {
	p := pass{nest: *n, axis: axis, run: along, lanes: 1}
	if a := &n.axes[axis]; axis > 0 {
		p.run = across
		if width := magnitude(a.stride[reducedFrom]); width > 0 {
			p.lanes = max(min(foldedWidth/width, a.size/across), 1)
		}
	}
	return p
}

// prepare allocates planes of partial results, dense and in the order of the
// source, and makes the first of them the source of rest.
func (p *pass) prepare(rest *nest, dtype api.DType, planes int) *bufpool.Buffer {
	rest.axes[p.axis].size = 0
	for left := p.axes[p.axis].size; left > 0; {
		s := nextStretch(left, p.run, p.lanes)
		rest.axes[p.axis].size += s.blocks * s.lanes
		left -= s.length()
	}
	elements := 1
	for i := range rest.rank {
		p.axes[i].stride[reducedTo], rest.axes[i].stride[reducedFrom] = elements, elements
		elements *= rest.axes[i].size
	}
	buffer := bufpool.Get(planes * elements * dtype.Size())
	p.data[reducedTo], p.dtype[reducedTo] = bufferStart(buffer), dtype
	rest.data[reducedFrom], rest.dtype[reducedFrom] = bufferStart(buffer), dtype
	return buffer
}

// nextReducedAxis counts the reduced axes and picks the one to fold first: the
// innermost axis if it fills a few vectors, or else the longest.
func nextReducedAxis(n *nest) (axis, count int) {
	for i := range n.rank {
		if n.axes[i].stride[reducedTo] != 0 {
			continue
		}
		if count == 0 || n.axes[i].size > n.axes[axis].size && (axis > 0 || n.axes[0].size < shortRow) {
			axis = i
		}
		count++
	}
	return axis, count
}

// stretch is a part of an axis seen as [blocks, run, lanes], to be folded along
// run. Lanes widen a narrow matrix: [N, 3] is summed as [N/85, 255].
type stretch struct{ blocks, run, lanes int }

func (s stretch) length() int { return s.blocks * s.run * s.lanes }

// nextStretch takes as much as it can of the rest of an axis.
func nextStretch(rest, run, lanes int) stretch {
	if rest < 2*lanes {
		lanes = 1
	}
	run = min(run, rest/lanes)
	return stretch{rest / (run * lanes), run, lanes}
}

func (r *reducer) foldRuns(p *pass) error {
	n, axis, run, lanes := &p.nest, p.axis, p.run, p.lanes
	size := n.axes[axis].size
	to, from := n.axes[axis].stride[reducedTo], n.axes[axis].stride[reducedFrom]
	for done, written := 0, 0; done < size; {
		s, part := nextStretch(size-done, run, lanes), *n
		part.skip(reducedTo, written*to)
		part.skip(reducedFrom, done*from)
		part.axes[axis].size = s.lanes
		part.add(loopAxis{s.blocks, [maxOperands]int{s.lanes * to, s.run * s.lanes * from}})
		part.follow(reducedFrom)
		// The run keeps its direction, which decides ties in a search.
		part.add(loopAxis{s.run, [maxOperands]int{0, s.lanes * from}})
		if err := r.foldAxis(&part); err != nil {
			return err
		}
		done, written = done+s.length(), written+s.blocks*s.lanes
	}
	return nil
}
