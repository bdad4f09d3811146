package main

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/tablebayes/tablebayes/internal/atomicfile"
	"github.com/tablebayes/tablebayes/internal/lake"
)

// guardOutputs keeps every command from writing over the files that its command line names, or into a run. A table
// is guarded by the library that reads it, since a job file may name it too.
func guardOutputs(cmd *cobra.Command) error {
	if slices.Contains([]string{"build", "import", "update"}, cmd.Name()) {
		return nil // the output is a model, which replaces nothing, and which the library keeps out of other runs
	}
	value := func(name string) string {
		if flag := cmd.Flags().Lookup(name); flag != nil {
			return flag.Value.String()
		}
		return ""
	}
	inputs := atomicfile.Inputs{Paths: []string{value("config"), value("metadata"), value("init"), value("file")}}
	if cmd.Name() != "sql" { // whose argument is no path
		inputs.Paths = append(inputs.Paths, cmd.Flags().Args()...)
	}
	for _, out := range []string{value("out"), value("states-out")} {
		if out == "" || lake.IsURL(out) {
			continue
		}
		if err := inputs.Check(out); err != nil {
			return err
		}
	}
	return nil
}
