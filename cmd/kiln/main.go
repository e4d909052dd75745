// Kiln shows, checks and times backends, and inspects, converts and quantizes weight files.
// docs/conformance.md and docs/files.md describe its commands.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kiln/kiln/internal/printable"
)

// The exit statuses.
const (
	exitOK        = 0
	exitFailed    = 1
	exitWrongCall = 2
)

// A failure is an error of a command that was called rightly.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

// errReported is a failure that the command's output has already explained.
var errReported = errors.New("failed")

func failed(err error) error {
	if err == nil {
		return nil
	}
	return failure{err}
}

// version is the module's, which go build takes from the git checkout.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

func main() { os.Exit(run(os.Args[1:], os.Stdout, os.Stderr)) }

func run(args []string, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use:           "kiln",
		Short:         "Show, check and time Kiln's backends, and work on weight files",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(infoCommand(), conformCommand(), benchCommand(), inspectCommand(), convertCommand(), quantizeCommand())
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	root.DisableSuggestions = true // they span lines, which printable.Text would escape

	command, err := root.ExecuteC()
	if err == nil {
		return exitOK
	}
	if !errors.Is(err, errReported) {
		// The lines that a plugin printed are indented.
		lines := strings.Split(err.Error(), "\n    ")
		for i, line := range lines {
			lines[i] = printable.Text(line)
		}
		fmt.Fprintln(stderr, "kiln:", strings.Join(lines, "\n    "))
	}
	if _, ok := errors.AsType[failure](err); ok {
		return exitFailed
	}
	fmt.Fprintf(stderr, "Run '%s --help' for usage.\n", command.CommandPath())
	return exitWrongCall
}
