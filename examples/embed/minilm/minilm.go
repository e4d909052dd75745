// Package minilm runs all-MiniLM-L6-v2, and other BERT sentence encoders with
// mean pooling, as sentence-transformers does. Its embeddings have length 1.
package minilm

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/kiln/kiln/examples/embed/wordpiece"
	"github.com/kiln/kiln/examples/internal/hub"
	"github.com/kiln/kiln/examples/internal/weights"
	"github.com/kiln/kiln/tensor"
)

// Repository is the model's name on the Hugging Face Hub.
const Repository = "sentence-transformers/all-MiniLM-L6-v2"

// passTokens is the most tokens in one pass through the model, padding included.
// It is enough for full-speed products, and keeps the activations in cache.
const passTokens = 512

// Fetch returns the model's directory in Hugging Face's cache, after
// downloading what is missing.
func Fetch(ctx context.Context) (dir string, err error) {
	return hub.Fetch(ctx, Repository, slices.Concat(optionalConfigs, []string{configFile, modulesFile, tokenizerFile, weightsFile})...)
}

// Model is a tokenizer and an encoder. Many goroutines may use it at once.
type Model struct {
	config    *config
	tokenizer wordpiece.Tokenizer
	bert      *bert
	options   []tensor.Option
}

// Load reads a model from a directory. The options, such as a backend or a
// thread limit, hold for all of its work.
func Load(dir string, options ...tensor.Option) (*Model, error) { return load(dir, false, options) }

// LoadInt8 is [Load] for a model whose products run on 8-bit weights and activations.
// It is faster, and its vectors keep a cosine of 0.99 with the others.
func LoadInt8(dir string, options ...tensor.Option) (*Model, error) { return load(dir, true, options) }

func load(dir string, quantized bool, options []tensor.Option) (*Model, error) {
	c, err := readConfig(dir)
	if err != nil {
		return nil, err
	}
	m := &Model{config: c, options: options}
	if err := weights.ReadJSON(filepath.Join(dir, tokenizerFile), &m.tokenizer); err != nil {
		return nil, err
	}
	if m.bert, err = loadBERT(filepath.Join(dir, weightsFile), c, quantized, options); err != nil {
		return nil, err
	}
	return m, nil
}

// MaxTokens is the most ids that [Model.Tokenize] returns.
func (m *Model) MaxTokens() int { return m.config.maxTokens() }

// Tokenize returns a sentence's token ids, without its end if it is too long.
func (m *Model) Tokenize(sentence string) []int32 { return m.tokenizer.Encode(sentence, m.MaxTokens()) }

// Truncates reports whether [Model.Tokenize] drops the end of a sentence.
func (m *Model) Truncates(sentence string) bool {
	return len(m.tokenizer.Encode(sentence, m.MaxTokens()+1)) > m.MaxTokens()
}

// Embed returns a vector for each of any number of sentences.
func (m *Model) Embed(ctx context.Context, sentences []string) ([][]float32, error) {
	rows := make([][]int32, len(sentences))
	for i, sentence := range sentences {
		rows[i] = m.Tokenize(sentence)
	}
	return m.EmbedBatch(ctx, rows)
}

// EmbedBatch returns a vector for each of any number of rows of token ids. It
// runs rows of similar length together, so that little work goes to padding.
func (m *Model) EmbedBatch(ctx context.Context, rows [][]int32) ([][]float32, error) {
	order := make([]int, len(rows))
	for i, row := range rows {
		if len(row) == 0 || len(row) > m.config.Positions {
			return nil, fmt.Errorf("row %d has %d tokens, but the model takes 1 to %d", i, len(row), m.config.Positions)
		}
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(len(rows[b]), len(rows[a])) })

	var passes [][]int
	for len(order) > 0 {
		count := min(len(order), max(passTokens/len(rows[order[0]]), 1))
		passes, order = append(passes, order[:count]), order[count:]
	}
	return m.runPasses(ctx, rows, passes)
}

// runPasses shares out the threads among passes that run side by side, so that few wait
// between one operation and the next. Each pass lists its rows.
func (m *Model) runPasses(ctx context.Context, rows [][]int32, passes [][]int) ([][]float32, error) {
	scope := tensor.NewScope(ctx, m.options...)
	defer scope.Close()
	var group errgroup.Group
	threads := scope.Threads()
	group.SetLimit(threads)
	vectors := make([][]float32, len(rows))
	for i, pass := range passes {
		abreast := min(threads, len(passes)-i/threads*threads)
		group.Go(func() error {
			batch := make([][]int32, len(pass))
			for i, row := range pass {
				batch[i] = rows[row]
			}
			embedded, err := m.forward(scope.Child(tensor.WithThreads(threads/abreast)), batch)
			for i, vector := range embedded {
				vectors[pass[i]] = vector
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return vectors, nil
}

// forward embeds rows in one pass, padded to the longest, and closes the scope.
func (m *Model) forward(scope *tensor.Scope, batch [][]int32) ([][]float32, error) {
	defer scope.Close()
	ids, mask := pad(scope, batch)
	values, err := tensor.Values[float32](normalize(meanPool(m.bert.forward(ids, mask), mask)))
	if err != nil {
		return nil, err
	}
	return slices.Collect(slices.Chunk(values, m.config.Hidden)), nil
}

// pad returns ids and a mask of the real tokens, both [batch, length]. The mask
// is nil if there is no padding.
func pad(scope *tensor.Scope, batch [][]int32) (ids, mask *tensor.Tensor) {
	length := len(slices.MaxFunc(batch, func(a, b []int32) int { return cmp.Compare(len(a), len(b)) }))
	padded, isToken := make([]int32, len(batch)*length), make([]bool, len(batch)*length)
	for i, row := range batch {
		for j, id := range row {
			padded[i*length+j], isToken[i*length+j] = id, true
		}
	}
	if slices.Contains(isToken, false) {
		mask = tensor.FromSliceIn(scope, isToken, len(batch), length)
	}
	return tensor.FromSliceIn(scope, padded, len(batch), length), mask
}

// meanPool averages hidden, [batch, length, size], over the real tokens.
func meanPool(hidden, mask *tensor.Tensor) *tensor.Tensor {
	if mask == nil {
		return hidden.Mean(1)
	}
	weights := mask.Cast(tensor.F32)
	return weights.Unsqueeze(1).MatMul(hidden).Squeeze(1).Div(weights.SumKeepDim(1))
}

// normalize is torch.nn.functional.normalize.
func normalize(x *tensor.Tensor) *tensor.Tensor {
	return x.Div(x.Mul(x).SumKeepDim(-1).Sqrt().MaximumScalar(1e-12))
}
