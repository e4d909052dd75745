package main

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"

	"github.com/spf13/cobra"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/backends/plugin"
	"github.com/kiln/kiln/conformance"
	"github.com/kiln/kiln/dispatch"
)

var reportWriters = map[string]func(conformance.Report, io.Writer) error{
	"text":  conformance.Report.WriteText,
	"json":  conformance.Report.WriteJSON,
	"junit": conformance.Report.WriteJUnit,
}

var everyOperation = regexp.MustCompile("")

func conformCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "conform",
		Short: "Run conformance cases on one backend with no fallback, or on every usable one",
		Args:  cobra.NoArgs,
	}
	var names, required pattern
	flags, format := command.Flags(), addFormat(command, "text", "json", "junit")
	backend := flags.String("backend", "", "check only the backend with this `NAME`")
	program := addPlugin(command, "check")
	files := flags.StringArray("cases", nil, "run this `FILE` instead of the built-in cases; may be repeated")
	quick := flags.Bool("quick", false, "run the longest replays once for each operation, not for each dtype")
	flags.Var(&names, "run", "run only the cases whose names match")
	flags.Var(&required, "require", "fail a declined case if its operation matches")

	command.RunE = func(command *cobra.Command, _ []string) error {
		if _, err := dispatch.Default(); err != nil {
			return err
		}
		if required.regexp != nil && !slices.ContainsFunc(slices.Collect(api.Ops()), func(op api.Op) bool {
			return required.regexp.MatchString(op.String())
		}) {
			return fmt.Errorf("--require %q matches no operation", required.regexp)
		}
		cases, err := load(*files, conformance.ReadCases, conformance.BuiltinCases, names)
		if err != nil {
			return err
		}
		var report conformance.Report
		settings := conformance.Runner{Require: required.regexp, Quick: *quick}
		switch {
		case flags.Changed("plugin"):
			report, err = conformPlugin(*program, cases, settings)
		case flags.Changed("backend"):
			report, err = conform([]string{*backend}, cases, settings)
		default:
			report, err = conform(dispatch.Usable(), cases, settings)
		}
		if err != nil {
			return err
		}
		if err := reportWriters[format.name](report, command.OutOrStdout()); err != nil {
			return failed(err)
		}
		return failed(verdict(report))
	}
	return command
}

func conform(backends []string, cases []*conformance.Case, settings conformance.Runner) (report conformance.Report, _ error) {
	for _, name := range backends {
		backend, err := dispatch.Open(name)
		if err != nil {
			return nil, err
		}
		runner := settings
		runner.Backend = backend
		if dispatch.IsBuiltin(name) {
			runner.Require = everyOperation
		}
		for _, c := range cases {
			report = append(report, runner.Run(c))
		}
	}
	return report, nil
}

func conformPlugin(program string, cases []*conformance.Case, settings conformance.Runner) (report conformance.Report, _ error) {
	backend, err := plugin.Open(plugin.Config{Path: program})
	if err != nil {
		return nil, err
	}
	runner := settings
	runner.Backend, runner.Plugin = backend, program
	for _, c := range cases {
		report = append(report, runner.Run(c))
	}
	return report, backend.Close()
}

func verdict(report conformance.Report) error {
	switch {
	case report.OK():
		return nil
	case report.Counts().Failed > 0:
		return errReported
	}
	return errors.New("no case ran")
}
