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

// AllRules stands for every rule that could apply.
const AllRules = "all"

// Select finds the named rules or, with none named, all that could apply. A nil product is one that is not known.
func Select(names []string, product *model.Product) ([]Rule, error) {
	family := model.NoFamily
	if product != nil {
		if family = product.Family(); family == model.NoFamily || len(Rules(family)) == 0 {
			return nil, &input.Error{Problem: fmt.Sprintf("no MoE floor is known for product %v", *product), Fix: "the rules are for a3, a2 and 950"}
		}
	}
	if len(names) == 0 || slices.Contains(names, AllRules) {
		return Rules(family), nil
	}
	var selected []Rule
	for _, name := range names {
		rule, err := RuleNamed(name)
		if err == nil && product != nil && rule.Family != family {
			err = &input.Error{
				Problem: fmt.Sprintf("%s is for %s, and the product is %s", rule.Name, rule.Family, family),
				Fix:     "leave it out to see the product's rules",
			}
		}
		if err != nil {
			return nil, input.At(err, "", 0, "moe_rule")
		}
		selected = append(selected, rule)
	}
	return selected, nil
}

// Job is a MoE job as a user describes it by hand.
type Job struct {
	Shape
	// Model, if set, gives the hidden size, the experts and top-k where Shape has 0.
	Model *workload.Model
	// RedundantExperts are the copies that EPLB adds.
	RedundantExperts int
	// Serving, if set, decides the tokens.
	Serving *workload.Serving
}

// Window applies the named rules to the job. With none named, it lists all that could apply, unless a setting selects the operator.
// A nil product is one that is not known.
func (j Job) Window(product *model.Product, settings env.Settings, rules []string) (*Window, error) {
	job := workload.MoE{
		Hidden: j.Hidden, Experts: j.Experts, TopK: j.TopK, EP: j.EP, SharedExperts: j.SharedExperts, Int8: j.Int8, Rounds: j.Rounds,
		Batch: workload.Batch{Tokens: j.Tokens}, Serving: j.Serving,
	}
	if m := j.Model; m != nil {
		job.Hidden, job.Experts, job.TopK = cmp.Or(j.Hidden, m.RoutedHidden()), cmp.Or(j.Experts, m.Experts), cmp.Or(j.TopK, m.TopK)
		if job.Experts == 0 {
			return nil, &input.Error{Field: "model", Problem: "has no experts, so no operator sets a floor", Fix: "size the buffer with --workload"}
		}
		if j.Hidden == 0 {
			job.Assumed = m.Assumed()
		}
	}
	job.Experts += j.RedundantExperts
	selects := j.Serving != nil && (j.Serving.Fused || j.Serving.Hierarchy) ||
		settings.IntraPair && product != nil && product.Family() == model.FamilyA2
	if len(rules) == 0 && !selects {
		rules = []string{AllRules}
	}
	operators, err := operatorsOf(job, product, settings, rules)
	if err != nil {
		return nil, err
	}
	window, err := newWindow(operators, job, settings.Buffer())
	if err == nil {
		window.adviseLowering(j.Serving != nil)
	}
	return window, err
}
