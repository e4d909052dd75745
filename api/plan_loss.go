package api

import "cmp"

func init() {
	opTable[CTCLoss] = define("ctc_loss(log_probs, targets, input_lengths, target_lengths)", Floats, planCTCLoss, intOr(AttrBlank, 0))
	opTable[CTCLossBackward] = backwardOf(CTCLoss)
}

func planCTCLoss(c *Call) error {
	const inputLengths, targetLengths = 2, 3
	logProbs, targets := &c.In[0], &c.In[1]
	if logProbs.Rank() != 3 || targets.Rank() != 2 || targets.Shape[0] != logProbs.Shape[1] {
		return Errorf(ErrShape, "log_probs %s and targets %s must be [frames, batch, classes] and [batch, labels]",
			FormatShape(logProbs.Shape), FormatShape(targets.Shape))
	}
	for i := 1; i <= targetLengths; i++ {
		if !Integers.Has(c.In[i].DType) {
			return Errorf(ErrDType, "%s is %v but must hold integers", c.inputName(i), c.In[i].DType)
		}
	}
	if blank, classes := c.Attrs.Int(AttrBlank), logProbs.Shape[2]; blank < 0 || blank >= classes {
		return Errorf(ErrArgument, "blank is %d, which is not one of the %d classes", blank, classes)
	}
	batch := targets.Shape[:1]
	c.result(c.dtype, batch).SetRowMajor()
	return cmp.Or(c.needShape(inputLengths, batch), c.needShape(targetLengths, batch))
}
