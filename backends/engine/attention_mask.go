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

// visibleKeys trims from a range of keys the ends that no query of the tile sees.
func (t *attentionTile[T]) visibleKeys(from, to int) (first, end int) {
	first, end = from, min(to, t.query+t.width-1+t.horizon)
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

// hideFuture sets the scores that causality hides to -Inf.
func (t *attentionTile[T]) hideFuture(scores block, key, count int) {
	firstHidden := t.query + t.horizon - key
	if firstHidden >= count {
		return
	}
	t.hid = true
	fill := t.engine.kernels.Cast[t.dtype][t.dtype]
	hide := func(row, col, n int) {
		fill(unsafe.Pointer(t.cell(scores, row, col)), unsafe.Pointer(&t.hidden), nil, nil, n, api.RepeatA)
	}
	for col := 0; col < t.cols; col += t.width {
		if t.inRows {
			for query := range min(t.width, count-firstHidden) {
				row := max(firstHidden+query, 0)
				hide(row, col+query, count-row)
			}
			continue
		}
		for row := max(firstHidden, 0); row < count; row++ {
			hide(row, col, row-firstHidden+1)
		}
	}
}

// absorbCarefully is absorb for values of which some may be hidden and not finite.
func (t *attentionTile[T]) absorbCarefully(first, end int) error {
	n := t.stateSize() * t.paddedCols
	t.aside, t.careful = t.matrix(&t.w.aside, t.dtype, t.stateSize()), true
	clear(t.elements(t.aside, n))
	err := t.absorb(first, end)
	t.engine.kernels.Map[api.Add][t.dtype](t.state.data, t.state.data, t.aside.data, nil, n, 0)
	t.careful = false
	return err
}

// setAside returns a copy of count values with zeros for the elements that are not
// finite. It sums those for the queries that see them, since no weight changes them.
func (t *attentionTile[T]) setAside(values, scores block, count int) block {
	finite := t.w.spare.matrix(t.dtype, count, t.valueDim)
	t.engine.copyBlock(finite, values, count, t.valueDim)
	for key := range count {
		value := t.elements(finite.from(key, 0), t.valueDim)
		for i, x := range value {
			if math.Abs(float64(x)) <= math.MaxFloat64 {
				continue
			}
			value[i] = 0
			for col := range t.cols {
				if *t.cell(scores, key, col) != t.hidden {
					*t.cell(t.aside, i, col) += x
				}
			}
		}
	}
	return finite
}
