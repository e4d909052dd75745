package resnet

import (
	"cmp"
	"context"
	"fmt"

	"github.com/kiln/kiln/formats/safetensors"
	"github.com/kiln/kiln/tensor"
)

// batchNormEps is PyTorch's default, which transformers' ResNet always uses.
const batchNormEps = 1e-5

func loadNetwork(path string, depths []int, options []tensor.Option) (*network, error) {
	scope := tensor.NewScope(context.Background(), options...)
	defer scope.Close()
	if err := scope.Err(); err != nil {
		return nil, err
	}
	file, err := safetensors.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()

	l := &loader{file: file, scope: scope}
	n := &network{
		stem:   l.conv("resnet.embedder.embedder", 2, tensor.Relu),
		weight: l.keep(l.read("classifier.1.weight", 2).PrepareLinear()),
		bias:   l.keep(l.read("classifier.1.bias", 1)),
	}
	for stage, depth := range depths {
		for i := 0; i < depth && l.err == nil; i++ {
			n.blocks = append(n.blocks, l.bottleneck(stage, i))
		}
	}
	if l.err != nil {
		return nil, fmt.Errorf("%s: %w", path, l.err)
	}
	return n, nil
}

// loader builds modules from a file, and remembers the first error.
type loader struct {
	file  *safetensors.File
	scope *tensor.Scope
	err   error
}

func (l *loader) bottleneck(stage, index int) bottleneck {
	prefix, stride := fmt.Sprintf("resnet.encoder.stages.%d.layers.%d.", stage, index), 1
	if stage > 0 && index == 0 {
		stride = 2
	}
	b := bottleneck{
		reduce: l.conv(prefix+"layer.0", 1, tensor.Relu),
		mix:    l.conv(prefix+"layer.1", stride, tensor.Relu),
		expand: l.conv(prefix+"layer.2", 1, tensor.Relu),
	}
	if index == 0 {
		b.shortcut = new(l.conv(prefix+"shortcut", stride, ""))
	}
	return b
}

// conv folds the batch norm, which scales and shifts each output channel, into the weight and a bias.
func (l *loader) conv(name string, stride int, activation tensor.Activation) conv {
	norm := func(part string) *tensor.Tensor { return l.read(name+".normalization."+part, 1) }
	scale := norm("weight").Div(norm("running_var").AddScalar(batchNormEps).Sqrt())
	weight := l.read(name+".convolution.weight", 4)
	folded := weight.Mul(scale.View(-1, 1, 1, 1))
	defer folded.Release()
	defer weight.Release()
	c := conv{weight: l.keep(folded.PrepareConv()), bias: l.keep(norm("bias").Sub(norm("running_mean").Mul(scale)))}
	if l.err == nil {
		c.options = tensor.ConvOptions{Stride: []int{stride}, Padding: []int{weight.Shape()[2] / 2}, Activation: activation}
	}
	return c
}

// read returns a parameter as f32, whatever the file holds.
func (l *loader) read(name string, rank int) *tensor.Tensor {
	t, err := l.file.Tensor(name)
	if err != nil {
		return tensor.Failed(err)
	}
	if len(t.Shape()) != rank {
		return tensor.Failed(fmt.Errorf("%v must have %d axes", t.Descriptor().Named(name), rank))
	}
	return l.scope.Use(t).Cast(tensor.F32)
}

// keep takes a finished weight out of the scope, so that all requests can share it.
func (l *loader) keep(t *tensor.Tensor) *tensor.Tensor {
	l.err = cmp.Or(l.err, t.Err())
	return l.scope.Keep(t)
}
