// Generate answers a prompt with SmolLM2-135M-Instruct, and prints the answer as it comes.
//
//	go run ./examples/generate "Why is the sky blue?"
//
// The first run fetches the model (271 MB) into Hugging Face's cache.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"path/filepath"
	"strings"

	"github.com/kiln/kiln/examples/generate/llama"
	"github.com/kiln/kiln/examples/internal/command"
	"github.com/kiln/kiln/quant"
)

const usage = `usage: generate [FLAGS] PROMPT...
       generate [-model PATH] [-quantize SCHEME] -save FILE.gguf

Prints a language model's answer to the prompt, or saves the model as GGUF.
Put -- before a prompt that starts with a dash.

`

func main() { command.Main("generate", run) }

type options struct {
	model, prompt, save string
	scheme              quant.Scheme
	raw                 bool
	limit               int
	sampling            llama.Sampling
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	o, err := parse(args, stderr)
	if err != nil {
		return errors.Join(command.ErrUsage, err)
	}
	if o.model, err = command.Model(ctx, o.model, llama.Fetch); err != nil {
		return err
	}
	if o.save != "" {
		return llama.SaveGGUF(ctx, o.save, o.model, o.scheme)
	}
	model, err := llama.Load(ctx, o.model)
	if err != nil {
		return err
	}
	llama.CollectOften()
	if !o.raw {
		o.prompt = llama.Chat(o.prompt)
	}
	count, ended := 0, false
	for id, err := range model.Generate(ctx, model.Encode(o.prompt), o.limit, o.sampling) {
		if ended = model.IsEnd(id); err == nil && !ended {
			_, err = io.WriteString(stdout, model.Text(id))
		}
		if count++; err != nil {
			return err
		}
	}
	_, err = fmt.Fprintln(stdout)
	if !ended {
		fmt.Fprintf(stderr, "generate: the answer was cut off after %d tokens\n", count)
	}
	return err
}

// parse prints what is wrong.
func parse(args []string, stderr io.Writer) (*options, error) {
	o, flags := &options{scheme: quant.GGUFQ80}, command.Flags(usage, stderr)
	flags.StringVar(&o.model, "model", "", "read the directory or GGUF file at `PATH` instead of fetching "+llama.Repository)
	flags.BoolVar(&o.raw, "raw", false, "continue the prompt instead of answering it")
	flags.IntVar(&o.limit, "tokens", 512, "stop after `N` tokens")
	flags.Float64Var(&o.sampling.Temperature, "temperature", 0.2, "divide the logits by `T`; 0 takes the likeliest token")
	flags.Float64Var(&o.sampling.TopP, "top-p", 0.9, "draw from the fewest tokens whose chances add up to `P`")
	flags.Uint64Var(&o.sampling.Seed, "seed", 0, "draw from the seed `N`, to get the same answer again (default: a random one)")
	flags.StringVar(&o.save, "save", "", "write the model to `FILE` as GGUF, which llama.cpp reads too")
	quantize := flags.String("quantize", "", "with -save, the `SCHEME` of the weights: q8_0 (the default) or q4_0")
	o.sampling.Seed = rand.Uint64()
	words, err := command.Parse(flags, args)
	if err != nil {
		return nil, err
	}
	o.prompt = strings.Join(words, " ")
	err = o.sampling.Check()
	switch {
	case (o.prompt == "") == (o.save == ""):
		flags.Usage()
		err = errors.New("give either a prompt or -save")
	case o.save != "" && !strings.EqualFold(filepath.Ext(o.save), ".gguf"):
		err = errors.New("-save writes GGUF, so the name must end in .gguf")
	case *quantize != "" && o.save == "":
		err = errors.New("-quantize needs -save; then pass that file to -model")
	case *quantize != "":
		o.scheme, err = quant.Parse(*quantize)
	}
	if err != nil {
		fmt.Fprintln(stderr, "generate:", err)
	}
	return o, err
}
