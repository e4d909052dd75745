package tensor

import (
	"bytes"

	"github.com/kiln/kiln/api"
)

// MaskedFill returns t with value where mask, which broadcasts to t's shape, is true.
func (t *Tensor) MaskedFill(mask *Tensor, value Number) *Tensor {
	return compose("masked_fill", func(s *Scope, in []*Tensor) *Tensor {
		return begin(api.Where, in[1].Expand(t.shape()...), s.Full(t.dtype, value), in[0]).result()
	}, t, mask)
}

// MaskedSelect returns a vector of the elements, in row-major order, where mask,
// which broadcasts to t's shape, is true.
func (t *Tensor) MaskedSelect(mask *Tensor) *Tensor {
	return compose("masked_select", func(s *Scope, in []*Tensor) *Tensor {
		if mask.dtype != Bool {
			return Failed(api.Errorf(ErrDType, "the mask is %v but must be bool", mask.dtype))
		}
		return in[0].Reshape(t.Len()).IndexSelect(0, s.truePositions(in[1].Expand(t.shape()...)))
	}, t, mask)
}

// NonZero returns the coordinates of the elements that are not zero, in row-major
// order: I64, with a row for each and a column for each axis.
func (t *Tensor) NonZero() *Tensor {
	return compose("nonzero", func(s *Scope, in []*Tensor) *Tensor {
		found := s.truePositions(in[0].Cast(Bool))
		rank := t.Rank()
		if found.invalid() || rank == 1 {
			return found.Unsqueeze(1)
		}
		if rank == 0 {
			return s.Zeros(I64, found.Len(), 0)
		}
		positions, shape := elementsOf[int64](found.store.data), t.shape()
		return s.create("nonzero", I64, []int{len(positions), rank}, func(dst []byte) error {
			coordinates := elementsOf[int64](dst)
			return s.inTasks(len(positions), maskChunk, func(first, last int) {
				unravel(coordinates[first*rank:], positions[first:last], shape)
			})
		})
	}, t)
}

// unravel writes the coordinates of rising row-major positions. It divides only on entering a row.
func unravel(coordinates, positions []int64, shape []int) {
	var row [api.MaxRank]int64
	last, rowStart, rowEnd := len(shape)-1, int64(0), int64(0)
	for i, position := range positions {
		if position >= rowEnd {
			rest := position
			for axis := last; axis >= 0; axis-- {
				row[axis], rest = rest%int64(shape[axis]), rest/int64(shape[axis])
			}
			rowStart = position - row[last]
			rowEnd = rowStart + int64(shape[last])
		}
		point := coordinates[i*len(shape):][:len(shape)]
		for axis := range last {
			point[axis] = row[axis]
		}
		point[last] = position - rowStart
	}
}

// maskChunk is the elements of a mask in one task.
const maskChunk = 16 << 10

// truePositions returns the row-major positions at which mask is true. It counts
// each chunk first, so that threads know where to write.
func (s *Scope) truePositions(mask *Tensor) *Tensor {
	// A copy, since its counts must hold even if the caller writes to the mask meanwhile.
	if mask = mask.Clone(); mask.invalid() {
		return mask
	}
	flags := mask.store.data
	starts := make([]int, (len(flags)+maskChunk-1)/maskChunk+1)
	if err := s.inTasks(len(flags), maskChunk, func(first, last int) {
		starts[first/maskChunk+1] = last - first - bytes.Count(flags[first:last], []byte{0})
	}); err != nil {
		return Failed(err)
	}
	for i := 1; i < len(starts); i++ {
		starts[i] += starts[i-1]
	}
	return s.create("nonzero", I64, []int{starts[len(starts)-1]}, func(dst []byte) error {
		return s.inTasks(len(flags), maskChunk, func(first, _ int) {
			positions := elementsOf[int64](dst)[starts[first/maskChunk]:starts[first/maskChunk+1]]
			// Every position is written and only the true ones kept, since a branch would be unpredictable.
			for i, next := first, 0; next < len(positions); i++ {
				positions[next] = int64(i)
				next += (int(flags[i]) + 0xff) >> 8
			}
		})
	})
}
