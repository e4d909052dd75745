package engine

import (
	"math"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/kiln/kiln/api"
)

// wideGrain is the elements in a task of one of wideSort's passes.
const wideGrain = 1 << 14

// wideSort sorts elements whose keys may not fit a word beside their indices.
// It sorts by as many leading bits as fit, and then each run of ties by the next ones.
type wideSort struct {
	sorter
	// low is the least key. Distances from it have no leading bits that all keys share.
	low       int64
	indexBits int
}

func (s sorter) sortWide(l lines) error {
	var keys block
	defer borrow(&keys, api.I64, l.rows, l.length).Release()
	if l.length > networkWords {
		return s.sortWideLong(l, keys)
	}
	w := newWorkspace()
	defer w.release()
	all := keys.words(l.rows * l.length)
	s.makeKeys(all, l.src)
	j, shift := s.newWideSort(s.extentOf(w, all), l.length)
	words := s.paddedWords(w, l.rows, l.length)
	for r := range l.rows {
		j.number(words.from(r, 0).words(l.length), all[r*l.length:], 0, shift)
	}
	s.sortPadded(words, l.rows, l.length)
	for r := range l.rows {
		row := words.from(r, 0).words(l.length)
		if err := j.breakTies(row, all[r*l.length:], l.keep, shift); err != nil {
			return err
		}
		j.indices(l.indices.from(r, 0).words(l.keep), row)
	}
	l.fetchValues(0, l.keep)
	return nil
}

func (s sorter) sortWideLong(l lines, keyBlock block) error {
	wordBlock := l.indices
	if l.keep < l.length {
		defer borrow(&wordBlock, api.I64, 1, l.length).Release()
	}
	keys, words := keyBlock.words(l.length), wordBlock.words(l.length)
	err := s.ranges(l.length, wideGrain, func(first, last int) error {
		s.makeKeys(keys[first:last], l.src.from(0, first))
		return nil
	})
	if err != nil {
		return err
	}
	whole, err := wordSort{sorter: s}.measure(wordRange{keys, 0, l.length}, partsOfAtMost(l.length, wideGrain))
	if err != nil {
		return err
	}
	j, shift := s.newWideSort(whole, l.length)
	err = s.ranges(l.length, wideGrain, func(first, last int) error {
		j.number(words[first:last], keys[first:], first, shift)
		return nil
	})
	if err == nil {
		err = s.sortWords(words)
	}
	if err == nil && shift > 0 {
		err = j.breakTiesInParts(words, keys, l.keep, shift)
	}
	if err != nil {
		return err
	}
	return s.ranges(l.keep, wideGrain, func(first, last int) error {
		j.indices(l.indices.words(last)[first:], words[first:])
		l.fetchValues(first, last-first)
		return nil
	})
}

// makeKeys gives keys that ascend, as int64s, in the wanted order.
func (s sorter) makeKeys(keys []int64, src block) {
	dst, flip := unsafe.Pointer(&keys[0]), int64(0)
	if src.dtype.Size() < 8 {
		wide := block{dst, api.F64, 0, 1}
		s.copyBlock(wide, src, 1, len(keys))
		src = wide
	}
	if s.descending {
		flip = -1
	}
	if src.dtype == api.U64 {
		flip ^= math.MinInt64
	}
	s.kernels.Keys[src.dtype](dst, src.data, len(keys), flip)
}

// newWideSort also returns how many trailing bits of the keys do not fit.
func (s sorter) newWideSort(keys extent, length int) (j wideSort, shift int) {
	j = wideSort{s, keys.low, bits.Len(uint(length - 1))}
	return j, j.nextShift(keys.bits())
}

func (j *wideSort) nextShift(shift int) int { return max(shift-(api.WordBits-j.indexBits), 0) }

func (j *wideSort) indexMask() int64 { return 1<<(j.indexBits&63) - 1 }

func (j *wideSort) word(key, index int64, shift int) int64 {
	return int64(uint64(key-j.low)>>(shift&63)<<(j.indexBits&63))&(api.LastWord-1) | index
}

// number makes the words of keys whose indices start at first.
func (j *wideSort) number(words, keys []int64, first, shift int) {
	for i, key := range keys[:len(words)] {
		words[i] = j.word(key, int64(first+i), shift)
	}
}

func (j *wideSort) indices(dst, words []int64) {
	mask := j.indexMask()
	for i, word := range words[:len(dst)] {
		dst[i] = word & mask
	}
}

// breakTiesInParts cuts only between runs of ties, which gives each run to one task.
func (j *wideSort) breakTiesInParts(words, keys []int64, keep, shift int) error {
	cuts := []int{0}
	for cut := 0; cut < keep; cuts = append(cuts, cut) {
		lastTie := words[min(cut+wideGrain, keep)-1] | j.indexMask()
		cut, _ = slices.BinarySearch(words, lastTie+1)
	}
	size := func(part int) int { return cuts[part+1] - cuts[part] }
	return j.eachPart(len(cuts)-1, size, func(s sorter, part int) error {
		ties := wideSort{s, j.low, j.indexBits}
		return ties.breakTies(words[cuts[part]:cuts[part+1]], keys, size(part), shift)
	})
}

// breakTies finishes the first keep of some words, which are sorted by all but shift bits of their keys.
func (j *wideSort) breakTies(words, keys []int64, keep, shift int) error {
	if shift == 0 {
		return nil
	}
	mask, next := j.indexMask(), j.nextShift(shift)
	for first := 0; first < min(keep, len(words)-1); first++ {
		if words[first]^words[first+1] > mask {
			continue
		}
		run, tie := words[first:], words[first]
		for i, word := range run {
			if word^tie > mask {
				run = run[:i]
				break
			}
			if (i+1)%passGrain == 0 && j.call.Err() != nil {
				return j.call.Err()
			}
			run[i] = j.word(keys[word&mask], word&mask, next)
		}
		if err := j.sortWords(run); err != nil {
			return err
		}
		if err := j.breakTies(run, keys, len(run), next); err != nil {
			return err
		}
		first += len(run) - 1
	}
	return nil
}
