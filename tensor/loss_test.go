package tensor_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/tensor"
)

func init() {
	methodChecks = append(methodChecks, func(s *tensor.Scope, check checker) {
		grad, x, pair := s.Use(vector(3, 2)), vector(0, 1), []int{2}
		check(tensor.ReluBackward(grad, x), pair, 0, 2)
		check(tensor.GeluBackward(grad, x), pair, 1.5, 1+math.Erf(1/math.Sqrt2)+math.Sqrt(2/math.Pi/math.E))
		check(tensor.GeluTanhBackward(grad, x), pair, 1.5, 2*1.0829640838)
		check(tensor.SigmoidBackward(grad, x), pair, 0.75, 1/(1+math.Cosh(1)))
		check(tensor.LogSigmoidBackward(grad, x), pair, 1.5, 2/(1+math.E))

		weight := s.Use(vector(1, 2, 3, 4)).View(2, 2).PrepareLinear()
		all := tensor.LinearBackward(grad, x, weight, x)
		check(all.Input, pair, 9, 14)
		check(all.Weight, []int{2, 2}, 0, 3, 0, 2)
		check(all.Bias, pair, 3, 2)
		check(tensor.LinearBackward(grad, x, weight, x, tensor.OfBias).Bias, pair, 3, 2)

		// Of the four equally likely paths, three spell the label, and two of those have it in each frame.
		logProbs, label, frames := s.Full(tensor.F32, -math.Ln2, 2, 1, 2), tensor.FromSlice([]int32{1}), tensor.FromSlice([]int32{2})
		check(tensor.CTCLoss(logProbs, label.View(1, 1), frames, label, 0), []int{1}, -math.Log(0.75))
		check(tensor.CTCLossBackward(vector(3), logProbs, label.View(1, 1), frames, label, 0), []int{2, 1, 2}, 0.5, -0.5, 0.5, -0.5)
	})
}

func TestCTCLossNamesBadValues(t *testing.T) {
	loss := func(label, frames, labels int64) error {
		one := func(value int64) *tensor.Tensor { return tensor.FromSlice([]int64{value}) }
		return tensor.CTCLoss(tensor.Zeros(tensor.F32, 2, 1, 3), one(label).View(1, 1), one(frames), one(labels), 0).Err()
	}
	assert.ErrorContains(t, loss(1, 3, 1), "input_lengths[0] is 3, but log_probs has 2 frames")
	assert.ErrorContains(t, loss(1, 2, -1), "target_lengths[0] is -1")
	assert.ErrorContains(t, loss(0, 2, 1), "targets[0, 0] is 0, which is the blank")
	assert.ErrorIs(t, loss(3, 2, 1), api.ErrIndex)
	assert.NoError(t, loss(-100, 2, 0), "padding is not read")
}

func TestCTCLossBackwardRefusesAHugeLattice(t *testing.T) {
	const frames, labels = 1 << 24, 1 << 20
	one := tensor.FromSlice([]int32{1})
	logProbs := tensor.Zeros(tensor.F16, 1, 1, 2).Expand(frames, 1, 2)
	gradient := tensor.CTCLossBackward(one.Cast(tensor.F16), logProbs, one.Expand(1, labels), one.MulScalar(frames), one.MulScalar(labels), 0)
	assert.ErrorIs(t, gradient.Err(), api.ErrTooLarge)
}
