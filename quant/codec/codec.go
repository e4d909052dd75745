// Package codec holds the arithmetic and the byte layouts of the quantization
// schemes. It is for backends that accept quantized inputs.
package codec

import "github.com/kiln/kiln/api"

// Storage is the bytes of a quantized tensor. Positions count its elements in row-major order.
type Storage struct {
	api.Quantized
	Data []byte

	grid      grid
	codeBytes int
}

// NewStorage reads and writes data, which has q.ByteSize() bytes. q must have passed its Check.
func NewStorage(q *api.Quantized, data []byte) Storage {
	return Storage{Quantized: *q, Data: data, grid: newGrid(q), codeBytes: q.CodeBytes()}
}
