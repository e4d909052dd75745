package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/examples/generate/llama"
	"github.com/kiln/kiln/quant"
	"github.com/kiln/kiln/tensor"
)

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

// loadLlama feeds the row's own tokens, so that every contestant does the same work. The result is the last logits.
func loadLlama(ctx context.Context, attrs modelAttrs, input *api.View) (inference, error) {
	if input.DType != api.I32 || input.Rank() != 1 || attrs.File == "" {
		return nil, errors.New("a language model takes i32 token ids of shape [tokens], and the attribute gguf")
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
