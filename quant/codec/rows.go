package codec

import "github.com/kiln/kiln/api"

// HasSeparableRows reports whether any slices along axis 0 make a tensor of the same scheme with nothing lost.
func HasSeparableRows(q *api.Quantized) bool {
	if len(q.Shape) == 0 {
		return false
	}
	s := &q.Scheme
	switch {
	case s.Encoding.IsGGUF(), s.Granularity == api.PerRow:
		return len(q.Shape) > 1
	case s.Granularity == api.PerBlock:
		return len(q.Shape) > 2 || s.Block[2-len(q.Shape)] == 1
	}
	return true
}

// CopyRows fills s with the given slices along axis 0 of src, whose rows are separable, on c's threads.
func (s *Storage) CopyRows(c *api.Call, src *Storage, rows []int64) error {
	if s.Scheme.TwoLevel {
		copy(s.topScaleBytes(), src.topScaleBytes())
	}
	if s.Len() == 0 {
		return nil
	}
	if !s.Scheme.Encoding.IsGGUF() && !s.scalesFollowRows() {
		copy(s.Data[s.codeBytes:], src.Data[src.codeBytes:][:s.Blocks()*s.Scheme.Scale.Size()])
	}
	// Each task's codes start a byte.
	const taskElements, mostPerByte = 1 << 17, 4
	length := s.Len() / len(rows)
	share := (taskElements/mostPerByte/length + 1) * mostPerByte
	return c.Parallel((len(rows)-1)/share+1, func(task int) {
		first := task * share
		s.copyRowsTo(first, src, rows[first:min(first+share, len(rows))])
	})
}

func (s *Storage) scalesFollowRows() bool {
	return s.Scheme.Granularity != api.PerTensor && s.Scheme.Axis == 0
}

// copyRowsTo fills the rows of s from first on.
func (s *Storage) copyRowsTo(first int, src *Storage, rows []int64) {
	copyPieces := func(to, from []byte, total int) {
		size := total / s.Shape[0]
		for i, row := range rows {
			copy(to[(first+i)*size:], from[int(row)*size:][:size])
		}
	}
	if s.Scheme.Encoding.IsGGUF() {
		copyPieces(s.Data, src.Data, len(s.Data))
		return
	}
	if s.scalesFollowRows() {
		copyPieces(s.Data[s.codeBytes:], src.Data[src.codeBytes:], s.Blocks()*s.Scheme.Scale.Size())
	}
	length := s.Len() / s.Shape[0]
	if length%(8/s.Scheme.Encoding.Bits()) == 0 {
		copyPieces(s.Data, src.Data, s.codeBytes)
		return
	}
	codes := make([]int8, length)
	for i, row := range rows {
		src.ReadCodes(codes, int(row)*length)
		s.writeCodes((first+i)*length, codes)
	}
}
