package llama

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/kiln/kiln/tensor"
)

// passTokens is the most tokens in one pass through the model. Twice as many
// would be a tenth faster, but their activations would be felt beside 4-bit weights.
const passTokens = 64

// Session is one sequence and its KV cache. It serves one goroutine at a time.
type Session struct {
	model            *Model
	length, capacity int
	// The tensors belong to no scope, so that each step's scope can use them.
	cache            []layerCache
	cos, sin, logits *tensor.Tensor
}

// NewSession returns an empty sequence with room for the given number of tokens.
func (m *Model) NewSession(capacity int) (*Session, error) {
	c := &m.config
	if capacity < 1 || capacity > c.Positions {
		return nil, fmt.Errorf("a sequence of %d tokens is not possible: the model takes 1 to %d", capacity, c.Positions)
	}
	scope := tensor.NewScope(context.Background(), m.options...)
	defer scope.Close()
	cos, sin := rotaryEmbedding(scope, c, capacity)
	s := &Session{model: m, capacity: capacity, cos: scope.Keep(cos), sin: scope.Keep(sin)}
	for range c.Layers {
		both := scope.Keep(scope.Zeros(m.cacheDType, 2, 1, c.KeyHeads, capacity, c.HeadSize))
		if err := cmp.Or(cos.Err(), sin.Err(), both.Err()); err != nil {
			return nil, err
		}
		s.cache = append(s.cache, layerCache{both.Select(0, 0), both.Select(0, 1)})
	}
	return s, nil
}

// Reset empties the sequence.
func (s *Session) Reset() { s.length = 0 }

// Feed appends tokens, and returns the logits of the next one, which are valid
// until the next call. If it fails, the sequence stays as it was.
func (s *Session) Feed(ctx context.Context, ids ...int32) *tensor.Tensor {
	if len(ids) == 0 || len(ids) > s.capacity-s.length {
		return tensor.Failed(fmt.Errorf("cannot add %d tokens to a sequence with room for %d more", len(ids), s.capacity-s.length))
	}
	start := s.length
	for part := range slices.Chunk(ids, passTokens) {
		wanted := 0
		if s.length+len(part) == start+len(ids) {
			wanted = 1
		}
		if logits := s.pass(ctx, part, wanted); logits.Err() != nil {
			s.length = start
			return logits
		}
	}
	return s.logits.Select(0, 0)
}

// pass returns the logits after each of the last few ids, and releases those of the pass before.
func (s *Session) pass(ctx context.Context, ids []int32, wanted int) *tensor.Tensor {
	s.logits.Release()
	scope := tensor.NewScope(ctx, s.model.options...)
	defer scope.Close()
	at := positions{s.length, s.cos.Narrow(0, s.length, len(ids)), s.sin.Narrow(0, s.length, len(ids))}
	s.logits = scope.Keep(s.model.network.forward(tensor.FromSliceIn(scope, ids, len(ids)), at, s.cache, wanted))
	s.length += len(ids)
	return s.logits
}

// Perplexity is the exponential of the mean loss with which the model predicts each token after the first.
func (m *Model) Perplexity(ctx context.Context, ids []int32) (float64, error) {
	if len(ids) < 2 {
		return 0, errors.New("perplexity takes at least two tokens")
	}
	inputs, targets := ids[:len(ids)-1], ids[1:]
	s, err := m.NewSession(len(inputs))
	if err != nil {
		return 0, err
	}
	total := 0.0
	for part := range slices.Chunk(inputs, passTokens) {
		next := tensor.FromSlice(targets[s.length:][:len(part)], len(part), 1)
		sum, err := tensor.Item[float32](s.pass(ctx, part, len(part)).Scoped(func(logits *tensor.Tensor) *tensor.Tensor {
			return logits.LogSoftmax(1).Gather(1, next).Sum(0)
		}))
		if err != nil {
			return 0, err
		}
		total += float64(sum)
	}
	return math.Exp(-total / float64(len(targets))), nil
}
