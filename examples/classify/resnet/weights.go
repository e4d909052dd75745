package resnet

import (
	"fmt"

	"github.com/kiln/kiln/examples/internal/weights"
	"github.com/kiln/kiln/tensor"
)

// batchNormEps is PyTorch's default, which transformers' ResNet always uses.
const batchNormEps = 1e-5

func loadNetwork(path string, depths []int, options []tensor.Option) (*network, error) {
	return weights.Load(path, options, func(l *weights.Loader) *network { return (&loader{l}).network(depths) })
}

func (l *loader) network(depths []int) *network {
	n := &network{
		stem:   l.conv("resnet.embedder.embedder", 2, tensor.Relu),
		weight: l.Keep(l.F32("classifier.1.weight", weights.Any, weights.Any).PrepareLinear()),
		bias:   l.Keep(l.F32("classifier.1.bias", weights.Any)),
	}
	for stage, depth := range depths {
		for i := 0; i < depth && l.Err == nil; i++ {
			n.blocks = append(n.blocks, l.bottleneck(stage, i))
		}
	}
	return n
}

// loader builds modules from a file.
type loader struct{ *weights.Loader }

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
	norm := func(part string) *tensor.Tensor { return l.F32(name+".normalization."+part, weights.Any) }
	scale := norm("weight").Div(norm("running_var").AddScalar(batchNormEps).Sqrt())
	weight := l.F32(name+".convolution.weight", weights.Any, weights.Any, weights.Any, weights.Any)
	folded := weight.Mul(scale.View(-1, 1, 1, 1))
	defer folded.Release()
	defer weight.Release()
	c := conv{weight: l.Keep(folded.PrepareConv()), bias: l.Keep(norm("bias").Sub(norm("running_mean").Mul(scale)))}
	if l.Err == nil {
		c.options = tensor.ConvOptions{Stride: []int{stride}, Padding: []int{weight.Shape()[2] / 2}, Activation: activation}
	}
	return c
}
