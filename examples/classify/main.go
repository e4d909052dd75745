// Classify prints what ResNet-50 sees in a JPEG or PNG picture.
//
//	go run ./examples/classify cat.jpg
//
// The first run fetches the model (102 MB) into Hugging Face's cache.
package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"image"
	_ "image/jpeg"
	_ "image/png"
	"io"
	"os"
	"os/signal"

	"github.com/kiln/kiln/examples/classify/resnet"
)

const usage = `usage: classify [-model DIR] IMAGE

Prints the five likeliest ImageNet labels of a JPEG or PNG picture.

`

const (
	labelsShown = 5
	// maxPixels stops a small file from asking for any amount of memory.
	maxPixels = 1 << 26
)

var errUsage = errors.New("wrong usage")

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	switch {
	case err == nil, errors.Is(err, flag.ErrHelp):
	case errors.Is(err, errUsage):
		os.Exit(2)
	default:
		fmt.Fprintln(os.Stderr, "classify:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	flags := flag.NewFlagSet("classify", flag.ContinueOnError)
	dir := flags.String("model", "", "read the model from `DIR` instead of fetching "+resnet.Repository)
	flags.SetOutput(stderr)
	flags.Usage = func() {
		fmt.Fprint(stderr, usage)
		flags.PrintDefaults()
	}
	if err := flags.Parse(args); err != nil {
		return errors.Join(errUsage, err)
	}
	if flags.NArg() != 1 {
		flags.Usage()
		return errUsage
	}
	picture, err := readPicture(flags.Arg(0))
	if err != nil {
		return err
	}

	if *dir == "" {
		if *dir, err = resnet.Fetch(ctx); err != nil {
			return fmt.Errorf("%w\n(-model DIR uses a copy that you have)", err)
		}
	}
	model, err := resnet.Load(*dir)
	if err != nil {
		return err
	}
	guesses, err := model.Classify(ctx, picture, labelsShown)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(stdout)
	for _, guess := range guesses {
		fmt.Fprintf(out, "%5.1f%%  %s\n", 100*guess.Probability, guess.Label)
	}
	return out.Flush()
}

func readPicture(path string) (image.Image, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	// The header is kept and read again, since a pipe cannot seek.
	var header bytes.Buffer
	size, _, err := image.DecodeConfig(io.TeeReader(file, &header))
	if err != nil {
		return nil, fmt.Errorf("cannot read %s as JPEG or PNG: %w", path, err)
	}
	if int64(size.Width)*int64(size.Height) > maxPixels {
		return nil, fmt.Errorf("%s is %dx%d, which is over the limit of %d pixels", path, size.Width, size.Height, maxPixels)
	}
	picture, _, err := image.Decode(io.MultiReader(&header, file))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return picture, nil
}
