package minilm

import (
	"fmt"
	"runtime"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/examples/internal/weights"
	"github.com/kiln/kiln/quant"
	"github.com/kiln/kiln/tensor"
)

func loadBERT(path string, c *config, quantized bool, options []tensor.Option) (*bert, error) {
	return weights.Load(path, options, func(l *weights.Loader) *bert { return (&loader{l, c, quantized}).bert() })
}

func (l *loader) bert() *bert {
	c := l.config
	// A prepared table stays in a plugin, and is not sent with each call.
	words := l.Keep(l.F32("embeddings.word_embeddings.weight", c.Vocabulary, c.Hidden).Prepare(api.IndexSelect))
	runtime.GC() // The other weights can then take the memory of its source, which is half of the file.
	positions := l.F32("embeddings.position_embeddings.weight", c.Positions, c.Hidden)
	tokenTypes := l.F32("embeddings.token_type_embeddings.weight", c.TokenTypes, c.Hidden)
	b := &bert{
		words:     words,
		positions: l.Keep(positions.Add(tokenTypes.Select(0, 0))),
		norm:      l.layerNorm("embeddings.LayerNorm"),
	}
	for i := 0; i < c.Layers && l.Err == nil; i++ {
		b.layers = append(b.layers, l.layer(fmt.Sprintf("encoder.layer.%d.", i)))
	}
	return b
}

// loader builds modules from a file.
type loader struct {
	*weights.Loader
	*config
	quantized bool
}

func (l *loader) layer(prefix string) layer {
	self := prefix + "attention.self."
	return layer{
		heads:           l.Heads,
		qkv:             l.linear(l.Hidden, l.Hidden, self+"query", self+"key", self+"value"),
		attentionOutput: l.linear(l.Hidden, l.Hidden, prefix+"attention.output.dense"),
		attentionNorm:   l.layerNorm(prefix + "attention.output.LayerNorm"),
		intermediate:    l.linear(l.Hidden, l.Intermediate, prefix+"intermediate.dense"),
		output:          l.linear(l.Intermediate, l.Hidden, prefix+"output.dense"),
		outputNorm:      l.layerNorm(prefix + "output.LayerNorm"),
	}
}

// linear makes one module whose outputs are those of the named ones, side by side.
func (l *loader) linear(in, out int, names ...string) linear {
	var matrices, biases []*tensor.Tensor
	for _, name := range names {
		matrices = append(matrices, l.F32(name+".weight", out, in))
		biases = append(biases, l.F32(name+".bias", out))
	}
	stacked := tensor.Cat(0, matrices...)
	defer stacked.Release()
	if l.quantized {
		stacked = stacked.Quantize(quant.Q8Channel)
		defer stacked.Release()
	}
	return linear{l.Keep(stacked.PrepareLinear()), l.Keep(tensor.Cat(0, biases...)), l.quantized}
}

func (l *loader) layerNorm(name string) layerNorm {
	return layerNorm{l.Keep(l.F32(name+".weight", l.Hidden)), l.Keep(l.F32(name+".bias", l.Hidden)), l.Eps}
}
