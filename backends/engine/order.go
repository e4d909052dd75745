package engine

import (
	"math/bits"
	"unsafe"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/bufpool"
)

func init() { drivers[api.Sort], drivers[api.TopK] = (*engine).order, (*engine).order }

const (
	// networkWords is the most words for a sorting network. Its cost for each
	// word grows with their number, and past this it pays to distribute them first.
	networkWords = 8192
	// orderGrain is the fewest elements to sort that are worth a task.
	orderGrain = 4096
	// passGrain is the same for a single pass over elements.
	passGrain = 1 << 16
)

// sorter holds what all lines of a sort or topk have in common.
type sorter struct {
	*engine
	call       *api.Call
	descending bool
	// alone says that the other threads have work of their own.
	alone bool
}

// lines is dense rows of some length, and dense results that keep the first of each row's order.
type lines struct {
	src, values, indices block
	rows, length, keep   int
}

func (l lines) row(r int) lines {
	return lines{l.src.from(r, 0), l.values.from(r, 0), l.indices.from(r, 0), 1, l.length, l.keep}
}

// The operands of an ordering's nest.
const (
	orderValues = iota
	orderIndices
	orderSource
)

func (e *engine) order(c *api.Call) error {
	s := sorter{engine: e, call: c}
	if c.Op == api.Sort {
		s.descending = c.Attrs.Bool(api.AttrDescending)
	} else {
		s.descending = c.Attrs.Bool(api.AttrLargest)
	}
	var t tiling
	keep := tileLines(&t, c)
	grain := orderGrain
	if selects(t.tileCols, keep) {
		grain = passGrain
	}
	if perTask := t.tilesPerTask(grain); perTask < t.tiles {
		shared, tasks := t, partsOfAtMost(t.tiles, perTask)
		return s.eachPart(tasks.parts, func(int) int { return shared.tileCols }, func(s sorter, task int) error {
			first, count := tasks.part(task)
			return s.orderTiles(&shared, keep, first, first+count)
		})
	}
	return s.orderTiles(&t, keep, 0, t.tiles)
}

// tileLines makes tiles whose rows are whole lines, and returns the length of a result's lines.
func tileLines(t *tiling, c *api.Call) (keep int) {
	const tileElements, transposedRows = 1024, 16
	x, dim := &c.In[0], c.Attrs.Int(api.AttrDim)
	t.setShape(x.Shape)
	t.bind(orderValues, &c.Out[0])
	t.bind(orderIndices, &c.Out[1])
	t.bind(orderSource, x)
	line, keep := loopAxis{size: 1}, 1
	if x.Rank() > 0 {
		axis := &t.axes[x.Rank()-1-dim]
		line, keep = *axis, c.Out[0].Shape[dim]
		*axis = loopAxis{size: 1}
	}
	t.follow(orderValues)
	t.pad(1)
	copy(t.axes[1:], t.axes[:t.rank])
	t.axes[0], t.rank = line, t.rank+1

	elements := tileElements
	if magnitude(line.stride[orderSource]) > 1 {
		elements = max(elements, min(line.size, passGrain/transposedRows)*transposedRows)
	}
	t.cut(t.longAxis(1, shortAxis), elements, line.size)
	return keep
}

func (s sorter) orderTiles(t *tiling, keep, first, last int) (err error) {
	var at tileCursor
	t.seek(&at, first)
	for tile := first; tile < last && err == nil; tile++ {
		err = s.orderStrided(lines{t.tileOf(&at, orderSource), t.tileOf(&at, orderValues), t.tileOf(&at, orderIndices), at.rows, at.cols, keep})
		t.advance(&at)
	}
	return err
}

// orderStrided passes the operands that are not dense through buffers.
func (s sorter) orderStrided(strided lines) error {
	l := strided
	if !l.src.isDense(l.rows, l.length) {
		if err := checkScratch(l.src.dtype, l.rows, l.length); err != nil {
			return err
		}
		defer borrow(&l.src, l.src.dtype, l.rows, l.length).Release()
		if err := s.copyLines(l.src, strided.src, l.rows, l.length); err != nil {
			return err
		}
	}
	if l.values.isDense(l.rows, l.keep) {
		return s.orderLines(l)
	}
	defer borrow(&l.values, l.src.dtype, l.rows, l.keep).Release()
	defer borrow(&l.indices, api.I64, l.rows, l.keep).Release()
	if err := s.orderLines(l); err != nil {
		return err
	}
	if err := s.copyLines(strided.values, l.values, l.rows, l.keep); err != nil {
		return err
	}
	return s.copyLines(strided.indices, l.indices, l.rows, l.keep)
}

// borrow makes b a dense block in a buffer from the pool.
func borrow(b *block, dtype api.DType, rows, cols int) *bufpool.Buffer {
	buffer := bufpool.Get(rows * cols * dtype.Size())
	*b = block{bufferStart(buffer), dtype, cols, 1}
	return buffer
}

// words is the first n elements of a dense block of I64.
func (b block) words(n int) []int64 { return unsafe.Slice((*int64)(b.data), n) }

func (s sorter) copyLines(dst, src block, rows, cols int) error {
	if cols <= passGrain {
		s.copyBlock(dst, src, rows, cols)
		return nil
	}
	return s.ranges(cols, passGrain, func(first, last int) error {
		s.copyBlock(dst.from(0, first), src.from(0, first), rows, last-first)
		return nil
	})
}

func (s sorter) orderLines(l lines) (err error) {
	switch {
	case l.rows > 1 && l.length > api.WordBlock:
		for r := 0; r < l.rows && err == nil; r++ {
			err = s.orderLines(l.row(r))
		}
	case selects(l.length, l.keep):
		err = s.selectLine(l)
	case l.src.dtype.Size() == 8 || l.length > 1<<api.IndexBits:
		err = s.sortWide(l)
	case l.length > networkWords:
		err = wordSort{sorter: s, line: l}.sort(wordRange{n: l.length})
	default:
		w := newWorkspace()
		words := s.paddedWords(w, l.rows, l.length)
		s.pack(words, l, 0, l.length)
		s.sortPadded(words, l.rows, l.length)
		s.unpack(l, words, 0, l.keep)
		w.release()
	}
	return err
}

// paddedWords returns room for a network to sort rows of words, with the padding in place.
func (s sorter) paddedWords(w *workspace, rows, length int) block {
	run, n := networkShape(rows, length)
	words := w.spare.matrix(api.I64, 1, n)
	words.row = run
	unpadded := length
	if length == run {
		unpadded *= rows
	}
	if padding := words.from(0, unpadded%n); unpadded < n {
		s.kernels.Cast[api.I64][api.I64](padding.data, unsafe.Pointer(&lastWord), nil, nil, n-unpadded, api.RepeatA)
	}
	return words
}

var lastWord int64 = api.LastWord

// networkShape is the distance between padded rows, and the number of words in all.
func networkShape(rows, length int) (run, n int) {
	run = max(1<<bits.Len(uint(length-1)), 2)
	return run, ((rows-1)*run + length + api.WordBlock - 1) / api.WordBlock * api.WordBlock
}

func (s sorter) sortPadded(words block, rows, length int) {
	run, n := networkShape(rows, length)
	s.kernels.SortRuns(words.data, n, run)
}

// flip is the bits of a packed word that a descending order inverts.
func (s sorter) flip() int64 {
	if s.descending {
		return api.LastWord - 1<<api.IndexBits
	}
	return 0
}

// pack makes the words of count columns of l.
func (s sorter) pack(words block, l lines, first, count int) {
	s.kernels.PackWords[l.src.dtype](words.data, l.src.element(first), l.rows, count, words.row, l.length, s.flip()+int64(first))
}

// unpack makes count columns of l's results.
func (s sorter) unpack(l lines, words block, first, count int) {
	if !s.kernels.UnpackWords[l.src.dtype](l.values.element(first), l.indices.element(first), words.data, l.rows, count, l.keep, words.row, s.flip()) {
		l.fetchValues(first, count)
	}
}

// fetchValues copies the elements that count columns of indices name.
func (l lines) fetchValues(first, count int) {
	switch l.src.dtype.Size() {
	case 1:
		fetchValues[uint8](l, first, count)
	case 2:
		fetchValues[uint16](l, first, count)
	case 4:
		fetchValues[uint32](l, first, count)
	default:
		fetchValues[uint64](l, first, count)
	}
}

func fetchValues[T any](l lines, first, count int) {
	for r := range l.rows {
		src := unsafe.Slice(wordAt[T](l.src.data, r*l.length), l.length)
		values := unsafe.Slice(wordAt[T](l.values.data, r*l.keep+first), count)
		for c, index := range unsafe.Slice(wordAt[int64](l.indices.data, r*l.keep+first), count) {
			values[c] = src[index]
		}
	}
}
