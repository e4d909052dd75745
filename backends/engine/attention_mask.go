package engine

import (
	"bytes"
	"math"
	"unsafe"

	"github.com/kiln/kiln/api"
)

// visibility says how much of a tile of scores the mask lets through.
type visibility int

const (
	noneVisible visibility = iota
	someVisible
	allVisible
)

// masksKeys reports whether the mask is the same for all of the tile's columns,
// as one that hides padding is.
func (t *attentionTile[T]) masksKeys() bool {
	return t.mask.data != nil && t.mask.row == 0 && (t.mask.head == 0 || t.heads == 1)
}

// visibleKeys returns a range outside which no query of the tile sees a key.
func (t *attentionTile[T]) visibleKeys() (first, end int) {
	end = min(t.keys, t.query+t.width-1+t.horizon)
	if t.masksKeys() {
		mask := t.mask.of(t.batch, t.head, 0)
		hidden := func(key int) bool { return *(*byte)(unsafe.Add(mask.data, key*mask.col)) == 0 }
		for first < end && hidden(end-1) {
			end--
		}
		for first < end && hidden(first) {
			first++
		}
	}
	return first, end
}

// maskOf returns the mask of count keys from key on for one column.
func (t *attentionTile[T]) maskOf(col, key, count int) []byte {
	row := t.mask.of(t.batch, t.head+col/t.width, t.query+col%t.width).from(0, key)
	return unsafe.Slice((*byte)(t.engine.plain(&t.w.vector, row, api.Bool, 1, count).data), count)
}

func (t *attentionTile[T]) visibility(key, count int) visibility {
	if t.mask.data == nil {
		return allVisible
	}
	cols := t.cols
	if t.masksKeys() {
		cols = 1
	}
	var shown, hidden bool
	for col := range cols {
		mask := t.maskOf(col, key, count)
		shown = shown || bytes.IndexByte(mask, 1) >= 0
		hidden = hidden || bytes.IndexByte(mask, 0) >= 0
		if shown && hidden {
			return someVisible
		}
	}
	if shown {
		return allVisible
	}
	return noneVisible
}

// hideMasked sets the scores that the mask hides to -Inf.
func (t *attentionTile[T]) hideMasked(key, count int) {
	if t.masksKeys() {
		for i, shown := range t.maskOf(0, key, count) {
			if shown == 0 {
				hide(t.rows(t.state, firstScoreRow+i, 1))
			}
		}
		return
	}
	state, cols, hidden := t.rows(t.state, 0, firstScoreRow+count), t.cols, T(math.Inf(-1))
	for col := range cols {
		place := firstScoreRow*cols + col
		for _, shown := range t.maskOf(col, key, count) {
			// A branch would be mispredicted, so a shown score's store goes to discardRow.
			state[place&(int(shown)-1)] = hidden
			place += cols
		}
	}
}

// hideFuture sets the scores that causality hides to -Inf.
func (t *attentionTile[T]) hideFuture(key, count int) {
	firstHidden := t.query + t.horizon - key
	for i := max(firstHidden, 0); i < count; i++ {
		scores := t.rows(t.state, firstScoreRow+i, 1)
		for h := range t.heads {
			hide(scores[h*t.width:][:i-firstHidden+1])
		}
	}
}

func hide[T float32 | float64](scores []T) {
	hidden := T(math.Inf(-1))
	for i := range scores {
		scores[i] = hidden
	}
}
