package llama

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/examples/generate/bpe"
	"github.com/kiln/kiln/formats/gguf"
	"github.com/kiln/kiln/quant"
	"github.com/kiln/kiln/tensor"
)

const (
	architectureKey = "general.architecture"
	epsKey          = "llama.attention.layer_norm_rms_epsilon"
	ropeThetaKey    = "llama.rope.freq_base"
	ropeSizeKey     = "llama.rope.dimension_count"
	tokenizerKey    = "tokenizer.ggml.model"
	splitterKey     = "tokenizer.ggml.pre"
	tokensKey       = "tokenizer.ggml.tokens"
	tokenTypesKey   = "tokenizer.ggml.token_type"
	mergesKey       = "tokenizer.ggml.merges"
)

// llama.cpp's types of tokens.
const normalToken, controlToken, userToken = 1, 3, 4

// splitters has llama.cpp's name for each value of [bpe.Vocabulary.SplitDigits].
var splitters = map[bool]string{false: "gpt-2", true: "smollm"}

// integers returns the fields by their keys in GGUF.
func (c *config) integers() map[string]*int {
	return map[string]*int{
		"llama.context_length": &c.Positions, "llama.block_count": &c.Layers,
		"llama.embedding_length": &c.Hidden, "llama.feed_forward_length": &c.Intermediate,
		"llama.attention.head_count": &c.Heads, "llama.attention.head_count_kv": &c.KeyHeads,
		"llama.attention.key_length":  &c.HeadSize,
		"tokenizer.ggml.bos_token_id": &c.StartToken, "tokenizer.ggml.eos_token_id": &c.EndToken,
	}
}

func openGGUF(path string) (*checkpoint, error) {
	file, err := gguf.Map(path)
	if err != nil {
		return nil, err
	}
	c := &checkpoint{isGGUF: true, file: file.Set} // without the metadata, so that it can be collected
	if err := c.describe(file); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), file.Close())
	}
	return c, nil
}

func (c *checkpoint) describe(file *gguf.File) (err error) {
	m := file.Metadata()
	if name, _ := m[architectureKey].(string); name != "llama" {
		return fmt.Errorf("need a llama model, not %q", name)
	}
	if c.vocabulary, err = readVocabulary(m); err != nil {
		return err
	}
	c.config.Vocabulary, c.config.Tied = len(c.vocabulary.Tokens), !file.Has("output.weight")
	for key, field := range c.config.integers() {
		if m[key] != nil && err == nil {
			*field, err = m.Int(key)
		}
	}
	if m[ropeThetaKey] != nil && err == nil {
		c.config.RopeTheta, err = m.Float(ropeThetaKey)
	}
	if err == nil {
		c.config.Eps, err = m.Float(epsKey)
	}
	if err = cmp.Or(err, c.config.complete()); err != nil {
		return err
	}
	if size, err := m.Int(ropeSizeKey); err == nil && size != c.config.HeadSize {
		return fmt.Errorf("rope on %d of a head's %d values is not supported", size, c.config.HeadSize)
	}
	scaling, _ := m["llama.rope.scaling.type"].(string)
	hasBias := slices.ContainsFunc(file.Parameters(), func(p api.Parameter) bool { return strings.HasSuffix(p.Name, ".bias") })
	if hasBias || cmp.Or(scaling, "none") != "none" || file.Has("rope_freqs.weight") {
		return errVariant
	}
	return nil
}

func readVocabulary(m gguf.Metadata) (v bpe.Vocabulary, err error) {
	kind, _ := m[tokenizerKey].(string)
	splitter, _ := m[splitterKey].(string)
	if v.SplitDigits = splitter == splitters[true]; kind != "gpt2" || splitter != splitters[v.SplitDigits] {
		return v, fmt.Errorf("need GPT-2's or SmolLM's tokenizer, not %q with %q", kind, splitter)
	}
	types, typesErr := gguf.Get[[]int32](m, tokenTypesKey)
	for id, kind := range types {
		if kind == controlToken || kind == userToken {
			v.Added = append(v.Added, int32(id))
		}
	}
	var tokensErr error
	v.Tokens, tokensErr = gguf.Get[[]string](m, tokensKey)
	v.Merges, err = gguf.Get[[]string](m, mergesKey)
	return v, cmp.Or(typesErr, tokensErr, err)
}

// SaveGGUF writes the model at source to path, in the form that llama.cpp reads.
// The scheme is Q8_0 or Q4_0. The output's weight, whose errors no later layer
// evens out, is always Q8_0. The same model and scheme give the same bytes.
func SaveGGUF(ctx context.Context, path, source string, scheme quant.Scheme) error {
	if scheme != quant.GGUFQ80 && scheme != quant.GGUFQ40 {
		return fmt.Errorf("the scheme is %v but must be q8_0 or q4_0", scheme)
	}
	c, err := open(source)
	if err != nil {
		return err
	}
	defer c.file.Close()
	if len(c.vocabulary.Tokens) != c.config.Vocabulary {
		return fmt.Errorf("%s: GGUF needs a token for each of the %d embeddings, but there are %d", source, c.config.Vocabulary, len(c.vocabulary.Tokens))
	}
	x := &export{checkpoint: c, sources: map[string]exported{}}
	embedding, norm, head := c.config.outerParameters()
	if x.add(norm, scheme); c.config.Tied {
		x.add(embedding, quant.GGUFQ80)
	} else {
		x.add(embedding, scheme)
		x.add(head, quant.GGUFQ80)
	}
	for i := 0; i < c.config.Layers && x.err == nil; i++ {
		for _, p := range c.config.layerParameters(i) {
			x.add(p, scheme)
		}
	}
	if x.err != nil {
		return fmt.Errorf("%s: %w", source, x.err)
	}
	return gguf.SaveFrom(ctx, path, x, c.metadata())
}

func (c *checkpoint) metadata() gguf.Metadata {
	types := slices.Repeat([]int32{normalToken}, len(c.vocabulary.Tokens))
	for _, id := range c.vocabulary.Added {
		types[id] = controlToken
	}
	m := gguf.Metadata{
		architectureKey: "llama", epsKey: float32(c.config.Eps), ropeThetaKey: float32(c.config.RopeTheta),
		ropeSizeKey: uint32(c.config.HeadSize), "llama.attention.value_length": uint32(c.config.HeadSize),
		tokenizerKey: "gpt2", splitterKey: splitters[c.vocabulary.SplitDigits], "tokenizer.ggml.add_bos_token": false,
		tokensKey: c.vocabulary.Tokens, tokenTypesKey: types, mergesKey: c.vocabulary.Merges,
	}
	for key, field := range c.config.integers() {
		m[key] = uint32(*field)
	}
	return m
}

// export converts a checkpoint's tensors one at a time, as the writer asks for them.
type export struct {
	*checkpoint
	parameters []api.Parameter
	sources    map[string]exported
	err        error
}

type exported struct {
	parameter
	scheme quant.Scheme
}

// add takes a matrix in the given scheme, and a vector in f32.
func (x *export) add(p parameter, scheme quant.Scheme) {
	d, err := api.Describe(tensor.F32, p.shape...)
	if len(p.shape) == 2 {
		d, err = api.DescribeQuantized(scheme, p.shape...)
	}
	if x.err == nil && (err != nil || !x.file.Has(x.nameOf(p))) {
		x.err = fmt.Errorf("%s: %w", x.nameOf(p), cmp.Or(err, errors.New("no such tensor")))
	}
	name := p.ggufName + ".weight"
	x.parameters, x.sources[name] = append(x.parameters, d.Named(name)), exported{p, d.Scheme()}
}

func (x *export) Parameters() []api.Parameter { return x.parameters }

func (x *export) Tensor(name string) (*tensor.Tensor, error) {
	p := x.sources[name]
	stored := x.read(p.parameter)
	defer stored.Release()
	t := stored.Scoped(func(t *tensor.Tensor) *tensor.Tensor {
		if p.rotated && !x.isGGUF {
			// The two halves of each head are shuffled together.
			t = t.View(-1, 2, x.config.HeadSize/2, x.config.Hidden).Transpose(1, 2).Reshape(p.shape...)
		}
		if t = t.Cast(tensor.F32); t.Rank() == 2 {
			return t.Quantize(p.scheme)
		}
		return t.Clone()
	})
	return t, t.Err()
}
