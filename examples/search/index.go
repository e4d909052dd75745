package main

import (
	"context"
	"slices"

	"github.com/kiln/kiln/quant"
	"github.com/kiln/kiln/tensor"
)

// shardRows bounds the f32 memory that building an index takes beside the index itself.
const shardRows = 1 << 16

// index holds vectors of length 1, so the nearest to a query have the largest dot products with it.
// Its tensors belong to no scope, and any number of requests share them.
type index struct {
	shards []*tensor.Tensor
	size   int
}

// newIndex holds the given vectors, at least one, and then random ones until there are size.
func newIndex(ctx context.Context, vectors [][]float32, size int, eightBit bool) (*index, error) {
	x := &index{size: max(size, len(vectors))}
	random, width := tensor.NewGenerator(1), len(vectors[0])
	for first := 0; first < x.size; first += shardRows {
		rows := min(shardRows, x.size-first)
		given := vectors[min(first, len(vectors)):min(first+rows, len(vectors))]
		s := tensor.NewScope(ctx)
		shard := tensor.Cat(0,
			tensor.FromSliceIn(s, slices.Concat(given...), len(given), width),
			random.In(s).Uniform(tensor.F32, -1, 1, rows-len(given), width).Normalize(2, -1))
		if eightBit {
			shard = shard.Quantize(quant.Q8Channel)
		}
		shard = s.Keep(shard.PrepareLinear())
		s.Close()
		if err := shard.Err(); err != nil {
			return nil, err
		}
		x.shards = append(x.shards, shard)
	}
	return x, nil
}

// nearest returns the positions and cosines of up to k vectors, the nearest first.
func (x *index) nearest(ctx context.Context, query []float32, k int) (positions []int64, cosines []float32, err error) {
	s := tensor.NewScope(ctx)
	defer s.Close()
	q := tensor.FromSliceIn(s, query)
	scores := make([]*tensor.Tensor, len(x.shards))
	for i, shard := range x.shards {
		scores[i] = q.Linear(shard, nil)
	}
	best, where := tensor.Cat(0, scores...).TopK(min(k, x.size), 0, true)
	if cosines, err = tensor.Values[float32](best); err != nil {
		return nil, nil, err
	}
	positions, err = tensor.Values[int64](where)
	return positions, cosines, err
}
