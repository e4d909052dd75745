package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/kiln/kiln/backends/plugin"
	"github.com/kiln/kiln/conformance"
	"github.com/kiln/kiln/dispatch"
	"github.com/kiln/kiln/internal/printable"
)

func benchCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "bench",
		Short: "Time benchmark rows through package tensor",
		Args:  cobra.NoArgs,
	}
	var names pattern
	flags, format := command.Flags(), addFormat(command, "text", "json")
	backend := flags.String("backend", "", "time the backend with this `NAME` instead of the chosen one")
	program := addPlugin(command, "time")
	files := flags.StringArray("cases", nil, "time the rows of this `FILE` instead of the built-in ones")
	each := flags.Duration("time", 200*time.Millisecond, "how long to time each row")
	flags.Var(&names, "run", "time only the rows whose names match")

	command.RunE = func(command *cobra.Command, _ []string) error {
		if *each <= 0 {
			return fmt.Errorf("--time is %v but must be positive", *each)
		}
		if flags.Changed("plugin") {
			*backend = "plugin " + *program
			if err := plugin.Register(*backend, plugin.Config{Path: *program}); err != nil {
				return err
			}
		}
		if flags.Changed("backend") {
			if _, err := dispatch.Open(*backend); err != nil {
				return err
			}
		}
		if err := dispatch.Configure(dispatch.Config{Backend: *backend}); err != nil {
			return err
		}
		rows, err := load(*files, conformance.ReadRows, conformance.BuiltinRows, names)
		if err != nil {
			return err
		}
		out := command.OutOrStdout()
		write := func(t conformance.Timing) error { return json.NewEncoder(out).Encode(t) }
		if format.name == "text" {
			if write, err = startTable(out, rows); err != nil {
				return failed(err)
			}
		}
		return failed(bench(rows, *each, write))
	}
	return command
}

// bench writes each row's timing as soon as it is known.
func bench(rows []*conformance.Case, each time.Duration, write func(conformance.Timing) error) error {
	timed, failures := 0, 0
	for _, row := range rows {
		timing := conformance.TimeRow(row, each)
		if err := write(timing); err != nil {
			return err
		}
		if timing.Error != "" {
			failures++
		} else if !timing.Lacking {
			timed++
		}
	}
	switch {
	case failures > 0:
		return errReported
	case timed == 0:
		return errors.New("no row was timed")
	}
	return nil
}

// startTable writes a table's heading, and returns the function that adds a line.
func startTable(out io.Writer, rows []*conformance.Case) (func(conformance.Timing) error, error) {
	const widestName = 60 // a longer one pushes its own line aside
	width := len("row")
	for _, row := range rows {
		width = min(max(width, len(row.Name)), widestName)
	}
	line := func(name, rest string) error {
		_, err := fmt.Fprintf(out, "%-*s  %s\n", width, printable.Text(name), printable.Text(rest))
		return err
	}
	columns := func(released, collected string) string { return fmt.Sprintf("%10s  %10s", released, collected) }
	settings, err := dispatch.Inspect()
	if err != nil {
		return nil, err
	}
	if _, err := fmt.Fprintf(out, "backend: %s, threads: %d\n", settings.Backend, settings.Threads); err != nil {
		return nil, err
	}
	return func(t conformance.Timing) error {
		switch {
		case t.Lacking:
			return line(t.Name, columns("lacking", "lacking"))
		case t.Error != "":
			return line(t.Name, "FAIL "+t.Error)
		}
		return line(t.Name, columns(formatTime(t.Released), formatTime(t.Collected)))
	}, line("row", columns("released", "collected"))
}

func formatTime(ns float64) string {
	switch {
	case ns < 1e3:
		return fmt.Sprintf("%.0f ns", ns)
	case ns < 1e6:
		return fmt.Sprintf("%.2f µs", ns/1e3)
	}
	return fmt.Sprintf("%.2f ms", ns/1e6)
}
