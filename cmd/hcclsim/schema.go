package main

import (
	"strings"

	"github.com/spf13/cobra"

	"hcclsim/schemas"
)

func newSchemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema {" + strings.Join(schemas.Kinds(), " | ") + "}",
		Short: "Print the JSON Schema of a YAML file, for an editor",
		Long: `schema prints the JSON Schema with which an editor completes and checks a file. Save it beside the
file, and start the file with a line such as

  # yaml-language-server: $schema=topology.schema.json`,
		Example:   "  hcclsim schema topology",
		ValidArgs: schemas.Kinds(),
		Args:      oneWord("kind of file"),
		RunE: func(command *cobra.Command, args []string) error {
			text, err := schemas.Read(args[0])
			if err == nil {
				_, err = command.OutOrStdout().Write(text)
			}
			return err
		},
	}
}
