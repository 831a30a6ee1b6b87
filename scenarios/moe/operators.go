package moe

import (
	"cmp"
	"fmt"
	"slices"

	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/scenarios/workload"
)

// operator is a rule with the batch that a job passes to it.
type operator struct {
	Rule
	workload.Batch
	runs bool   // the job may run it, as against its being listed for comparison
	when string // what decides whether it runs; empty if it surely does
}

// ForWorkload gives the operators that a job may run on a product, each with its own tokens and floor, held against the
// buffer of their communicator. Rules, if any are named, stand in for the job's own choice. It is nil if no operator sets a floor.
func ForWorkload(w workload.Workload, product model.Product, settings env.Settings, rules []string) (*Window, error) {
	if w.MoE == nil {
		return nil, nil
	}
	job := *w.MoE
	if len(rules) == 0 && job.Rule != "" {
		rules = []string{job.Rule}
	}
	operators, err := operatorsOf(job, &product, settings, rules)
	if err != nil {
		return nil, err
	}
	present, variable, alone := settings.Buffer(), env.BuffSizeName, true
	for _, c := range w.Communicators {
		switch {
		case c.Name == job.Communicator:
			if c.Buffer.Size > 0 {
				present, variable = c.Buffer.Size, cmp.Or(c.Buffer.Variable, variable)
			}
		case c.Buffer.Size == 0:
			alone = false
		}
	}
	window, err := newWindow(operators, job, present)
	if err != nil {
		return nil, err
	}
	if window.Variable = variable; job.DeepEP == nil || job.DeepEP.Whole {
		window.adviseLowering(alone)
	}
	return window, nil
}

// operatorsOf gives the named rules or, with none named, those that the job may run. AllRules adds the rest for comparison.
// A nil product is one that is not known.
func operatorsOf(job workload.MoE, product *model.Product, settings env.Settings, names []string) ([]operator, error) {
	rules, err := Select(names, product)
	if err != nil {
		return nil, err
	}
	all := slices.Contains(names, AllRules)
	var chosen []choice
	switch {
	case len(names) > 0 && !all:
		for _, rule := range rules {
			chosen = append(chosen, choice{rule: rule.Name})
		}
	case product != nil:
		chosen = choose(job, *product, settings)
	}
	var operators []operator
	for _, rule := range rules {
		o := operator{Rule: rule, Batch: batchOf(job, rule)}
		if i := slices.IndexFunc(chosen, func(c choice) bool { return c.rule == rule.Name }); i >= 0 {
			o.runs, o.when, o.Batch = true, chosen[i].when, cmp.Or(chosen[i].batch, o.Batch)
		}
		if o.runs || all {
			operators = append(operators, o)
		}
	}
	if operators == nil {
		return nil, &input.Error{Field: "--product", Problem: "is needed to tell which MoE operator runs", Fix: "give a3, a2 or 950"}
	}
	return operators, nil
}

// choice is an operator that a job may run. Its batch is zero where batchOf gives it.
type choice struct {
	rule, when string
	batch      workload.Batch
}

// choose follows vLLM-Ascend's and DeepEP's selection of an operator.
func choose(job workload.MoE, product model.Product, settings env.Settings) []choice {
	serving := cmp.Or(job.Serving, &workload.Serving{})
	usual := ordinaryRule(product, serving.Hierarchy, settings)
	if job.DeepEP != nil {
		return chooseDeepEP(job, product, usual)
	}
	fused, ordinary := serving.FusedOperators(product, job.EP)
	if ordinary {
		fused = append([]string{usual}, fused...)
	}
	if len(fused) == 1 {
		return []choice{{rule: fused[0]}}
	}
	const megaMoEPackage = "the Python package cann_ops_transformer"
	return []choice{
		{rule: fused[0], when: "without " + megaMoEPackage + ", and in releases up to v0.23.0"},
		{rule: fused[1], when: "with " + megaMoEPackage + ", after v0.23.0"},
	}
}

// ordinaryRule is the rule of CANN's Dispatch V2.
func ordinaryRule(product model.Product, hierarchy bool, settings env.Settings) string {
	family := product.Family()
	for _, rule := range Rules(family) {
		if rule.hierarchy && (hierarchy || family == model.FamilyA2 && settings.IntraPair) {
			return rule.Name
		}
	}
	rules := Rules(family)
	return rules[slices.IndexFunc(rules, func(r Rule) bool { return r.Default })].Name
}

// chooseDeepEP takes CANN's own rule where DeepEP's sources name none.
func chooseDeepEP(job workload.MoE, product model.Product, usual string) []choice {
	const a2Server = 8
	lowLatency, normal := choice{rule: usual, batch: job.DeepEP.LowLatency}, choice{rule: usual, batch: job.DeepEP.Normal}
	switch family := product.Family(); {
	case family == model.FamilyA3 && job.DeepEP.Fused:
		lowLatency.rule, normal.rule = "deepep-fused", "deepep-normal"
	case family == model.FamilyA3:
		lowLatency.rule, normal.rule = "deepep-ll", "deepep-normal"
	case family == model.FamilyA2 && job.EP > a2Server:
		lowLatency.rule, normal.rule = "deepep-a2-layered", "deepep-a2-layered"
	case family == model.FamilyA2:
		normal.rule = "deepep-a2-normal"
	}
	// Where both modes share a rule, the larger batch comes first, and counts.
	modes := []choice{lowLatency, normal}
	slices.SortStableFunc(modes, func(a, b choice) int { return b.batch.Tokens - a.batch.Tokens })
	return slices.DeleteFunc(modes, func(c choice) bool { return c.batch.Tokens == 0 })
}

// batchOf is what the job would pass to a rule's operator.
func batchOf(job workload.MoE, rule Rule) (batch workload.Batch) {
	switch deepEP := job.DeepEP; {
	case job.Serving != nil:
		batch.Tokens, batch.TokensFrom = job.Serving.Tokens(rule.Name)
		return batch
	case deepEP != nil && rule.limits.roundTokens > 0: // the rules of normal mode
		return cmp.Or(deepEP.Normal, deepEP.LowLatency)
	case deepEP != nil:
		return cmp.Or(deepEP.LowLatency, deepEP.Normal)
	}
	return job.Batch
}

// assumptions adds to the job's own those that only some operators make.
func assumptions(job workload.MoE, operators []operator) []string {
	assumed, serving := slices.Clone(job.Assumed), job.Serving
	takesPrefill := func(o operator) bool { return o.runs && serving.TakesPrefill(o.Name) }
	if serving != nil && serving.MaxBatchedTokens == 0 && slices.ContainsFunc(operators, takesPrefill) {
		assumed = append(assumed, fmt.Sprintf("--max-num-batched-tokens %d", workload.DefaultBatchedTokens))
	}
	return assumed
}
