// Embed turns sentences into vectors with all-MiniLM-L6-v2, and prints how
// similar they are.
//
//	go run ./examples/embed "a sentence" "another"
//
// The first run fetches the model (91 MB) into Hugging Face's cache.
package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/kiln/kiln/examples/embed/minilm"
	"github.com/kiln/kiln/examples/internal/command"
	"github.com/kiln/kiln/tensor"
)

const usage = `usage: embed [-model DIR] [-int8] [-json] SENTENCE...

Prints the cosine similarity of each pair of sentences.
Put -- before the sentences if one of them starts with a dash.

`

func main() { command.Main("embed", run) }

func run(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	flags := command.Flags(usage, stderr)
	dir := flags.String("model", "", "read the model from `DIR` instead of fetching "+minilm.Repository)
	asJSON := flags.Bool("json", false, "print the vectors, as an array of arrays")
	quantized := flags.Bool("int8", false, "multiply in 8 bits, which is faster and nearly as exact")
	sentences, err := command.Parse(flags, args)
	if err != nil {
		return err
	}
	if len(sentences) == 0 {
		flags.Usage()
		return command.ErrUsage
	}

	if *dir, err = command.Model(ctx, *dir, minilm.Fetch); err != nil {
		return err
	}
	load := minilm.Load
	if *quantized {
		load = minilm.LoadInt8
	}
	model, err := load(*dir)
	if err != nil {
		return err
	}
	for i, sentence := range sentences {
		if model.Truncates(sentence) {
			fmt.Fprintf(stderr, "embed: the model reads only the first %d tokens of sentence %d\n", model.MaxTokens(), i+1)
		}
	}
	vectors, err := model.Embed(ctx, sentences)
	if err != nil {
		return err
	}
	if *asJSON {
		return json.NewEncoder(stdout).Encode(vectors)
	}
	return printSimilarities(stdout, sentences, vectors)
}

func printSimilarities(w io.Writer, sentences []string, vectors [][]float32) error {
	// The vectors have length 1, so their dot products are their cosines.
	x := tensor.FromSlice(slices.Concat(vectors...), len(vectors), len(vectors[0]))
	cosines, err := tensor.Values[float32](x.MatMul(x.Transpose(0, 1)))
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	fmt.Fprint(out, "   ")
	for i := range sentences {
		fmt.Fprintf(out, "%7d", i+1)
	}
	for i, sentence := range sentences {
		fmt.Fprintf(out, "\n%3d", i+1)
		for _, cosine := range cosines[i*len(sentences):][:len(sentences)] {
			fmt.Fprintf(out, "%7.3f", cosine)
		}
		fmt.Fprintf(out, "  %.60q", sentence)
	}
	fmt.Fprintln(out)
	return out.Flush()
}
