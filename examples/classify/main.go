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
	"fmt"
	"image"
	_ "image/jpeg"
	_ "image/png"
	"io"
	"os"

	"github.com/kiln/kiln/examples/classify/resnet"
	"github.com/kiln/kiln/examples/internal/command"
)

const usage = `usage: classify [-model DIR] IMAGE

Prints the five likeliest ImageNet labels of a JPEG or PNG picture.

`

const (
	labelsShown = 5
	// maxPixels stops a small file from asking for any amount of memory.
	maxPixels = 1 << 26
)

func main() { command.Main("classify", run) }

func run(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	flags := command.Flags(usage, stderr)
	dir := flags.String("model", "", "read the model from `DIR` instead of fetching "+resnet.Repository)
	paths, err := command.Parse(flags, args)
	if err != nil {
		return err
	}
	if len(paths) != 1 {
		flags.Usage()
		return command.ErrUsage
	}
	picture, err := readPicture(paths[0])
	if err != nil {
		return err
	}

	if *dir, err = command.Model(ctx, *dir, resnet.Fetch); err != nil {
		return err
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
