package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"hcclsim/algorithms"
	"hcclsim/calibrate/campaign"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/overlap"
	"hcclsim/planner/predict"
	"hcclsim/planner/retry"
	"hcclsim/planner/versus"
	"hcclsim/reports"
	"hcclsim/scenarios"
	"hcclsim/scenarios/moe"
	"hcclsim/scenarios/workload"
	"hcclsim/topology"
)

// newCompletionCommand stands in for cobra's own, whose help has no example and assumes root.
func newCompletionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "completion {bash | zsh | fish}",
		Short: "Print the script with which a shell completes commands, flags and names",
		Long: `completion prints a script that makes Tab complete commands, flags, ops, products and the built-in
topologies and workloads. Add one line to your shell's start-up file:

  bash   source <(hcclsim completion bash)    # needs the bash-completion package
  zsh    source <(hcclsim completion zsh)     # after compinit
  fish   hcclsim completion fish | source`,
		Example:   "  hcclsim completion bash",
		ValidArgs: []string{"bash", "zsh", "fish"},
		Args:      oneWord("shell"),
		RunE: func(command *cobra.Command, args []string) error {
			switch root, out := command.Root(), command.OutOrStdout(); args[0] {
			case "bash":
				return root.GenBashCompletionV2(out, true)
			case "zsh":
				return root.GenZshCompletion(out)
			default:
				return root.GenFishCompletion(out, true)
			}
		},
	}
}

// offerCompletions tells the shell what the flags and arguments of a command, and of those below it, can hold.
func offerCompletions(command *cobra.Command) {
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		_ = command.RegisterFlagCompletionFunc(flag.Name, completionOf(command, flag)) // fails only for an unknown or repeated flag
	})
	switch {
	case command.Name() == "workload", command.Name() == "layout":
		command.ValidArgsFunction = builtInOrFile(workload.Names)
	case command.Name() == "show":
		command.ValidArgsFunction = builtInOrFile(scenarios.Names)
	case command.ValidArgs == nil && command.Args != nil && command.Args(command, []string{"file"}) != nil:
		command.ValidArgsFunction = cobra.NoFileCompletions
	}
	for _, sub := range command.Commands() {
		offerCompletions(sub)
	}
}

func completionOf(command *cobra.Command, flag *pflag.Flag) cobra.CompletionFunc {
	switch flag.Name {
	case "topo":
		return builtInOrFile(scenarios.Names)
	case "workload":
		return builtInOrFile(workload.Names)
	case "model":
		return builtInOrFile(workload.ModelNames)
	case "schedule":
		return builtInOrFile(scheduleNames)
	case "env":
		return completeVariable
	}
	switch placeholder, _ := pflag.UnquoteUsage(flag); placeholder {
	case "FILE", "PATH", "PROGRAM":
		return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)
	case "DIR":
		return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	}
	return func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		var earlier string // the finished items of a comma list
		if isCommaList(flag) {
			earlier = typed[:strings.LastIndex(typed, ",")+1]
		}
		var offers []string
		for _, choice := range choicesOf(command, flag) {
			if !slices.Contains(strings.Split(earlier, ","), choice) && (choice != everyOp || earlier == "") {
				offers = append(offers, earlier+choice)
			}
		}
		return startingWith(typed, offers), cobra.ShellCompDirectiveNoFileComp
	}
}

// choicesOf lists a flag's values, if they are a closed list.
func choicesOf(command *cobra.Command, flag *pflag.Flag) []string {
	var choices []string
	switch flag.Name {
	case "op":
		if choices = spelt(model.Ops()...); command.Name() == "overlap" {
			choices = spelt(overlap.AllGatherAdd, overlap.AllGatherMatmul, overlap.MatmulReduceScatter, overlap.MatmulAllReduce)
		}
	case "moe-rule":
		for _, rule := range moe.Rules(model.NoFamily) {
			choices = append(choices, rule.Name)
		}
	case productFlag:
		return spelt(model.Products()...)
	case releaseFlag:
		return spelt(model.Releases()...)
	case "dtype":
		return spelt(model.DTypes()...)
	case "reduce":
		return spelt(model.Sum, model.Prod, model.Max, model.Min)
	case "timing":
		return spelt(model.Queued, model.Device, model.Synced)
	case "format":
		return spelt(reports.Table, reports.JSON, reports.CSV)
	case "as":
		return spelt(versus.Level1, versus.Bare)
	case "link":
		return spelt(model.RoCE, model.HCCS)
	case "fault":
		return spelt(retry.PortDown, retry.NPUDown, retry.PathDown)
	case "read-as":
		return kindsOfFile()
	case "launcher":
		return campaign.LauncherNames()
	case "keep":
		return aspectNames()
	case "prior":
		return []string{"preset", "quoted"}
	case "chip":
		return chipNames(command)
	case "tuner-revision":
		return tunerRevisions(command)
	}
	if choices != nil && isCommaList(flag) {
		choices = append(choices, everyOp)
	}
	return choices
}

// typedCluster is the cluster that the line names so far, if it can be read.
func typedCluster(command *cobra.Command) (*topology.Cluster, bool) {
	spec, _, err := scenarios.OpenTopology(command.Flag("topo").Value.String())
	if err != nil {
		return nil, false
	}
	cluster, err := topology.Build(spec)
	return cluster, err == nil
}

func chipNames(command *cobra.Command) (names []string) {
	if cluster, ok := typedCluster(command); ok {
		for _, chip := range cluster.Chips() {
			names = append(names, chip.Name)
		}
	}
	return names
}

func tunerRevisions(command *cobra.Command) []string {
	if cluster, ok := typedCluster(command); ok {
		library, err := predict.New(cluster.All(), predict.Options{}).Library()
		if tuner, ok := library.(algorithms.Tuner); ok && err == nil {
			return tuner.Revisions()
		}
	}
	return nil
}

// completeVariable offers the variables that are most often tried.
func completeVariable(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	names := []string{
		env.AlgoName, env.BuffSizeName, env.ModeName, env.DeterminismName, env.NoInterHCCSName,
		env.RetryName, env.RetryParamsName, env.NCCLAlgoName, env.NCCLProtoName,
	}
	for i := range names {
		names[i] += "="
	}
	return startingWith(typed, names), cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
}

// builtInOrFile offers the built-in names beside the user's files. A shell lists files itself only
// when it is offered nothing, so they are added here wherever a name matches.
func builtInOrFile(names func() []string) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		offers := startingWith(typed, names())
		if len(offers) > 0 {
			entries, _ := os.ReadDir(".") // a folder that cannot be read has nothing to offer
			for _, entry := range entries {
				if name := entry.Name(); entry.IsDir() && name[0] != '.' {
					offers = append(offers, name+"/")
				} else if slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(name)) {
					offers = append(offers, name)
				}
			}
		}
		offers = startingWith(typed, offers)
		slices.Sort(offers)
		return slices.Compact(offers), cobra.ShellCompDirectiveDefault
	}
}

func startingWith(typed string, words []string) []string {
	return slices.DeleteFunc(slices.Clone(words), func(word string) bool { return !strings.HasPrefix(word, typed) })
}

// spelt writes values as they are typed.
func spelt[T any](values ...T) []string {
	words := make([]string, len(values))
	for i, value := range values {
		words[i] = strings.ToLower(fmt.Sprint(value))
	}
	return words
}
