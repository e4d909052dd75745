package minilm

import (
	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/quant"
	"github.com/kiln/kiln/tensor"
)

// bert is transformers' BertModel without its pooler, for single sentences.
type bert struct {
	words *tensor.Tensor
	// positions includes the embedding of token type 0, which all tokens have.
	positions *tensor.Tensor
	norm      layerNorm
	layers    []layer
}

// forward maps ids to hidden states, [batch, length, size]. ids and mask, which
// may be nil, are [batch, length].
func (b *bert) forward(ids, mask *tensor.Tensor) *tensor.Tensor {
	if mask != nil {
		mask = mask.Unsqueeze(1).Unsqueeze(1) // the same for each head and query
	}
	hidden := ids.Scoped(b.embed)
	for i := range b.layers {
		input := hidden
		hidden = input.Scoped(func(x *tensor.Tensor) *tensor.Tensor { return b.layers[i].forward(x, mask) })
		input.Release()
	}
	return hidden
}

func (b *bert) embed(ids *tensor.Tensor) *tensor.Tensor {
	batch, length := ids.Dim(0), ids.Dim(1)
	words := b.words.IndexSelect(0, ids.View(-1)).View(batch, length, -1)
	return b.norm.forward(words.Add(b.positions.Narrow(0, 0, length)))
}

// layer is BertLayer.
type layer struct {
	heads int
	// qkv is the query, key and value projections, stacked to make one product.
	qkv, attentionOutput      linear
	intermediate, output      linear
	attentionNorm, outputNorm layerNorm
}

func (l *layer) forward(x, mask *tensor.Tensor) *tensor.Tensor {
	x = l.attentionNorm.forward(l.attentionOutput.plus(l.attend(x, mask), x))
	return l.outputNorm.forward(l.output.plus(l.intermediate.gelu(x), x))
}

// attend is BertSelfAttention. Heads are split and merged by views.
func (l *layer) attend(x, mask *tensor.Tensor) *tensor.Tensor {
	batch, length := x.Dim(0), x.Dim(1)
	qkv := l.qkv.forward(x).View(batch, length, 3*l.heads, -1).Transpose(1, 2).Chunk(3, 1)
	attended := tensor.Attention(qkv[0], qkv[1], qkv[2], tensor.AttentionOptions{Mask: mask})
	return attended.Transpose(1, 2).View(batch, length, -1)
}

// activations has several scales to a token, since a few of BERT's channels dwarf the rest.
var activations = quant.Scheme{Encoding: api.Q8S, Granularity: api.PerBlock, Block: [2]int{1, 128}}

// linear is torch.nn.Linear with a prepared weight.
type linear struct {
	weight, bias *tensor.Tensor
	// quantized says that the weight has 8 bits. With inputs of 8 bits, the product runs in integers.
	quantized bool
}

func (l linear) with(x *tensor.Tensor, options tensor.LinearOptions) *tensor.Tensor {
	if l.quantized {
		x = x.Quantize(activations)
		defer x.Release()
	}
	return x.LinearWith(l.weight, l.bias, options)
}

func (l linear) forward(x *tensor.Tensor) *tensor.Tensor { return l.with(x, tensor.LinearOptions{}) }

// plus is forward(x) + residual in one pass.
func (l linear) plus(x, residual *tensor.Tensor) *tensor.Tensor {
	return l.with(x, tensor.LinearOptions{Residual: residual})
}

// gelu is gelu(forward(x)) in one pass.
func (l linear) gelu(x *tensor.Tensor) *tensor.Tensor {
	return l.with(x, tensor.LinearOptions{Activation: tensor.Gelu})
}

// layerNorm is torch.nn.LayerNorm.
type layerNorm struct {
	weight, bias *tensor.Tensor
	eps          float64
}

func (n layerNorm) forward(x *tensor.Tensor) *tensor.Tensor {
	return x.LayerNorm(n.weight, n.bias, n.eps)
}
