package moe

import (
	"cmp"
	"fmt"
	"slices"

	"hcclsim/internal/input"
	"hcclsim/model"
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

// Window applies the rules to the job, whose buffer has the present size.
func (j Job) Window(rules []Rule, present model.Bytes) (*Window, error) {
	shape := j.Shape
	if m := j.Model; m != nil {
		shape.Hidden, shape.Experts, shape.TopK = cmp.Or(shape.Hidden, m.Hidden), cmp.Or(shape.Experts, m.Experts), cmp.Or(shape.TopK, m.TopK)
		if shape.Experts == 0 {
			return nil, &input.Error{Field: "model", Problem: "has no experts, so no operator sets a floor", Fix: "size the buffer with --workload"}
		}
	}
	shape.Experts += j.RedundantExperts
	if j.Serving != nil {
		j.Serving = new(*j.Serving)
		j.Serving.MegaMoE = len(rules) == 1 && rules[0].Name == "mega-moe"
		shape.Tokens, _ = j.Serving.Tokens()
	}
	return NewWindow(rules, shape, j.Serving, present)
}
