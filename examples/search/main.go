// Search is an HTTP service that embeds a query with all-MiniLM-L6-v2, and returns
// the nearest of a million vectors.
//
//	go run ./examples/search -texts lines.txt
//	curl 'localhost:8080/search?q=a+sleeping+cat&k=3'
//
// The first run fetches the model (91 MB) into Hugging Face's cache.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/kiln/kiln/examples/embed/minilm"
	"github.com/kiln/kiln/examples/internal/command"
)

const usage = `usage: search [FLAGS]

Serves /search and /embed over HTTP.

`

var sampleTexts = []string{
	"The cat sleeps on the sofa.", "Stocks fell sharply today.", "Knead the dough and let it rise.",
	"The train to Lyon leaves at noon.", "A storm is coming from the west.",
}

func main() { command.Main("search", run) }

type options struct {
	address, modelDir, textsFile string
	vectors                      int
	eightBit                     bool
	timeout                      time.Duration
}

func parse(args []string, stderr io.Writer) (o options, err error) {
	flags := command.Flags(usage, stderr)
	flags.StringVar(&o.address, "listen", "127.0.0.1:8080", "serve on `HOST:PORT`; there is no authentication")
	flags.StringVar(&o.modelDir, "model", "", "read the model from `DIR` instead of fetching "+minilm.Repository)
	flags.StringVar(&o.textsFile, "texts", "", "search the lines of `FILE` instead of five samples")
	flags.IntVar(&o.vectors, "vectors", 1_000_000, "add random vectors to those of the texts until there are `N`")
	flags.BoolVar(&o.eightBit, "8bit", false, "keep the vectors as 8-bit codes, in a quarter of the memory")
	flags.DurationVar(&o.timeout, "timeout", 2*time.Second, "the deadline of each request")
	if err = flags.Parse(args); err == nil && (flags.NArg() > 0 || o.vectors < 0 || o.timeout <= 0) {
		err = errors.New("search takes only flags; -vectors must not be negative, and -timeout must be positive")
		fmt.Fprintln(stderr, err)
	}
	if err != nil {
		return o, errors.Join(command.ErrUsage, err)
	}
	return o, nil
}

func run(ctx context.Context, args []string, _, stderr io.Writer) error {
	o, err := parse(args, stderr)
	if err != nil {
		return err
	}
	// Listening first reports a port that is taken before the slow part.
	listener, err := net.Listen("tcp", o.address)
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }()
	s, err := load(ctx, o)
	if err != nil {
		return err
	}
	fmt.Fprintf(stderr, "%d vectors at http://%v/search?q=TEXT\n", s.index.size, listener.Addr())
	return serve(ctx, listener, s)
}

func load(ctx context.Context, o options) (*service, error) {
	texts, err := readTexts(o.textsFile)
	if err != nil {
		return nil, err
	}
	if o.modelDir, err = command.Model(ctx, o.modelDir, minilm.Fetch); err != nil {
		return nil, err
	}
	model, err := minilm.Load(o.modelDir)
	if err != nil {
		return nil, err
	}
	vectors, err := model.Embed(ctx, texts)
	if err != nil {
		return nil, err
	}
	index, err := newIndex(ctx, vectors, o.vectors, o.eightBit)
	if err != nil {
		return nil, err
	}
	return newService(model.Embed, index, texts, o.timeout), nil
}

// readTexts returns the lines that are not blank.
func readTexts(path string) (texts []string, err error) {
	if path == "" {
		return sampleTexts, nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(strings.TrimPrefix(string(data), "\ufeff")) {
		if line = strings.TrimSpace(line); line != "" {
			texts = append(texts, line)
		}
	}
	if len(texts) == 0 {
		return nil, fmt.Errorf("%s has no text", path)
	}
	return texts, nil
}

// serve answers requests until ctx is done, and then finishes those that it has.
func serve(ctx context.Context, listener net.Listener, s *service) error {
	const transferTime = 10 * time.Second
	server := &http.Server{
		Handler:     s.handler(listener.Addr()),
		ReadTimeout: transferTime, WriteTimeout: s.timeout + transferTime, IdleTimeout: time.Minute,
		MaxHeaderBytes: 8 * maxQueryBytes,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		return server.Shutdown(context.WithoutCancel(ctx))
	}
}
