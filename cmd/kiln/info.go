package main

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/kiln/kiln/dispatch"
)

func infoCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "info",
		Short: "Show the CPU's features, every backend, and which is chosen and why",
		Args:  cobra.NoArgs,
	}
	format := addFormat(command, "text", "json")
	command.RunE = func(command *cobra.Command, _ []string) (err error) {
		// The report helps most when the settings are wrong, so it is written then too.
		report, wrongSettings := dispatch.Inspect()
		if out := command.OutOrStdout(); format.name == "json" {
			encoder := json.NewEncoder(out)
			encoder.SetIndent("", "  ")
			err = encoder.Encode(report)
		} else {
			_, err = fmt.Fprint(out, report)
		}
		return cmp.Or(wrongSettings, failed(err))
	}
	return command
}
