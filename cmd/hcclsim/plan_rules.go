package main

import (
	"bytes"
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"hcclsim/algorithms"
	"hcclsim/internal/atomicfile"
	"hcclsim/internal/input"
	"hcclsim/planner/algo"
)

// rulesFlags ask plan for the rule file of a tuner plugin.
type rulesFlags struct{ file, revision string }

func (f *rulesFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.file, "tuner-rules", "", "also write a choice per size to `FILE`, for the tuner plugin of the 950 or of NCCL")
	flags.StringVar(&f.revision, "tuner-revision", "", "the `REVISION` of the plugin that will read the rules")
}

// request is nil if no rules are asked for.
func (f *rulesFlags) request(command *cobra.Command) (*algo.RulesRequest, error) {
	flags := command.Flags()
	if f.file == "" {
		if flags.Changed("tuner-rules") || flags.Changed("tuner-revision") {
			return nil, &input.Error{Field: "--tuner-rules", Problem: "names no file", Fix: "give the file to write the rules to"}
		}
		return nil, nil
	}
	for _, name := range []string{"vary", "workload", "profile"} {
		if flags.Changed(name) {
			return nil, &input.Error{
				Field: "--tuner-rules", Problem: "does not go with --" + name + ", as rules are planned for one communicator",
				Fix: "plan that one with --topo and --group",
			}
		}
	}
	path, err := filepath.Abs(f.file)
	if err == nil {
		err = rulesGuard.Check(path)
	}
	return &algo.RulesRequest{Path: path, Revision: f.revision}, err
}

var rulesGuard = atomicfile.Guard{
	Recognises: func(old []byte) bool { return bytes.Contains(old, []byte(algorithms.RuleFileMark)) },
	Problem:    "exists, and is no rule file that hcclsim wrote", Fix: "remove it, or give --tuner-rules another name",
}

func writeRules(command *cobra.Command, rules *algo.Rules) error {
	err := rulesGuard.Write(rules.File, rules.Text)
	if err == nil {
		note(command, "wrote "+rules.File)
	}
	return err
}
