package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kiln/kiln/conformance"
)

// format is a --format flag.
type format struct {
	name    string
	choices []string
}

// addFormat adds the flag, whose default is the first choice.
func addFormat(command *cobra.Command, choices ...string) *format {
	f := &format{choices[0], choices}
	command.Flags().Var(f, "format", "the form of the output")
	return f
}

func (f *format) String() string { return f.name }
func (f *format) Type() string   { return strings.Join(f.choices, "|") }

func (f *format) Set(name string) error {
	if !slices.Contains(f.choices, name) {
		return fmt.Errorf("the formats are %s", strings.Join(f.choices, ", "))
	}
	f.name = name
	return nil
}

// addPlugin adds --plugin to a command that has --backend.
func addPlugin(command *cobra.Command, verb string) *string {
	path := command.Flags().String("plugin", "", verb+" the plugin program at this `PATH`")
	command.MarkFlagsMutuallyExclusive("backend", "plugin")
	return path
}

// pattern is a flag that holds a regular expression, or nil until it is given.
type pattern struct{ regexp *regexp.Regexp }

func (p *pattern) Type() string { return "REGEXP" }

func (p *pattern) String() string {
	if p.regexp == nil {
		return ""
	}
	return p.regexp.String()
}

func (p *pattern) Set(text string) (err error) {
	p.regexp, err = regexp.Compile(text)
	return err
}

// load returns the cases of the files, or else the built-in ones, whose names match.
func load(files []string, read func(string) ([]*conformance.Case, error),
	builtin func() ([]*conformance.Case, error), names pattern,
) (cases []*conformance.Case, err error) {
	if len(files) == 0 {
		cases, err = builtin()
	}
	for _, file := range files {
		more, err := read(file)
		if err != nil {
			return nil, err
		}
		cases = append(cases, more...)
	}
	return slices.DeleteFunc(cases, func(c *conformance.Case) bool {
		return names.regexp != nil && !names.regexp.MatchString(c.Name)
	}), err
}
