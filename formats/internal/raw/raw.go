// Package raw makes tensors of the bytes that weight files hold.
package raw

import (
	"slices"

	"golang.org/x/sys/cpu"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/tensor"
)

// Read returns a new tensor whose memory fill sets to little-endian elements in
// row-major order. The caller has checked d's size against that of its file.
func Read(d api.Descriptor, fill func(data []byte) error) (*tensor.Tensor, error) {
	// Words are aligned for every dtype, which bytes need not be.
	data := api.Bytes(make([]uint64, (d.ByteSize()+7)/8))[:d.ByteSize()]
	if err := fill(data); err != nil {
		return nil, err
	}
	if d.DType() == api.Bool {
		// Go and the kernels rely on true being exactly 1.
		for i, b := range data {
			data[i] = min(b, 1)
		}
	}
	if cpu.IsBigEndian {
		for element := range slices.Chunk(data, d.DType().Size()) {
			slices.Reverse(element)
		}
	}
	t := tensor.WrapBytes(d.DType(), data, d.Shape()...)
	return t, t.Err()
}
