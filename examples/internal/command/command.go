// Package command is the command-line plumbing that the model examples share.
package command

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
)

// ErrUsage marks a wrong call, about which the user has been told.
var ErrUsage = errors.New("wrong usage")

// Main calls run with a context that a signal ends. It exits with 2 for [ErrUsage], and 1 for another error.
func Main(name string, run func(ctx context.Context, args []string, stdout, stderr io.Writer) error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	switch {
	case err == nil, errors.Is(err, flag.ErrHelp):
	case errors.Is(err, ErrUsage):
		os.Exit(2)
	default:
		fmt.Fprintf(os.Stderr, "%s: %v\n", name, err)
		os.Exit(1)
	}
}

// Flags returns an empty set whose help starts with usage.
func Flags(usage string, stderr io.Writer) *flag.FlagSet {
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.Usage = func() {
		fmt.Fprint(stderr, usage)
		flags.PrintDefaults()
	}
	return flags
}

// Parse returns the arguments that are not flags. It takes flags from among
// them too, up to "--", where package flag alone would stop at the first word.
func Parse(flags *flag.FlagSet, args []string) (words []string, err error) {
	for len(args) > 0 {
		if err := flags.Parse(args); err != nil {
			return nil, errors.Join(ErrUsage, err)
		}
		rest := flags.Args()
		if used := len(args) - len(rest); len(rest) == 0 || used > 0 && args[used-1] == "--" {
			return append(words, rest...), nil
		}
		words, args = append(words, rest[0]), rest[1:]
	}
	return words, nil
}

// Model returns the path that -model gave, or else fetches the model.
func Model(ctx context.Context, given string, fetch func(context.Context) (string, error)) (path string, err error) {
	if given != "" {
		return given, nil
	}
	if path, err = fetch(ctx); err != nil {
		return "", fmt.Errorf("%w\n(-model names a copy that you have)", err)
	}
	return path, nil
}
