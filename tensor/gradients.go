package tensor

import (
	"slices"

	"github.com/kiln/kiln/api"
)

// Gradients holds the results of a backward operation, each with the dtype and
// shape of its operand. Those that were not computed are nil. If the call
// failed, every one carries the error.
type Gradients struct {
	Input, Weight, Bias *Tensor
	// Offset and Mask are those of a deformable convolution.
	Offset, Mask *Tensor
}

// Operand names a field of [Gradients]. A backward operation computes the
// gradients that its last arguments name, or all if there are none.
type Operand uint8

// The operands that have gradients.
const (
	OfInput Operand = iota
	OfWeight
	OfBias
	OfOffset
	OfMask

	numOperands
)

// Release releases each of the gradients.
func (g Gradients) Release() {
	for _, field := range g.fields() {
		(*field).Release()
	}
}

func (g *Gradients) fields() [numOperands]**Tensor {
	return [...]**Tensor{OfInput: &g.Input, OfWeight: &g.Weight, OfBias: &g.Bias, OfOffset: &g.Offset, OfMask: &g.Mask}
}

// gradients runs and ends a backward call whose inputs after grad are the given operands.
func (c *call) gradients(only []Operand, operands ...Operand) (g Gradients) {
	var positions [numOperands]int
	wanted := positions[:0]
	for i, operand := range operands {
		if c.In[1+i].Present() && (len(only) == 0 || slices.Contains(only, operand)) {
			wanted = append(wanted, i)
		}
	}
	if len(only) > 0 {
		c.Attrs.SetInts(api.AttrOnly, wanted)
	}
	var room [len(positions)]*Tensor
	results, fields := c.appendResults(room[:0]), g.fields()
	if results[0].invalid() {
		for _, field := range fields {
			*field = results[0]
		}
		return g
	}
	for i, result := range results {
		*fields[operands[wanted[i]]] = result
	}
	return g
}
