// Package resnet classifies pictures with microsoft/resnet-50, as transformers does.
package resnet

import (
	"cmp"
	"context"
	"image"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/kiln/kiln/examples/internal/hub"
	"github.com/kiln/kiln/tensor"
)

// Repository is the model's name on the Hugging Face Hub.
const Repository = "microsoft/resnet-50"

// Fetch returns the model's directory in Hugging Face's cache, after
// downloading what is missing.
func Fetch(ctx context.Context) (dir string, err error) {
	return hub.Fetch(ctx, Repository, configFile, preprocessorFile, weightsFile)
}

// Model is a network and its labels. Many goroutines may use it at once.
type Model struct {
	labels       map[int]string
	preprocessor preprocessor
	network      *network
	options      []tensor.Option
}

// Load reads a model from a directory. The options, such as a backend or a
// thread limit, hold for all of its work.
func Load(dir string, options ...tensor.Option) (*Model, error) {
	c, err := readConfig(dir)
	if err != nil {
		return nil, err
	}
	m := &Model{labels: c.Labels, options: options}
	if m.preprocessor, err = readPreprocessor(dir); err != nil {
		return nil, err
	}
	if m.network, err = loadNetwork(filepath.Join(dir, weightsFile), c.Depths, options); err != nil {
		return nil, err
	}
	return m, nil
}

// Logits returns a row for each sample of pixels, which is f32 [batch, 3, height, width] and normalised.
func (m *Model) Logits(ctx context.Context, pixels *tensor.Tensor) ([][]float32, error) {
	scope := tensor.NewScope(ctx, m.options...)
	defer scope.Close()
	logits := m.network.forward(scope.Use(pixels))
	values, err := tensor.Values[float32](logits)
	if err != nil || len(values) == 0 {
		return nil, err
	}
	return slices.Collect(slices.Chunk(values, logits.Shape()[1])), nil
}

// Guess is a class, and how likely a picture is to show it.
type Guess struct {
	Class       int
	Label       string
	Probability float32
}

// Classify returns the count likeliest classes of a picture, best first.
func (m *Model) Classify(ctx context.Context, picture image.Image, count int) ([]Guess, error) {
	scope := tensor.NewScope(ctx, m.options...)
	defer scope.Close()
	best, indices := m.network.forward(m.preprocessor.pixels(scope, picture)).Softmax(1).TopK(count, 1, true)
	probabilities, err := tensor.Values[float32](best)
	if err != nil {
		return nil, err
	}
	classes, err := tensor.Values[int64](indices)
	if err != nil {
		return nil, err
	}
	guesses := make([]Guess, len(classes))
	for i, index := range classes {
		class := int(index)
		guesses[i] = Guess{class, cmp.Or(m.labels[class], strconv.Itoa(class)), probabilities[i]}
	}
	return guesses, nil
}
