package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"hcclsim/model"
)

const releaseFlag = "cann"

// registerRelease adds the flag that namedRelease looks for.
func registerRelease(flags *pflag.FlagSet) {
	flags.String(releaseFlag, "", "the `RELEASE` of CANN whose rules apply, such as 8.5 or 9.0 (default the topology's, or else the newest)")
}

// namedRelease is the value of --cann, or the fallback if it was not given.
func namedRelease(command *cobra.Command, fallback model.Release) (release model.Release, err error) {
	if !command.Flags().Changed(releaseFlag) {
		return fallback, nil
	}
	err = parseFlag(&release, "--"+releaseFlag, command.Flag(releaseFlag).Value.String(), model.ParseRelease)
	return release, err
}

// releaseOn is namedRelease where there is a product and no topology.
func releaseOn(command *cobra.Command, product model.Product) (model.Release, error) {
	release, err := namedRelease(command, model.Release{})
	if why := release.Unheeded(product); why != "" {
		note(command, why)
	}
	return release, err
}
