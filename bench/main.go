// Bench times Kiln beside its peers and the machine's limits. See docs/benchmarks.md.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/kiln/kiln/bench/report"
	"github.com/kiln/kiln/internal/printable"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := rootCommand(moduleDir()).ExecuteContext(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", printable.Text(err.Error()))
		os.Exit(1)
	}
}

// moduleDir finds this module from anywhere in the clone. Elsewhere, every peer is missing.
func moduleDir() string {
	for dir, _ := os.Getwd(); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "bench", "peers")); err == nil {
			return filepath.Join(dir, "bench")
		}
	}
	return "bench"
}

// rootCommand takes the directory of this module, which holds the peers.
func rootCommand(dir string) *cobra.Command {
	root := &cobra.Command{
		Use: "bench", Short: "Time Kiln beside its peers and the machine's limits",
		Args: cobra.NoArgs, SilenceUsage: true, SilenceErrors: true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	o := addOptions(root, dir)
	root.RunE = func(command *cobra.Command, _ []string) error {
		r, err := o.report(command)
		if err != nil {
			return err
		}
		fmt.Fprint(command.OutOrStdout(), r.Text())
		return r.Err()
	}
	root.AddCommand(installCommand(dir), docsCommand(dir), serveCommand())
	return root
}

func installCommand(dir string) *cobra.Command {
	groups := []string{"python", "llama", "burn", "go"}
	return &cobra.Command{
		Use: "install [python|llama|burn|go]...", Short: "Install the peers at their pinned versions into bench/.peers",
		ValidArgs: groups, Args: cobra.OnlyValidArgs,
		RunE: func(command *cobra.Command, chosen []string) (failures error) {
			if len(chosen) == 0 {
				chosen = groups
			}
			for _, group := range chosen {
				script := exec.CommandContext(command.Context(), filepath.Join(dir, "peers", group, "install"))
				script.Dir, script.Stdout, script.Stderr = dir, command.OutOrStdout(), command.ErrOrStderr()
				fmt.Fprintln(script.Stderr, "installing", group)
				if err := script.Run(); err != nil {
					failures = errors.Join(failures, fmt.Errorf("installing %s: %w", group, err))
				}
			}
			return failures
		},
	}
}

func docsCommand(dir string) *cobra.Command {
	command := &cobra.Command{Use: "docs", Short: "Run, and rewrite the figures of docs/benchmarks.md and their chart", Args: cobra.NoArgs}
	o := addOptions(command, dir)
	command.RunE = func(command *cobra.Command, _ []string) error {
		path := filepath.Join(dir, "../docs/benchmarks.md")
		page, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		before, after, err := report.SplitPage(string(page))
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		r, err := o.report(command)
		if err != nil {
			return err
		}
		if r.Stopped != "" {
			return r.Err()
		}
		return errors.Join(
			os.WriteFile(path, []byte(before+r.Markdown()+after), 0o644),
			os.WriteFile(filepath.Join(dir, "../docs/benchmarks.svg"), []byte(r.Chart()), 0o644),
			r.Err())
	}
	return command
}
