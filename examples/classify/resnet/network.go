package resnet

import "github.com/kiln/kiln/tensor"

// network is ResNet v1.5, which strides in a block's 3x3 convolution.
type network struct {
	stem         conv
	blocks       []bottleneck
	weight, bias *tensor.Tensor
}

var stemPool = tensor.PoolOptions{Kernel: []int{3}, Stride: []int{2}, Padding: []int{1}}

// forward releases each activation once it is used, so that the next takes its memory while that is in cache.
func (n *network) forward(pixels *tensor.Tensor) *tensor.Tensor {
	channelsLast := pixels.Permute(0, 2, 3, 1).Contiguous().Permute(0, 3, 1, 2)
	features := n.stem.forward(channelsLast, nil)
	x := features.MaxPool(stemPool)
	features.Release()
	for i := range n.blocks {
		next := n.blocks[i].forward(x)
		x.Release()
		x = next
	}
	return x.Mean(2, 3).Linear(n.weight, n.bias)
}

type bottleneck struct {
	reduce, mix, expand conv
	// shortcut is nil if the block keeps its input's shape.
	shortcut *conv
}

func (b *bottleneck) forward(x *tensor.Tensor) *tensor.Tensor {
	reduced := b.reduce.forward(x, nil)
	mixed := b.mix.forward(reduced, nil)
	reduced.Release()
	defer mixed.Release()
	if b.shortcut != nil {
		x = b.shortcut.forward(x, nil)
		defer x.Release()
	}
	return b.expand.forward(mixed, x)
}

// conv is a convolution, its batch norm, a residual and an activation, in one call.
type conv struct {
	weight, bias *tensor.Tensor
	options      tensor.ConvOptions
}

func (c *conv) forward(x, residual *tensor.Tensor) *tensor.Tensor {
	options := c.options
	options.Residual = residual
	return x.Conv(c.weight, c.bias, options)
}
