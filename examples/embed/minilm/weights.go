package minilm

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/kiln/kiln/formats/safetensors"
	"github.com/kiln/kiln/quant"
	"github.com/kiln/kiln/tensor"
)

func loadBERT(path string, c *config, quantized bool, options []tensor.Option) (*bert, error) {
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

	l := &loader{config: c, file: file, scope: scope, quantized: quantized}
	positions := l.read("embeddings.position_embeddings.weight", c.Positions, c.Hidden)
	tokenTypes := l.read("embeddings.token_type_embeddings.weight", c.TokenTypes, c.Hidden)
	b := &bert{
		words:     l.keep(l.read("embeddings.word_embeddings.weight", c.Vocabulary, c.Hidden)),
		positions: l.keep(positions.Add(tokenTypes.Select(0, 0))),
		norm:      l.layerNorm("embeddings.LayerNorm"),
	}
	for i := 0; i < c.Layers && l.err == nil; i++ {
		b.layers = append(b.layers, l.layer(fmt.Sprintf("encoder.layer.%d.", i)))
	}
	if l.err != nil {
		return nil, fmt.Errorf("%s: %w", path, l.err)
	}
	return b, nil
}

// loader builds modules from a file, and remembers the first error.
type loader struct {
	*config
	file      *safetensors.File
	scope     *tensor.Scope
	quantized bool
	err       error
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
	var weights, biases []*tensor.Tensor
	for _, name := range names {
		weights = append(weights, l.read(name+".weight", out, in))
		biases = append(biases, l.read(name+".bias", out))
	}
	stacked := tensor.Cat(0, weights...)
	defer stacked.Release()
	if l.quantized {
		stacked = stacked.Quantize(quant.Q8Channel)
		defer stacked.Release()
	}
	return linear{l.keep(stacked.PrepareLinear()), l.keep(tensor.Cat(0, biases...)), l.quantized}
}

func (l *loader) layerNorm(name string) layerNorm {
	return layerNorm{l.keep(l.read(name+".weight", l.Hidden)), l.keep(l.read(name+".bias", l.Hidden)), l.Eps}
}

// read returns a parameter as f32, whatever the file holds.
func (l *loader) read(name string, shape ...int) *tensor.Tensor {
	t, err := l.file.Tensor(name)
	if err != nil {
		return tensor.Failed(err)
	}
	if !slices.Equal(t.Shape(), shape) {
		return tensor.Failed(fmt.Errorf("%v does not have the shape %d that %s implies", t.Descriptor().Named(name), shape, configFile))
	}
	return l.scope.Use(t).Cast(tensor.F32)
}

// keep takes a finished weight out of the scope, so that all requests can share it.
func (l *loader) keep(t *tensor.Tensor) *tensor.Tensor {
	l.err = cmp.Or(l.err, t.Err())
	return l.scope.Keep(t)
}
