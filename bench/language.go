package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/bench/peer"
	"github.com/kiln/kiln/examples/generate/llama"
	"github.com/kiln/kiln/formats/gguf"
	"github.com/kiln/kiln/quant"
	"github.com/kiln/kiln/tensor"
)

var errLanguageRow = errors.New("a language model takes i32 token ids of shape [tokens], and the attribute gguf")

// savedGGUF has the files that this run has written. Those of an earlier run may be stale.
var savedGGUF = map[string]bool{}

// saveGGUF converts a checkpoint into the one file that every contestant reads.
func saveGGUF(ctx context.Context, attrs modelAttrs) (path string, err error) {
	scheme, err := quant.Parse(attrs.GGUF)
	if err != nil {
		return "", err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	if path = filepath.Join(cache, "kiln-bench", attrs.Name+"-"+scheme.String()+".gguf"); savedGGUF[path] {
		return path, nil
	}
	if err = os.MkdirAll(filepath.Dir(path), 0o755); err == nil {
		err = llama.SaveGGUF(ctx, path, attrs.Dir, scheme)
	}
	savedGGUF[path] = err == nil
	return path, err
}

// neededBytes is the size of a file, and of an f16 cache for a row's tokens.
func neededBytes(path string, inputs []*peer.Input) (int64, error) {
	if len(inputs) != 1 || inputs[0] == nil || len(inputs[0].Shape) != 1 {
		return 0, errLanguageRow
	}
	info, err := os.Stat(path)
	if err != nil {
		return 0, err
	}
	file, err := gguf.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	cached := int64(0)
	for _, p := range file.Parameters() {
		if strings.HasSuffix(p.Name, ".attn_k.weight") || strings.HasSuffix(p.Name, ".attn_v.weight") {
			cached += int64(p.Shape()[0] * api.F16.Size())
		}
	}
	return info.Size() + cached*int64(inputs[0].Shape[0]), nil
}

// loadLlama feeds the row's own tokens, so that every contestant does the same work. The result is the last logits.
func loadLlama(ctx context.Context, attrs modelAttrs, input *api.View) (inference, error) {
	if input.DType != api.I32 || input.Rank() != 1 || attrs.File == "" {
		return nil, errLanguageRow
	}
	ids := api.Elements[int32](input)
	m, err := llama.Load(ctx, attrs.File)
	if err != nil {
		return nil, err
	}
	llama.CollectOften()
	session, err := m.NewSession(len(ids))
	prompt := len(ids) - min(int(attrs.Steps), len(ids)-1)
	return func() ([][]float32, error) {
		session.Reset()
		logits := session.Feed(ctx, ids[:prompt]...)
		for i := prompt; i < len(ids) && logits.Err() == nil; i++ {
			logits = session.Feed(ctx, ids[i])
		}
		values, err := tensor.Values[float32](logits)
		return [][]float32{values}, err
	}, err
}
