package engine

import (
	"math/bits"
	"unsafe"

	"github.com/kiln/kiln/api"
)

// selects reports whether few enough of a line are kept for selectLine to gain.
func selects(length, keep int) bool {
	return length > 2*api.WordBlock && length/(2*api.PeakBlock) >= keep
}

// selectLine cuts a line into groups and finds the best element of each, in one
// vector pass. The k best elements lie in the k groups whose own best come first,
// so two much shorter selections remain: of those groups, and among their
// elements. No step's cost depends on the values.
func (s sorter) selectLine(l lines) error {
	// Groups of about the square root of length/keep make the two equally long.
	const minGroupBits, maxGroupBits = 4, 7
	groupBits := min(max((bits.Len(uint(l.length/l.keep))+1)/2, minGroupBits), maxGroupBits)
	size, groups := 1<<groupBits, (l.length-1)>>groupBits+1

	peaks, dtype := lines{rows: 1, length: groups, keep: l.keep}, l.src.dtype.Compute()
	if dtype.Size() < 4 {
		dtype = api.I32
	}
	defer borrow(&peaks.src, dtype, 1, groups).Release()
	defer borrow(&peaks.values, dtype, 1, l.keep).Release()
	defer borrow(&peaks.indices, api.I64, 1, l.keep).Release()
	if err := s.findPeaks(peaks.src, l, size); err != nil {
		return err
	}
	if err := s.orderLines(peaks); err != nil {
		return err
	}
	// In their first order, so that ties still go to the lower index.
	chosen := peaks.indices.words(l.keep)
	if err := s.sortWords(chosen); err != nil {
		return err
	}

	finalists := l
	finalists.length = (l.keep-1)*size + min(size, l.length-int(chosen[l.keep-1])*size)
	defer borrow(&finalists.src, l.src.dtype, 1, finalists.length).Release()
	bytes := l.src.dtype.Size()
	to, from := unsafe.Slice((*byte)(finalists.src.data), finalists.length*bytes), unsafe.Slice((*byte)(l.src.data), l.length*bytes)
	for i, group := range chosen {
		copy(to[i*size*bytes:min((i+1)*size*bytes, len(to))], from[int(group)*size*bytes:])
	}
	if err := s.orderLines(finalists); err != nil {
		return err
	}
	indices := l.indices.words(l.keep)
	for i, index := range indices {
		indices[i] = chosen[index>>groupBits]<<groupBits | index&int64(size-1)
	}
	return nil
}

func (s sorter) findPeaks(peaks block, l lines, size int) error {
	if l.length <= passGrain {
		s.peaksOf(peaks, l.src, l.length, size)
		return nil
	}
	return s.ranges(l.length, passGrain, func(first, last int) error {
		s.peaksOf(peaks.from(0, first/size), l.src.from(0, first), last-first, size)
		return nil
	})
}

// peaksOf finds the best of each group of n elements. The last group may be short.
func (s sorter) peaksOf(peaks, src block, n, size int) {
	if src.dtype != peaks.dtype {
		w := newWorkspace()
		for first := 0; first < n; first += stageElements {
			count := min(stageElements, n-first)
			wide := w.spare.matrix(peaks.dtype, 1, count)
			s.copyBlock(wide, src.from(0, first), 1, count)
			s.peaksOf(peaks.from(0, first/size), wide, count, size)
		}
		w.release()
		return
	}
	together, alone := s.kernels.LeastPeaks[peaks.dtype], s.kernels.LeastRows[peaks.dtype]
	if s.descending {
		together, alone = s.kernels.GreatestPeaks[peaks.dtype], s.kernels.ReduceRows[api.Amax][peaks.dtype]
	}
	whole := n / size
	if last := whole - api.PeakBlock; last >= 0 {
		together(peaks.data, src.data, whole-whole%api.PeakBlock, size)
		if whole%api.PeakBlock > 0 {
			// This block overlaps the one before.
			together(peaks.element(last), src.element(last*size), api.PeakBlock, size)
		}
	} else if whole > 0 {
		alone(peaks.data, src.data, whole, size, 1, size)
	}
	if rest := n % size; rest > 0 {
		alone(peaks.element(whole), src.element(n-rest), 1, rest, 1, rest)
	}
}
