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

// CopyRows fills s with the given slices along axis 0 of src, whose rows are separable.
func (s *Storage) CopyRows(src *Storage, rows []int64) {
	if s.Scheme.TwoLevel {
		copy(s.topScaleBytes(), src.topScaleBytes())
	}
	if s.Len() == 0 {
		return
	}
	if s.Scheme.Encoding.IsGGUF() {
		copyPieces(s.Data, src.Data, len(s.Data)/len(rows), rows)
		return
	}
	scales, srcScales, scaleBytes := s.Data[s.codeBytes:], src.Data[src.codeBytes:], s.Blocks()*s.Scheme.Scale.Size()
	if s.Scheme.Granularity == api.PerTensor || s.Scheme.Axis != 0 {
		copy(scales, srcScales[:scaleBytes])
	} else {
		copyPieces(scales, srcScales, scaleBytes/len(rows), rows)
	}
	length, perByte := s.Len()/len(rows), 8/s.Scheme.Encoding.Bits()
	if length%perByte == 0 {
		copyPieces(s.Data, src.Data, length/perByte, rows)
		return
	}
	codes := make([]int8, length)
	for i, row := range rows {
		src.ReadCodes(codes, int(row)*length)
		s.writeCodes(i*length, codes)
	}
}

func copyPieces(dst, src []byte, size int, pieces []int64) {
	for i, piece := range pieces {
		copy(dst[i*size:], src[int(piece)*size:][:size])
	}
}
