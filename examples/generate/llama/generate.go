package llama

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/kiln/kiln/tensor"
)

// Sampling says how the next token is chosen. The zero value takes the likeliest.
type Sampling struct {
	// Temperature divides the logits.
	Temperature float64
	// TopP keeps the fewest tokens whose chances add up to it, and at least one.
	TopP float64
	Seed uint64
}

// Check refuses values that mean nothing.
func (s Sampling) Check() error {
	if s.Temperature >= 0 && s.Temperature <= math.MaxFloat32 && s.TopP >= 0 && s.TopP <= 1 {
		return nil
	}
	return fmt.Errorf("the temperature is %v and top-p is %v, but they must be finite and not negative, and top-p at most 1", s.Temperature, s.TopP)
}

// Generate yields the tokens that follow a prompt, up to the one that ends the
// text, the limit, or the end of the model's context. An error comes last.
func (m *Model) Generate(ctx context.Context, prompt []int32, limit int, sampling Sampling) iter.Seq2[int32, error] {
	return func(yield func(int32, error) bool) {
		if err := cmp.Or(sampling.Check(), m.checkRoom(len(prompt), limit)); err != nil {
			yield(0, err)
			return
		}
		count := min(limit, m.config.Positions-len(prompt))
		s, err := m.NewSession(len(prompt) + count)
		if err != nil {
			yield(0, err)
			return
		}
		random, ids := tensor.NewGenerator(sampling.Seed), prompt
		for range count {
			logits := s.Feed(ctx, ids...)
			scope := tensor.NewScope(ctx, m.options...)
			id, err := tensor.Item[int64](sampling.choose(scope.Use(logits), random))
			scope.Close()
			if ids = []int32{int32(id)}; !yield(ids[0], err) || err != nil || m.IsEnd(ids[0]) {
				return
			}
		}
	}
}

func (m *Model) checkRoom(prompt, limit int) error {
	switch {
	case prompt == 0:
		return errors.New("the prompt has no tokens")
	case prompt >= m.config.Positions:
		return fmt.Errorf("the prompt has %d tokens, but the model takes %d with its answer", prompt, m.config.Positions)
	case limit < 1:
		return fmt.Errorf("the limit is %d tokens, but must be at least 1", limit)
	}
	return nil
}

// coldest is the temperature below which only the likeliest token has a chance, and division might overflow.
const coldest = 1e-20

// choose returns the index of one of the logits.
func (s Sampling) choose(logits *tensor.Tensor, random *tensor.Generator) *tensor.Tensor {
	if s.Temperature < coldest {
		return logits.ArgMax(0)
	}
	chances := logits.DivScalar(s.Temperature).Softmax(0)
	// A few tokens mostly hold the mass, and finding those costs far less than sorting all.
	for k := 64; ; k *= 16 {
		top, ids := chances.TopK(min(k, chances.Len()), 0, true)
		sums, err := tensor.Values[float32](top.CumSum(0))
		if err != nil {
			return tensor.Failed(err)
		}
		if enough := slices.IndexFunc(sums, func(sum float32) bool { return sum >= float32(s.TopP) }); enough >= 0 {
			top = top.Narrow(0, 0, enough+1)
		} else if k < chances.Len() {
			continue
		}
		return ids.IndexSelect(0, random.Multinomial(top, 1, true))
	}
}
