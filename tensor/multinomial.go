package tensor

import (
	"math/bits"

	"github.com/kiln/kiln/api"
)

// Multinomial draws n indices, as I64, from each line along the last axis of
// weights, with chances in proportion to them. Without replacement, a line needs
// n weights above zero.
func (g *Generator) Multinomial(weights *Tensor, n int, replacement bool) *Tensor {
	if g.scope != nil {
		weights = g.scope.Use(weights)
	}
	return compose("multinomial", func(s *Scope, in []*Tensor) *Tensor {
		if _, err := weights.axis(-1); err != nil {
			return Failed(err)
		}
		classes, shape := weights.Dim(-1), append(weights.Shape()[:weights.Rank()-1], n)
		all := in[0].widened().Cast(F64).Clone()
		if all.invalid() {
			return all
		}
		lines, words := elementsOf[float64](all.store.data), g.reserve(shape)
		return s.create("multinomial", I64, shape, func(dst []byte) error {
			indices := elementsOf[int64](dst)
			if len(indices) == 0 {
				return nil
			}
			nodes := s.Zeros(F64, 2<<bits.Len(uint(max(classes, 1)-1)))
			if nodes.invalid() {
				return nodes.Err()
			}
			tree := sumTree(elementsOf[float64](nodes.store.data))
			for line := 0; line*n < len(indices); line++ {
				if err := tree.fill(s, line, lines[line*classes:][:classes]); err != nil {
					return err
				}
				for i := range n {
					if i%stepsPerCheck == 0 && s.Err() != nil {
						return s.Err()
					}
					if total := tree[1]; total == 0 || !isFinite(total) {
						return api.Errorf(ErrArgument, "line %d: after %d draws the weights add up to %v", line, i, total)
					}
					indices[line*n+i] = int64(tree.draw(unit(words.next()), !replacement))
				}
			}
			return nil
		})
	}, weights)
}

// stepsPerCheck spaces out the looks at the context.
const stepsPerCheck = 1024

// sumTree has the weights in its second half. Node i is the sum of nodes 2i and
// 2i+1. It only adds and compares, so every machine draws alike.
type sumTree []float64

func (t sumTree) fill(s *Scope, line int, weights []float64) error {
	leaves := t[len(t)/2:]
	for i, weight := range weights {
		if i%stepsPerCheck == 0 && s.Err() != nil {
			return s.Err()
		}
		if weight < 0 || !isFinite(weight) {
			return api.Errorf(ErrArgument, "line %d: weight %d is %v, but must be finite and not negative", line, i, weight)
		}
		leaves[i] = weight
	}
	for node := len(t)/2 - 1; node > 0; node-- {
		if node%stepsPerCheck == 0 && s.Err() != nil {
			return s.Err()
		}
		t[node] = t[2*node] + t[2*node+1]
	}
	return nil
}

// draw returns the index whose weight covers the given share of the total.
func (t sumTree) draw(share float64, remove bool) int {
	node, rest := 1, float64(share*t[1])
	for node < len(t)/2 {
		// Rounding must not lead to a weight of zero.
		if node *= 2; rest >= t[node] && t[node+1] > 0 {
			node, rest = node+1, rest-t[node]
		}
	}
	if remove {
		t[node] = 0
		for parent := node / 2; parent > 0; parent /= 2 {
			t[parent] = t[2*parent] + t[2*parent+1]
		}
	}
	return node - len(t)/2
}
