package tensor

import "github.com/kiln/kiln/api"

// CTCLoss returns the connectionist temporal classification loss of each sample.
// logProbs is [frames, batch, classes] and targets, which is padded, [batch, labels].
// The lengths are [batch], and say how many frames and labels each sample has. A
// target that does not fit its frames has an infinite loss.
func CTCLoss(logProbs, targets, inputLengths, targetLengths *Tensor, blank int) *Tensor {
	return begin(api.CTCLoss, logProbs, targets, inputLengths, targetLengths).withInt(api.AttrBlank, blank).result()
}

// CTCLossBackward returns the gradient of [CTCLoss], given that of each loss. Like
// PyTorch's, it takes logProbs to be a log softmax, and is that of the logits too.
func CTCLossBackward(grad, logProbs, targets, inputLengths, targetLengths *Tensor, blank int) *Tensor {
	return begin(api.CTCLossBackward, grad, logProbs, targets, inputLengths, targetLengths).withInt(api.AttrBlank, blank).result()
}
