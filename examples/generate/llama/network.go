package llama

import (
	"github.com/kiln/kiln/quant"
	"github.com/kiln/kiln/tensor"
)

// network is transformers' LlamaForCausalLM, for one sequence.
type network struct {
	embedTokens *tensor.Tensor
	layers      []decoderLayer
	norm        rmsNorm
	lmHead      linear
}

// positions is where some new tokens stand in their sequence.
type positions struct {
	start int
	// cos and sin are [tokens, head size / 2].
	cos, sin *tensor.Tensor
}

// forward adds ids, [tokens], to the cache. It returns the logits that follow
// each of the last few, [wanted, vocabulary].
func (n *network) forward(ids *tensor.Tensor, at positions, cache []layerCache, wanted int) *tensor.Tensor {
	hidden := n.embedTokens.IndexSelect(0, ids).Dequantize().Cast(tensor.F32)
	for i := range n.layers {
		input, outputs := hidden, ids.Len()
		if i == len(n.layers)-1 {
			outputs = wanted
		}
		hidden = input.Scoped(func(x *tensor.Tensor) *tensor.Tensor { return n.layers[i].forward(x, at, cache[i], outputs) })
		input.Release()
	}
	return n.lmHead.forward(n.norm.forward(hidden))
}

// decoderLayer is LlamaDecoderLayer.
type decoderLayer struct {
	inputNorm, postAttentionNorm rmsNorm
	attention                    attention
	mlp                          mlp
}

// forward maps x, [tokens, size], to the hidden states of its last few tokens.
func (l *decoderLayer) forward(x *tensor.Tensor, at positions, cache layerCache, outputs int) *tensor.Tensor {
	x = l.attention.forward(l.inputNorm.forward(x), last(x, 0, outputs), at, cache)
	return l.mlp.forward(l.postAttentionNorm.forward(x), x)
}

// attention is LlamaAttention.
type attention struct {
	heads, keyHeads, headSize int
	// qkv is the query, key and value projections, stacked to make one product.
	qkv, output linear
	// rope is apply_rotary_pos_emb. GGUF orders a head so that its pairs are neighbours.
	rope func(x, cos, sin *tensor.Tensor) *tensor.Tensor
}

// forward caches all tokens of x, attends for as many of the last as residual has, and adds that.
func (a *attention) forward(x, residual *tensor.Tensor, at positions, cache layerCache) *tensor.Tensor {
	tokens, queries, rotated := x.Dim(0), residual.Dim(0), a.heads+a.keyHeads
	qkv := a.qkv.forward(x).View(1, tokens, rotated+a.keyHeads, a.headSize).Transpose(1, 2)
	qk := a.rope(qkv.Narrow(1, 0, rotated), at.cos, at.sin).Cast(cache.keys.DType())
	k := update(cache.keys, at.start, qk.Narrow(1, a.heads, a.keyHeads))
	v := update(cache.values, at.start, qkv.Narrow(1, rotated, a.keyHeads).Cast(cache.values.DType()))
	q := last(qk.Narrow(1, 0, a.heads), 2, queries)
	attended := tensor.Attention(q, k, v, tensor.AttentionOptions{Causal: tensor.CausalBottomRight})
	return a.output.plus(attended.Cast(tensor.F32).Transpose(1, 2).Reshape(queries, a.heads*a.headSize), residual)
}

// layerCache is a layer of StaticCache. Both are [1, key heads, capacity, head size].
type layerCache struct{ keys, values *tensor.Tensor }

// update writes states into a cache in place, and returns the part that is filled.
func update(cache *tensor.Tensor, start int, states *tensor.Tensor) *tensor.Tensor {
	if err := cache.Narrow(2, start, states.Dim(2)).CopyFrom(states); err != nil {
		return tensor.Failed(err)
	}
	return cache.Narrow(2, 0, start+states.Dim(2))
}

// last is x[-n:] along an axis.
func last(x *tensor.Tensor, dim, n int) *tensor.Tensor {
	if x.Dim(dim) == n {
		return x
	}
	return x.Narrow(dim, x.Dim(dim)-n, n)
}

// mlp is LlamaMLP.
type mlp struct{ gate, up, down linear }

func (m *mlp) forward(x, residual *tensor.Tensor) *tensor.Tensor {
	x = m.gate.input(x) // once for two products
	return m.down.plus(m.gate.silu(x).Mul(m.up.forward(x)), residual)
}

// linear is torch.nn.Linear with a prepared weight and no bias.
type linear struct {
	weight    *tensor.Tensor
	quantized bool
}

// input rounds x to 8 bits if the weight is quantized, so that their product runs in integers.
func (l linear) input(x *tensor.Tensor) *tensor.Tensor {
	if !l.quantized || x.IsQuantized() {
		return x
	}
	return x.Quantize(quant.Q8Block)
}

func (l linear) forward(x *tensor.Tensor) *tensor.Tensor { return l.with(x, tensor.LinearOptions{}) }

// plus is forward(x) + residual in one pass.
func (l linear) plus(x, residual *tensor.Tensor) *tensor.Tensor {
	return l.with(x, tensor.LinearOptions{Residual: residual})
}

// silu is silu(forward(x)) in one pass.
func (l linear) silu(x *tensor.Tensor) *tensor.Tensor {
	return l.with(x, tensor.LinearOptions{Activation: tensor.Silu})
}

func (l linear) with(x *tensor.Tensor, o tensor.LinearOptions) *tensor.Tensor {
	return l.input(x).LinearWith(l.weight, nil, o)
}

// rmsNorm is LlamaRMSNorm.
type rmsNorm struct {
	weight *tensor.Tensor
	eps    float64
}

func (n rmsNorm) forward(x *tensor.Tensor) *tensor.Tensor { return x.RMSNorm(n.weight, n.eps) }

// rotaryEmbedding is LlamaRotaryEmbedding for positions 0 to length-1.
func rotaryEmbedding(scope *tensor.Scope, c *config, length int) (cos, sin *tensor.Tensor) {
	exponents := scope.Arange(tensor.F32, 0, c.HeadSize, 2).DivScalar(c.HeadSize)
	frequencies := scope.Full(tensor.F32, c.RopeTheta).Pow(exponents).Reciprocal()
	angles := scope.Arange(tensor.F32, 0, length, 1).Unsqueeze(1).Mul(frequencies)
	return angles.Cos(), angles.Sin()
}
