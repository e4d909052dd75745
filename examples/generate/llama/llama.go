// Package llama runs SmolLM2, and other Llama models with GPT-2's kind of
// tokenizer, from a transformers directory or a GGUF file.
//
// Plain weights compute in f32, as transformers does. Quantized ones compute with
// 8-bit activations and an f16 cache, as llama.cpp does.
package llama

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"

	"github.com/kiln/kiln/examples/generate/bpe"
	"github.com/kiln/kiln/examples/internal/hub"
	"github.com/kiln/kiln/examples/internal/weights"
	"github.com/kiln/kiln/tensor"
)

// Repository is the model's name on the Hugging Face Hub.
const Repository = "HuggingFaceTB/SmolLM2-135M-Instruct"

// Fetch returns the model's directory in Hugging Face's cache, after
// downloading what is missing.
func Fetch(ctx context.Context) (dir string, err error) {
	return hub.Fetch(ctx, Repository, configFile, tokenizerFile, weightsFile)
}

// Model is a tokenizer and a decoder. Many goroutines may use it at once.
type Model struct {
	*bpe.Tokenizer
	config     config
	network    *network
	cacheDType tensor.DType
	options    []tensor.Option
}

// Load reads a model from a directory or a GGUF file. The options, such as a
// backend or a thread limit, hold for all of its work.
func Load(ctx context.Context, path string, options ...tensor.Option) (*Model, error) {
	scope := tensor.NewScope(ctx, options...)
	defer scope.Close()
	if err := scope.Err(); err != nil {
		return nil, err
	}
	c, err := open(path)
	if err != nil {
		return nil, err
	}
	defer c.file.Close()
	m, l := &Model{config: c.config, cacheDType: tensor.F32, options: options}, loader{checkpoint: c, Loader: weights.Loader{Scope: scope}}
	if m.Tokenizer, err = bpe.New(&c.vocabulary); err == nil {
		// Reading the vocabulary leaves megabytes, which the weights can reuse.
		c.vocabulary = bpe.Vocabulary{}
		runtime.GC()
		m.network, err = l.network()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if m.network.layers[0].mlp.down.quantized {
		m.cacheDType = tensor.F16
	}
	return m, nil
}

// IsEnd reports whether a token ends the text.
func (m *Model) IsEnd(id int32) bool { return int(id) == m.config.EndToken }

// Chat returns the prompt that makes SmolLM2 answer a message.
func Chat(message string) string {
	return "<|im_start|>system\nYou are a helpful AI assistant named SmolLM, trained by Hugging Face<|im_end|>\n" +
		"<|im_start|>user\n" + message + "<|im_end|>\n<|im_start|>assistant\n"
}

// CollectOften sets the process's garbage collector to suit a loaded model, unless GOGC
// is set. By default Go lets garbage grow as large as the live heap, which here
// is the weights. They hold no pointers, so collecting more often costs little.
func CollectOften() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(2)
		debug.FreeOSMemory()
	}
}
