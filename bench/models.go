package main

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/bench/peer"
	"github.com/kiln/kiln/conformance"
	"github.com/kiln/kiln/examples/classify/resnet"
	"github.com/kiln/kiln/examples/embed/minilm"
	"github.com/kiln/kiln/examples/generate/llama"
	"github.com/kiln/kiln/tensor"
)

// A model needs an entry here, rows in models.jsonl, and an entry in MODELS of each Python peer that has it.
var models = map[string]model{
	"minilm":      {minilm.Fetch, miniLMLoader(minilm.Load).load},
	"int8-minilm": {minilm.Fetch, miniLMLoader(minilm.LoadInt8).load},
	"resnet50":    {resnet.Fetch, loadResNet},
	"smollm2":     {llama.Fetch, loadLlama},
}

type model struct {
	// fetch returns the directory of the model's files.
	fetch func(context.Context) (string, error)
	load  func(ctx context.Context, attrs modelAttrs, input *api.View) (inference, error)
}

// inference runs a model once, and returns a row of results for each sample.
type inference func() ([][]float32, error)

// modelAttrs is the attributes of a model's row. Every contestant gets them.
type modelAttrs struct {
	Name string `json:"name"`
	// Dir is filled in by fetchModel.
	Dir string `json:"dir"`
	// GGUF, if set, is the scheme in which fetchModel saves a language model to File.
	GGUF string `json:"gguf,omitempty"`
	File string `json:"file,omitempty"`
	// Steps is how many of the last tokens a language model takes one by one. The others are its prompt.
	Steps uint16 `json:"steps"`
}

//go:embed models.jsonl
var modelLines []byte

func modelRows() (rows []*conformance.Case, err error) {
	for line := range bytes.Lines(modelLines) {
		row, err := conformance.ParseRow(bytes.TrimSpace(line))
		if err != nil {
			return nil, fmt.Errorf("models.jsonl: %w", err)
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// fetchModel adds the place of its files to a model row's attributes.
func fetchModel(ctx context.Context, request *peer.Request) (needed int64, err error) {
	m, attrs, err := findModel(request.Attrs)
	if err == nil {
		attrs.Dir, err = m.fetch(ctx)
	}
	if err == nil && attrs.GGUF != "" {
		if attrs.File, err = saveGGUF(ctx, attrs); err == nil {
			needed, err = neededBytes(attrs.File, request.Inputs)
		}
	}
	if err == nil {
		request.Attrs, err = json.Marshal(attrs)
	}
	return needed, err
}

func findModel(text json.RawMessage) (m model, attrs modelAttrs, err error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&attrs); err != nil {
		return m, attrs, fmt.Errorf("a model's attributes: %w", err)
	}
	m, ok := models[attrs.Name]
	if !ok {
		err = fmt.Errorf("there is no model named %q", attrs.Name)
	}
	return m, attrs, err
}

func loadModel(ctx context.Context, text json.RawMessage, row *conformance.Case) (*peer.Job, error) {
	m, attrs, err := findModel(text)
	if err != nil {
		return nil, err
	}
	if len(row.Inputs) != 1 || !row.Inputs[0].Present() || row.Inputs[0].Len() == 0 || !row.Inputs[0].IsContiguous() {
		return nil, errors.New("a model takes one row-major input that is not empty")
	}
	input := row.Inputs[0].View()
	start := time.Now()
	infer, err := m.load(ctx, attrs, &input)
	if err != nil {
		return nil, err
	}
	loadTime := time.Since(start)
	samples, err := infer()
	if err != nil {
		return nil, err
	}
	return &peer.Job{
		Results:  []peer.Tensor{{DType: api.F32, Shape: []int{len(samples), len(samples[0])}}},
		Data:     [][]byte{api.Bytes(slices.Concat(samples...))},
		LoadTime: loadTime,
		Repeat: func(calls int) (time.Duration, error) {
			start := time.Now()
			for range calls {
				if _, err := infer(); err != nil {
					return 0, err
				}
			}
			return time.Since(start), nil
		},
		Close: func() {},
	}, nil
}

type miniLMLoader func(dir string, options ...tensor.Option) (*minilm.Model, error)

func (open miniLMLoader) load(ctx context.Context, attrs modelAttrs, input *api.View) (inference, error) {
	if input.DType != api.I64 || input.Rank() != 2 {
		return nil, errors.New("minilm takes i64 token ids of shape [batch, tokens]")
	}
	var ids []int32
	for _, id := range api.Elements[int64](input) {
		ids = append(ids, int32(id))
	}
	batch := slices.Collect(slices.Chunk(ids, input.Shape[1]))
	m, err := open(attrs.Dir)
	return func() ([][]float32, error) { return m.EmbedBatch(ctx, batch) }, err
}

func loadResNet(ctx context.Context, attrs modelAttrs, input *api.View) (inference, error) {
	if input.DType != api.F32 || input.Rank() != 4 {
		return nil, errors.New("resnet50 takes f32 pixels of shape [batch, 3, height, width]")
	}
	pixels := tensor.FromSlice(api.Elements[float32](input), input.Shape...)
	m, err := resnet.Load(attrs.Dir)
	return func() ([][]float32, error) { return m.Logits(ctx, pixels) }, err
}
