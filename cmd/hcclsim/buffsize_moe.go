package main

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/spf13/pflag"

	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/scenarios/moe"
	"hcclsim/scenarios/workload"
)

// moeFlags describe the MoE operators that set a floor for the buffer.
type moeFlags struct {
	set              *pflag.FlagSet // these flags alone
	rules            []string
	product, model   string
	shape            moe.Shape
	redundantExperts int
	serving          workload.Serving
}

var servingFlags = []string{"tp", "max-num-seqs", "speculative-tokens", "largest-graph", "max-num-batched-tokens", "prefill-mc2"}

func (f *moeFlags) register(all *pflag.FlagSet) {
	flags := pflag.NewFlagSet("moe", pflag.ContinueOnError)
	flags.SortFlags = false
	flags.StringSliceVar(&f.rules, "moe-rule", nil, "the MoE operators' `RULES`, such as a3-v2 (default all that could apply)")
	flags.StringVar(&f.product, "product", "", "the `PRODUCT` of a rank table; without --topo, only its rules: a3, a2 or 950")
	flags.StringVar(&f.model, "model", "", "take --hidden, --experts and --top-k from a config.json or a built-in `MODEL`")
	flags.IntVar(&f.shape.Tokens, "tokens", 0, "the largest `NUMBER` of tokens on one rank in one call")
	flags.IntVar(&f.shape.Hidden, "hidden", 0, "the hidden size, as a `NUMBER` of elements")
	flags.IntVar(&f.shape.Experts, "experts", 0, "the `NUMBER` of routed experts on all ranks")
	flags.IntVar(&f.shape.TopK, "top-k", 0, "the `NUMBER` of experts that a token goes to")
	flags.IntVar(&f.shape.EP, "ep", 0, "the `NUMBER` of ranks that share the experts")
	flags.IntVar(&f.redundantExperts, "redundant-experts", 0, "the `NUMBER` of copies that EPLB adds to --experts")
	flags.IntVar(&f.shape.SharedExperts, "shared-experts", 0, "the `NUMBER` of shared experts on ranks of their own: the operator's sharedExpertNum")
	flags.BoolVar(&f.shape.Int8, "int8-dispatch", false, "DeepEP low latency dispatches int8")
	flags.BoolVar(&f.shape.Rounds, "long-sequence-rounds", false, "DeepEP normal works in rounds, each of --tokens")
	flags.IntVar(&f.serving.MaxSeqs, "max-num-seqs", 0, "in place of --tokens, the `NUMBER` in vLLM-Ascend's setting of that name")
	flags.IntVar(&f.serving.TP, "tp", 1, "the `NUMBER` of ranks in vLLM-Ascend's tensor-parallel group")
	flags.IntVar(&f.serving.SpeculativeTokens, "speculative-tokens", 0, "the `NUMBER` in vLLM-Ascend's num_speculative_tokens")
	flags.IntVar(&f.serving.LargestGraph, "largest-graph", 0, "the `NUMBER` of tokens in vLLM-Ascend's largest captured graph, unless it runs eagerly")
	flags.IntVar(&f.serving.MaxBatchedTokens, "max-num-batched-tokens", 0, "the `NUMBER` in vLLM-Ascend's setting of that name; it counts only with --prefill-mc2")
	flags.BoolVar(&f.serving.PrefillMC2, "prefill-mc2", false, "vLLM-Ascend's enable_prefill_mc2 is on")
	f.set = flags
	all.AddFlagSet(flags)
}

// given lists the flags that the user set, but for --product, which may only be for a rank table.
func (f *moeFlags) given() (names []string) {
	f.set.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed && flag.Name != productFlag {
			names = append(names, flag.Name)
		}
	})
	return names
}

func parseFamily(text string) (model.Family, error) {
	if text == string(model.Family950) {
		return model.Family950, nil
	}
	product, err := model.ParseProduct(text)
	if err != nil {
		return model.NoFamily, err
	}
	return familyOf(product)
}

func familyOf(product model.Product) (model.Family, error) {
	family, ok := moe.FamilyOf(product)
	if !ok {
		return family, &input.Error{Problem: fmt.Sprintf("no MoE floor is known for product %v", product), Fix: "the rules are for a3, a2 and 950"}
	}
	return family, nil
}

// rulesFor finds the named rules or, with none named, all that could apply.
func rulesFor(names []string, family model.Family) ([]moe.Rule, error) {
	if len(names) == 0 || slices.Contains(names, "all") {
		return moe.Rules(family), nil
	}
	var rules []moe.Rule
	for _, name := range names {
		rule, err := moe.RuleNamed(name)
		if err == nil && family != model.NoFamily && rule.Family != family {
			err = &input.Error{Problem: fmt.Sprintf("%s is for %s, and the product is %s", rule.Name, rule.Family, family), Fix: "leave it out to see the product's rules"}
		}
		if err != nil {
			return nil, input.InFlag(err, "--moe-rule")
		}
		rules = append(rules, rule)
	}
	return rules, nil
}

// window applies the rules to the shape that the flags give.
func (f *moeFlags) window(family model.Family, present model.Bytes) (*moe.Window, error) {
	rules, err := rulesFor(f.rules, family)
	if err != nil {
		return nil, err
	}
	shape, err := f.modelShape()
	if err != nil {
		return nil, err
	}
	serving, err := f.servingSettings()
	if err != nil {
		return nil, err
	}
	if serving != nil {
		serving.MegaMoE = len(rules) == 1 && rules[0].Name == "mega-moe"
		shape.Tokens, _ = serving.Tokens()
	}
	return moe.NewWindow(rules, shape, serving, present)
}

// modelShape takes from the model what no flag gives.
func (f *moeFlags) modelShape() (moe.Shape, error) {
	shape := f.shape
	if f.model == "" {
		for _, flag := range []string{"hidden", "experts", "top-k"} {
			if !f.set.Changed(flag) {
				return shape, missingFlag("--"+flag, "give it, or a config.json with --model")
			}
		}
	} else {
		m, err := workload.OpenModel(f.model)
		if err != nil {
			return shape, input.InFlag(err, "--model")
		}
		shape.Hidden, shape.Experts, shape.TopK = cmp.Or(shape.Hidden, m.Hidden), cmp.Or(shape.Experts, m.Experts), cmp.Or(shape.TopK, m.TopK)
		if shape.Experts == 0 {
			return shape, &input.Error{Field: "--model", Problem: f.model + " has no experts, so no operator sets a floor", Fix: "size the buffer with --workload"}
		}
	}
	if err := checkMoECount("--redundant-experts", f.redundantExperts, 0); err != nil {
		return shape, err
	}
	shape.Experts += f.redundantExperts
	return shape, nil
}

// servingSettings is nil where --tokens gives the batch.
func (f *moeFlags) servingSettings() (*workload.Serving, error) {
	s := f.serving
	if f.set.Changed("tokens") {
		if i := slices.IndexFunc(servingFlags, f.set.Changed); i >= 0 {
			return nil, &input.Error{Field: "--" + servingFlags[i], Problem: "serves to derive --tokens, which is given", Fix: "drop one of the two"}
		}
		return nil, nil
	}
	switch {
	case s.PrefillMC2 && s.MaxBatchedTokens == 0:
		return nil, missingFlag("--max-num-batched-tokens", "with --prefill-mc2 it decides the batch")
	case !s.PrefillMC2 && s.MaxSeqs == 0 && s.LargestGraph == 0:
		return nil, missingFlag("--tokens", "give the most tokens on one rank, or derive it from --max-num-seqs, --largest-graph or --prefill-mc2")
	}
	return &s, cmp.Or(
		checkMoECount("--tp", s.TP, 1), checkMoECount("--max-num-seqs", s.MaxSeqs, 0), checkMoECount("--speculative-tokens", s.SpeculativeTokens, 0),
		checkMoECount("--largest-graph", s.LargestGraph, 0), checkMoECount("--max-num-batched-tokens", s.MaxBatchedTokens, 0),
	)
}

func checkMoECount(flag string, value, least int) error {
	const most = 1 << 24
	if value < least || value > most {
		return &input.Error{Field: flag, Problem: fmt.Sprintf("%d is out of range", value), Fix: fmt.Sprintf("give a number from %d to %d", least, most)}
	}
	return nil
}
