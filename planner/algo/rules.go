package algo

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"hcclsim/algorithms"
	"hcclsim/internal/input"
	"hcclsim/internal/lists"
	"hcclsim/model"
	"hcclsim/planner/predict"
)

// RulesRequest asks a plan for the rule file of the library's tuner plugin.
type RulesRequest struct {
	Path     string // where the plugin will find it
	Revision string // empty for the tuner's default
}

// Rules are a choice for every range of sizes. They take the place of the plan's one setting.
type Rules struct {
	File     string `json:"file"`     // the rule file that was written
	Revision string `json:"revision"` // of the plugin that it is for
	// Env is everything to deploy with the file.
	Env      predict.Variables `json:"env"`
	Ranges   []algorithms.Rule `json:"ranges"`
	Ops      []RulesGain       `json:"ops"`
	Warnings []string          `json:"warnings"`
	Notes    []string          `json:"notes"`
	Text     []byte            `json:"-"`
}

// RulesGain holds the rules for one op against the default, and against the plan's one setting.
type RulesGain struct {
	Op model.Op `json:"op"`
	Comparison
	OverSetting float64 `json:"gain_over_setting"` // the mean gain over the plan's one setting
	// Uncertain lists the sizes that keep the default only because the gain would not survive other likely costs.
	Uncertain []model.Bytes `json:"uncertain_bytes"`
}

// ruler makes the rules of one revision of a tuner.
type ruler struct {
	*search
	tuner algorithms.Tuner
	RulesRequest
}

// newRuler refuses what no rule file can do, before any work is spent.
func (s *search) newRuler() (*ruler, error) {
	refuse := func(problem, fix string) error {
		return &input.Error{Field: "--tuner-rules", Problem: problem, Fix: fix}
	}
	terms := s.library.Terms()
	tuner, ok := s.library.(algorithms.Tuner)
	if !ok {
		return nil, refuse(fmt.Sprintf("%s has no tuner plugin on this product, so nothing would read the rules", terms.Name),
			"leave it out, and deploy the plan's "+terms.Chooser("and"))
	}
	r := &ruler{s, tuner, *s.Rules}
	revisions := tuner.Revisions()
	r.Revision = cmp.Or(r.Revision, revisions[0])
	switch {
	case !slices.Contains(revisions, r.Revision):
		return nil, input.InFlag(input.Unknown("revision", r.Revision, revisions), "--tuner-revision")
	case s.cache.Ranks() < 2:
		return nil, refuse("a single rank has no algorithm to choose", "plan for two ranks or more")
	case slices.ContainsFunc(s.Calls, func(c model.Call) bool { return c.Counts != nil }):
		return nil, refuse("a rule cannot tell uneven counts from even ones", "plan without --counts and --imbalance")
	case !slices.ContainsFunc(s.Calls, func(c model.Call) bool { return tuner.Tunes(r.Revision, c.Op) }):
		return nil, refuse(fmt.Sprintf("the rules of revision %s reach none of these ops", r.Revision), "plan another op, such as allreduce")
	}
	return r, nil
}

// addRules gives the plan its rules, and each row its time under them.
func (r *ruler) addRules(ctx context.Context, plan *Plan, chosen deployment) error {
	rules := &Rules{File: r.Path, Revision: r.Revision, Notes: []string{}}
	departures := map[model.Op][]algorithms.Rule{}
	rows := plan.Rows
	for i, c := range r.contests {
		picks, gain, err := r.pick(ctx, c, chosen.trials[i])
		if err != nil {
			return err
		}
		trials := make([]trial, len(picks))
		for size, candidate := range picks {
			trials[size] = c.trials[candidate][size]
			rows[size].Ruled = new(r.describe(c.candidates[candidate]).timed(trials[size]))
		}
		gain.Comparison, gain.OverSetting = compare(trials, c.defaults()), 1-meanRatio(trials, chosen.trials[i])
		rules.Ops, rows = append(rules.Ops, gain), rows[len(picks):]
		if departures[c.op], err = r.withoutLosses(ctx, c, r.departures(c, picks)); err != nil {
			return err
		}
	}
	for _, op := range model.Ops() {
		if r.tuner.Tunes(r.Revision, op) {
			rules.Ranges = append(rules.Ranges, r.cover(r.callLike(op), departures[op])...)
		} else if _, planned := departures[op]; planned {
			rules.Notes = append(rules.Notes, fmt.Sprintf("No rule reaches %v, which keeps its default.", op))
		}
	}
	file, err := r.tuner.WriteRules(algorithms.RuleRequest{Revision: r.Revision, Path: r.Path, Fixed: r.base, Rules: rules.Ranges})
	if err != nil {
		return input.InFlag(err, "--tuner-rules")
	}
	rules.Text, rules.Env, rules.Notes = file.Text, predict.VariablesOf(r.base), append(rules.Notes, file.Notes...)
	for _, v := range file.Vars {
		rules.Env[v.Name] = v.Value
	}
	rules.Warnings = rules.warnings()
	plan.Rules = rules
	return nil
}

// pick gives each size its candidate: the fastest that gains enough there and still gains under every
// variant of the costs, or else the default. What the one setting runs has passed that test over all the sizes.
func (r *ruler) pick(ctx context.Context, c *contest, deployed []trial) ([]int, RulesGain, error) {
	picks, gain := make([]int, len(c.calls)), RulesGain{Op: c.op, Uncertain: []model.Bytes{}}
	for size := range picks {
		finalists := r.finalists(c, size)
		for _, candidate := range finalists {
			least, err := r.leastGain(ctx, c.trials[candidate][size:size+1], c.defaults()[size:size+1])
			if err != nil {
				return nil, gain, err
			}
			if least > 0 || c.trials[candidate][size].Replay == deployed[size].Replay {
				picks[size] = candidate
				break
			}
		}
		if len(finalists) > 0 && picks[size] == 0 {
			gain.Uncertain = append(gain.Uncertain, c.calls[size].Bytes)
		}
	}
	return picks, gain, nil
}

// finalists lists the candidates that a rule can name and that gain enough at one size, the fastest first.
// Of those that run alike it keeps the most elaborate, which holds its choice over the widest range.
func (r *ruler) finalists(c *contest, size int) []int {
	if !r.tuner.Tunes(r.Revision, c.op) {
		return nil
	}
	var finalists []int
	for candidate, trials := range slices.Backward(c.trials) {
		t := trials[size]
		if t.Refusal != nil || !r.tuner.CanName(r.Revision, c.op, t.Run.Choice) ||
			slices.ContainsFunc(finalists, func(other int) bool { return c.trials[other][size].Replay == t.Replay }) {
			continue
		}
		if gain := model.Saving(c.defaults()[size].Time, t.Time); gain > tie && gain >= r.MinGain {
			finalists = append(finalists, candidate)
		}
	}
	slices.SortStableFunc(finalists, func(a, b int) int { return cmp.Compare(c.trials[a][size].Time, c.trials[b][size].Time) })
	return finalists[:min(len(finalists), mostFinalists)]
}

// callLike is a call of the op with the plan's type, reduction and root.
func (r *ruler) callLike(op model.Op) model.Call {
	for _, c := range r.contests {
		if c.op == op {
			return c.calls[0]
		}
	}
	return model.Call{Op: op, DType: r.contests[0].calls[0].DType}
}

func (r *Rules) warnings() []string {
	const noticeable = 0.01 // the least loss that is worth a warning
	var slower []model.Op
	for _, op := range r.Ops {
		if op.OverSetting < -noticeable {
			slower = append(slower, op.Op)
		}
	}
	if slower == nil {
		return []string{}
	}
	return []string{fmt.Sprintf("For %s, the one setting is faster than these rules.", lists.And(slower))}
}
