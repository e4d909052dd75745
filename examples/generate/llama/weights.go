package llama

import (
	"bytes"
	"slices"

	"github.com/kiln/kiln/examples/internal/weights"
	"github.com/kiln/kiln/tensor"
)

// loader builds modules from a checkpoint.
type loader struct {
	*checkpoint
	weights.Loader
	joined bytes.Buffer
}

func (l *loader) network() (*network, error) {
	embedding, norm, head := l.config.outerParameters()
	n := &network{lmHead: l.linear(embedding), norm: l.rmsNorm(norm)}
	if n.embedTokens = n.lmHead.weight; !l.config.Tied {
		n.lmHead = l.linear(head)
	}
	for i := 0; i < l.config.Layers && l.Err == nil; i++ {
		n.layers = append(n.layers, l.layer(l.config.layerParameters(i)))
	}
	return n, l.Err
}

func (l *loader) layer(p [perLayer]parameter) decoderLayer {
	rope := (*tensor.Tensor).Rope
	if l.isGGUF {
		rope = (*tensor.Tensor).RopeInterleaved
	}
	return decoderLayer{
		inputNorm: l.rmsNorm(p[inputNorm]),
		attention: attention{
			heads: l.config.Heads, keyHeads: l.config.KeyHeads, headSize: l.config.HeadSize,
			qkv: l.linear(p[query], p[key], p[value]), output: l.linear(p[output]), rope: rope,
		},
		postAttentionNorm: l.rmsNorm(p[postAttentionNorm]),
		mlp:               mlp{gate: l.linear(p[gate]), up: l.linear(p[up]), down: l.linear(p[down])},
	}
}

// linear makes one module whose outputs are those of the given ones, side by side.
func (l *loader) linear(parameters ...parameter) linear {
	var parts []*tensor.Tensor
	for _, p := range parameters {
		part := l.read(p)
		defer part.Release()
		parts = append(parts, part)
	}
	stacked := l.stack(parts)
	defer stacked.Release()
	return linear{l.Keep(l.Scope.Use(stacked).PrepareLinear()), stacked.IsQuantized()}
}

// stack is Cat along axis 0, which keeps the encoding that the parts share. The next call may overwrite its result.
func (l *loader) stack(parts []*tensor.Tensor) *tensor.Tensor {
	scheme := parts[0].Scheme()
	if len(parts) == 1 {
		return parts[0]
	}
	if !parts[0].IsQuantized() || slices.ContainsFunc(parts, func(t *tensor.Tensor) bool { return t.Scheme() != scheme }) {
		return tensor.Cat(0, parts...)
	}
	// GGUF's blocks hold their own scales, so rows are joined by joining their bytes.
	l.joined.Reset()
	rows := 0
	for _, part := range parts {
		if _, err := part.WriteTo(&l.joined); err != nil {
			return tensor.Failed(err)
		}
		rows += part.Dim(0)
	}
	return tensor.WrapQuantized(scheme, l.joined.Bytes(), rows, parts[0].Dim(1))
}

func (l *loader) rmsNorm(p parameter) rmsNorm {
	stored := l.read(p)
	defer stored.Release()
	return rmsNorm{l.Keep(l.Scope.Use(stored).Cast(tensor.F32).Clone()), l.config.Eps}
}
