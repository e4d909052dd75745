package main

import (
	"errors"
	"math"

	"github.com/kiln/kiln/tensor"
)

const learningRate, momentum = 0.02, 0.9

var (
	sameSize = tensor.ConvOptions{Padding: []int{1}}
	halve    = tensor.PoolOptions{Kernel: []int{2}}
	overall  = tensor.PoolOptions{Kernel: []int{side / 2}}
)

// parameter is a tensor that is learnt, and the moving sum of its gradients.
type parameter struct{ value, velocity *tensor.Tensor }

func newParameter(value *tensor.Tensor) parameter { return parameter{value, value.MulScalar(0)} }

// descend writes in place, so the parameter outlives the scope of its gradient.
func (p parameter) descend(gradient *tensor.Tensor) error {
	s := gradient.Scope()
	return errors.Join(
		p.velocity.SetAdd(s.Use(p.velocity).MulScalar(momentum), gradient),
		p.value.SetSub(p.value, s.Use(p.velocity).MulScalar(learningRate)))
}

type layer struct{ weight, bias parameter }

// newLayer draws a weight of [outputs, inputs, kernel...] that keeps the variance through a relu.
func newLayer(random *tensor.Generator, shape ...int) layer {
	terms := 1
	for _, size := range shape[1:] {
		terms *= size
	}
	return layer{
		newParameter(random.Normal(tensor.F32, 0, math.Sqrt(2/float64(terms)), shape...)),
		newParameter(random.Normal(tensor.F32, 0, 0.01, shape[0])),
	}
}

func (l layer) descend(g tensor.Gradients) error {
	return errors.Join(l.weight.descend(g.Weight), l.bias.descend(g.Bias))
}

// network is two convolutions, each with a relu and a max pooling, and a linear layer.
type network struct{ first, second, head layer }

func newNetwork(random *tensor.Generator) *network {
	return &network{newLayer(random, 16, 1, 3, 3), newLayer(random, 32, 16, 3, 3), newLayer(random, len(figures), 32)}
}

// activations is what the forward pass keeps for the backward one.
type activations struct{ pictures, first, halved, second, features, logits *tensor.Tensor }

func (n *network) forward(pictures *tensor.Tensor) activations {
	a, withRelu := activations{pictures: pictures}, sameSize
	withRelu.Activation = tensor.Relu
	a.first = pictures.Conv(n.first.weight.value, n.first.bias.value, withRelu)
	a.halved = a.first.MaxPool(halve)
	a.second = a.halved.Conv(n.second.weight.value, n.second.bias.value, withRelu)
	a.features = a.second.MaxPool(overall).Squeeze(3).Squeeze(2)
	a.logits = a.features.Linear(n.head.weight.value, n.head.bias.value)
	return a
}

// backward takes one step down the gradient, given that of the logits. A relu's result is
// positive just where its input is, so it can stand for that input.
func (n *network) backward(a activations, grad *tensor.Tensor) error {
	head := tensor.LinearBackward(grad, a.features, n.head.weight.value, n.head.bias.value)

	grad = tensor.MaxPoolBackward(head.Input.Unsqueeze(2).Unsqueeze(3), a.second, overall)
	grad = tensor.ReluBackward(grad, a.second)
	second := tensor.ConvBackward(grad, a.halved, n.second.weight.value, n.second.bias.value, sameSize)

	grad = tensor.MaxPoolBackward(second.Input, a.first, halve)
	grad = tensor.ReluBackward(grad, a.first)
	first := tensor.ConvBackward(grad, a.pictures, n.first.weight.value, n.first.bias.value, sameSize, tensor.OfWeight, tensor.OfBias)

	return errors.Join(n.head.descend(head), n.second.descend(second), n.first.descend(first))
}

// crossEntropy returns the mean loss of count pictures, and its gradient with respect to the logits.
func crossEntropy(logits, labels *tensor.Tensor, count int) (loss, grad *tensor.Tensor) {
	logProbs, truth := logits.LogSoftmax(1), labels.OneHot(tensor.F32, len(figures))
	return logProbs.Mul(truth).Sum(1).Mean().Neg(), logProbs.Exp().Sub(truth).DivScalar(count)
}
