package llama

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/kiln/kiln/examples/generate/bpe"
	"github.com/kiln/kiln/examples/internal/weights"
	"github.com/kiln/kiln/formats"
	"github.com/kiln/kiln/formats/safetensors"
	"github.com/kiln/kiln/tensor"
)

const (
	configFile    = "config.json"
	tokenizerFile = "tokenizer.json"
	weightsFile   = "model.safetensors"
)

var errVariant = errors.New("biases and rope scaling are not supported")

// checkpoint is a model in either format.
type checkpoint struct {
	config     config
	vocabulary bpe.Vocabulary
	isGGUF     bool
	file       formats.File
}

// open takes a transformers directory or a GGUF file.
func open(path string) (*checkpoint, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return openDirectory(path)
	}
	return openGGUF(path)
}

func openDirectory(dir string) (*checkpoint, error) {
	type rope struct {
		Type  string  `json:"rope_type"`
		Theta float64 `json:"rope_theta"`
	}
	file := struct {
		config
		Type          string `json:"model_type"`
		Activation    string `json:"hidden_act"`
		AttentionBias bool   `json:"attention_bias"`
		MLPBias       bool   `json:"mlp_bias"`
		// transformers 4 has the first, and 5 the second.
		RopeScaling *rope `json:"rope_scaling"`
		Rope        rope  `json:"rope_parameters"`
	}{config: config{Eps: 1e-6, StartToken: 1, EndToken: 2}, Activation: "silu", Rope: rope{Type: "default"}}
	if err := weights.ReadJSON(filepath.Join(dir, configFile), &file); err != nil {
		return nil, err
	}
	if file.Type != "llama" || file.Activation != "silu" {
		return nil, fmt.Errorf("%s: need a llama model with silu, not %q with %q", dir, file.Type, file.Activation)
	}
	if file.AttentionBias || file.MLPBias || file.RopeScaling != nil || file.Rope.Type != "default" {
		return nil, fmt.Errorf("%s: %w", dir, errVariant)
	}
	c := &checkpoint{config: file.config}
	c.config.RopeTheta = cmp.Or(file.Rope.Theta, file.RopeTheta)
	err := c.config.complete()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	if err := weights.ReadJSON(filepath.Join(dir, tokenizerFile), &c.vocabulary); err != nil {
		return nil, err
	}
	c.file, err = safetensors.Map(filepath.Join(dir, weightsFile))
	return c, err
}

func (c *checkpoint) nameOf(p parameter) string {
	if c.isGGUF {
		return p.ggufName + ".weight"
	}
	return p.name + ".weight"
}

// read returns a parameter as the file holds it, in mapped memory that releasing it gives back.
func (c *checkpoint) read(p parameter) *tensor.Tensor {
	return weights.Read(c.file, c.nameOf(p), p.shape...)
}
