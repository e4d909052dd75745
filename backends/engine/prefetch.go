package engine

import "unsafe"

// upcoming is memory that a later step reads. Asking for it a little at a time,
// between kernel calls, hides the wait for it behind their arithmetic.
type upcoming struct {
	data               unsafe.Pointer
	rows, bytes, pitch int
	// share is the rows to ask for at a time.
	share int
}

// expect describes a block. It is empty unless the rows or the columns are contiguous.
func (e *engine) expect(b block, rows, cols int) upcoming {
	if b.col != 1 {
		b, rows, cols = b.transposed(), cols, rows
	}
	if b.row == 0 {
		rows = min(rows, 1)
	}
	if b.col != 1 || cols <= 0 || e.kernels.Prefetch == nil {
		return upcoming{}
	}
	return upcoming{b.data, rows, cols * b.dtype.Size(), b.row * b.dtype.Size(), rows}
}

// spreadOver makes that many calls of fetch ask for all of u.
func (u *upcoming) spreadOver(steps int) { u.share = (u.rows + steps - 1) / steps }

func (e *engine) fetch(u *upcoming) {
	if rows := min(u.share, u.rows); rows > 0 {
		e.kernels.Prefetch(u.data, rows, u.bytes, u.pitch)
		if u.rows -= rows; u.rows > 0 {
			u.data = unsafe.Add(u.data, rows*u.pitch)
		}
	}
}
