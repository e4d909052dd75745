package api

// Quantized describes the storage of a quantized operand: the bytes that encode
// a row-major f32 tensor. The operand's layout indexes that tensor's elements.
type Quantized struct {
	Scheme Scheme
	Shape  []int
}

// Check returns why the scheme cannot encode the shape, or nil if it can.
func (q *Quantized) Check() error {
	if err := q.Scheme.check(); err != nil {
		return err
	}
	if _, err := CountElements(q.Shape); err != nil {
		return err
	}
	rank := len(q.Shape)
	if length, _ := q.Scheme.Encoding.GGUFBlock(); length > 0 && (rank == 0 || q.Shape[rank-1]%length != 0) {
		return Errorf(ErrShape, "%v needs a last axis that is a multiple of %d, and the shape is %s", q.Scheme, length, FormatShape(q.Shape))
	}
	if q.Scheme.Granularity == PerChannel && q.Scheme.Axis >= rank {
		return Errorf(ErrAxis, "%v needs an axis %d, and the shape is %s", q.Scheme, q.Scheme.Axis, FormatShape(q.Shape))
	}
	return nil
}

// Len is the number of elements.
func (q *Quantized) Len() int { return (&Layout{Shape: q.Shape}).Len() }

// BlockSize is the size along axis of the blocks that share a scale. It is at least 1.
func (q *Quantized) BlockSize(axis int) int {
	s, whole, fromEnd := &q.Scheme, max(q.Shape[axis], 1), len(q.Shape)-axis
	length, _ := s.Encoding.GGUFBlock()
	switch {
	case length > 0 && fromEnd == 1:
		return length
	case length > 0:
		return 1
	case s.Granularity == PerTensor, s.Granularity == PerChannel && axis != s.Axis, s.Granularity == PerRow && fromEnd == 1:
		return whole
	case s.Granularity == PerBlock && fromEnd <= len(s.Block):
		return min(s.Block[len(s.Block)-fromEnd], whole)
	}
	return 1
}

// Blocks is the number of blocks.
func (q *Quantized) Blocks() int {
	count := 1
	for axis, size := range q.Shape {
		count *= (size + q.BlockSize(axis) - 1) / q.BlockSize(axis)
	}
	return count
}

// CodeBytes is the size of a symmetric encoding's packed codes, which its scales follow.
func (q *Quantized) CodeBytes() int {
	perByte := 8 / q.Scheme.Encoding.Bits()
	return (q.Len() + perByte - 1) / perByte
}

// ByteSize is the size of the whole storage.
func (q *Quantized) ByteSize() int {
	if _, bytes := q.Scheme.Encoding.GGUFBlock(); bytes > 0 {
		return q.Blocks() * bytes
	}
	size := q.CodeBytes() + q.Blocks()*q.Scheme.Scale.Size()
	if q.Scheme.TwoLevel {
		size += ScaleF32.Size()
	}
	return size
}
