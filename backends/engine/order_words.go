package engine

import (
	"math"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/kiln/kiln/api"
)

// wordSort sorts any number of words. It distributes them by their leading bits
// into buckets, until those are small enough for a network.
type wordSort struct {
	sorter
	// The sorted words go to into or, if that is nil, to the results of line.
	into []int64
	line lines
}

// wordRange is the n words that will take the places from start on. If words
// is nil, they are those of the whole line, which are packed where they are needed.
type wordRange struct {
	words    []int64
	start, n int
}

// sortWords sorts in place.
func (s sorter) sortWords(words []int64) error {
	const tooFewForNetwork = 8
	if len(words) <= tooFewForNetwork {
		slices.Sort(words)
		return nil
	}
	return wordSort{sorter: s, into: words}.sort(wordRange{words, 0, len(words)})
}

func (j wordSort) sortFew(r wordRange) {
	if slices.IsSorted(r.words) {
		j.deliver(r.words, r.start)
		return
	}
	w := newWorkspace()
	padded := j.paddedWords(w, 1, r.n)
	copy(padded.words(r.n), r.words)
	j.sortPadded(padded, 1, r.n)
	j.deliver(padded.words(r.n), r.start)
	w.release()
}

func (j wordSort) deliver(words []int64, start int) {
	if j.into != nil {
		copy(j.into[start:], words)
	} else if count := min(len(words), j.line.keep-start); count > 0 {
		j.unpack(j.line, block{data: unsafe.Pointer(&words[0])}, start, count)
	}
}

// eachPiece visits r in pieces that fit the first-level cache. Those of one chunk come in order, on one thread.
func (j wordSort) eachPiece(r wordRange, chunks partition, visit func(w *workspace, chunk, first int, words []int64)) error {
	return j.ranges(chunks.parts, 1, func(chunk, _ int) error {
		w := newWorkspace()
		defer w.release()
		first, size := chunks.part(chunk)
		for end := first + size; first < end; first += stageElements {
			if err := j.call.Err(); err != nil {
				return err
			}
			count := min(stageElements, end-first)
			if r.words != nil {
				visit(w, chunk, first, r.words[first:][:count])
				continue
			}
			packed := w.spare.matrix(api.I64, 1, count)
			j.pack(packed, j.line, first, count)
			visit(w, chunk, first, packed.words(count))
		}
		return nil
	})
}

// extent is the bounds of some numbers, and whether they are in order.
type extent struct {
	low, high int64
	sorted    bool
}

var noExtent = extent{math.MaxInt64, math.MinInt64, true}

func (x extent) then(next extent) extent {
	return extent{min(x.low, next.low), max(x.high, next.high), x.sorted && next.sorted && x.high <= next.low}
}

// bits is the size of the largest distance from low.
func (x extent) bits() int { return bits.Len64(uint64(x.high - x.low)) }

func (s sorter) extentOf(w *workspace, numbers []int64) extent {
	bounds, src := w.vector.matrix(api.I64, 1, 2), unsafe.Pointer(&numbers[0])
	s.kernels.LeastRows[api.I64](bounds.element(0), src, 1, len(numbers), 1, 0)
	s.kernels.ReduceRows[api.Amax][api.I64](bounds.element(1), src, 1, len(numbers), 1, 0)
	return extent{bounds.words(2)[0], bounds.words(2)[1], slices.IsSorted(numbers)}
}

// measure finds the extent of all of r.
func (j wordSort) measure(r wordRange, chunks partition) (extent, error) {
	extents := slices.Repeat([]extent{noExtent}, chunks.parts)
	err := j.eachPiece(r, chunks, func(w *workspace, chunk, _ int, words []int64) {
		extents[chunk] = extents[chunk].then(j.extentOf(w, words))
	})
	whole := noExtent
	for _, x := range extents {
		whole = whole.then(x)
	}
	return whole, err
}

func (j wordSort) sort(r wordRange) error {
	if r.n > networkWords {
		return j.distribute(r)
	}
	j.sortFew(r)
	return nil
}

// distribute counts the words in fine bins of equal width, and joins neighbouring bins
// into buckets of like size. So skewed data fills the buckets evenly, and a
// bucket that is still too large is one bin, whose words differ in fewer bits.
// Words keep their order in a bucket, so one of equal keys is found sorted.
func (j wordSort) distribute(r wordRange) error {
	const wordsPerBinLog, maxBinBits, chunkPerBin = 5, 14, 8
	binBits := min(bits.Len(uint(r.n-1))-wordsPerBinLog, maxBinBits)
	chunks := partsOfAtMost(r.n, chunkPerBin<<binBits)
	whole, err := j.measure(r, chunks)
	if err != nil {
		return err
	}
	if whole.sorted {
		return j.eachPiece(r, chunks, func(_ *workspace, _, first int, words []int64) { j.deliver(words, r.start+first) })
	}

	d := distribution{low: whole.low, shift: max(whole.bits()-binBits, 0), bins: 1 << binBits, chunks: chunks.parts}
	defer borrow(&d.counts, api.U32, d.chunks, d.bins).Release()
	err = j.eachPiece(r, chunks, func(_ *workspace, chunk, first int, words []int64) {
		if start, _ := chunks.part(chunk); first == start {
			clear(d.countsOf(chunk))
		}
		d.count(chunk, words)
	})
	if err != nil {
		return err
	}
	// A whole line's words can wait where its indices will go.
	dealt := j.line.indices
	if r.words != nil || j.line.keep < r.n {
		defer borrow(&dealt, api.I64, 1, r.n).Release()
	}
	defer d.formBuckets(r.n).Release()
	all := dealt.words(r.n)
	if err := j.eachPiece(r, chunks, func(_ *workspace, chunk, _ int, words []int64) { d.deal(all, chunk, words) }); err != nil {
		return err
	}
	wanted := d.buckets
	if j.into == nil {
		wanted, _ = slices.BinarySearch(d.starts[:d.buckets], j.line.keep-r.start)
	}
	size := func(bucket int) int { return d.starts[bucket+1] - d.starts[bucket] }
	return j.eachPart(wanted, size, func(s sorter, bucket int) error {
		part, first := wordSort{s, j.into, j.line}, d.starts[bucket]
		return part.sort(wordRange{all[first:][:size(bucket)], r.start + first, size(bucket)})
	})
}
