package algo

import (
	"hcclsim/algorithms"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner"
)

// Plan is the advice for a set of calls.
type Plan struct {
	Rows []Row `json:"rows"`
	// Env is everything to deploy: the variables that the user fixed, and the choice of algorithms.
	Env planner.Variables `json:"env"`
	// Settings are Env, parsed.
	Settings env.Settings `json:"-"`
	// Change is the part of Env that chooses algorithms. It is empty when the defaults should stay.
	Change planner.Variables `json:"change"`
	Ops    []Advice          `json:"ops"`
	// AlsoChanges lists the ops outside the plan that the library would run differently under Env.
	AlsoChanges  []model.Op    `json:"also_changes"`
	Alternatives []Alternative `json:"alternatives"`
	// Rules are nil unless they were asked for.
	Rules *Rules           `json:"tuner_rules,omitempty"`
	Terms algorithms.Terms `json:"-"`
	// LeftOut lists the ops that could not be planned, and Notes say why.
	LeftOut []model.Op `json:"left_out,omitempty"`
	Notes   []string   `json:"notes"`
	Caveats []string   `json:"caveats"`
}

// Row is one call.
type Row struct {
	Op       model.Op    `json:"op"`
	Bytes    model.Bytes `json:"bytes"`
	Bound    model.Time  `json:"bound_us"`
	Default  Option      `json:"default"`
	Best     Option      `json:"best"`
	Deployed Option      `json:"deployed"`
	// Given is the user's own choice of algorithms, if there was one and the library accepts it.
	Given *Option `json:"given,omitempty"`
	// Ruled is the call under the plan's rules, if it has any.
	Ruled *Option `json:"ruled,omitempty"`
	// Candidates holds the simplest setting for each distinct way of running the call, the default first.
	Candidates []Option `json:"candidates"`
}

// Gain is the share of the default's time that the best setting saves.
func (r Row) Gain() float64 { return r.Saving(r.Best.Time) }

// Saving is the share of the default's time that the call saves if it takes t.
func (r Row) Saving(t model.Time) float64 { return saving(t, r.Default.Time) }

// BusRate is the call's bus bandwidth if it takes t on so many ranks.
func (r Row) BusRate(t model.Time, ranks int) model.Rate {
	return model.RateOf(r.Bytes, t) * model.Rate(r.Op.BusFactor(ranks))
}

// Option is one way of running a call.
type Option struct {
	planner.Estimate
	algorithms.Choice
	// Env is complete: with these variables and no others, the call takes this time.
	Env planner.Variables `json:"env"`
	// Change is the part of Env that differs from the default's.
	Change planner.Variables `json:"-"`
}

// Verdict says why an op is, or is not, part of the setting to deploy.
type Verdict string

// The verdicts.
const (
	Set         Verdict = "set"          // the setting names the op
	Ignored     Verdict = "ignored"      // every candidate runs as the default does
	DefaultBest Verdict = "default_best" // no candidate wins at any size
	SmallGain   Verdict = "small_gain"   // some win at some sizes, but none by enough over all of them
	Lopsided    Verdict = "lopsided"     // the best on average loses more time at some sizes than it gains at all others
	Uncertain   Verdict = "uncertain"    // the best would not gain under other costs that the cluster may well have
	Coupled     Verdict = "coupled"      // its winner adds nothing to, or spoils, what is set for other ops
)

// Advice is what the plan does about one op.
type Advice struct {
	Op      model.Op `json:"op"`
	Verdict Verdict  `json:"verdict"`
	// Winner is the single candidate that is best over all the sizes, and WinnerGain its mean gain.
	Winner     planner.Variables `json:"winner"`
	WinnerGain float64           `json:"winner_gain"`
	// LeastGain is the mean gain of a winner that is set, under the least favourable of the likely costs.
	LeastGain float64 `json:"least_gain"`
	// Deployed compares the plan's setting with the default.
	Deployed Comparison `json:"deployed"`
	// GivesUp is the mean extra time of the plan's setting over each size's best, as a share of the latter.
	GivesUp float64 `json:"gives_up"`
	// Given compares the user's own choice of algorithms with the default.
	Given *Comparison `json:"given,omitempty"`
}

// Comparison holds a setting against the default over an op's sizes. Gains and losses are shares of
// the default's time, and a mean gain is one less the geometric mean of the ratios of the times.
type Comparison struct {
	Gain        float64     `json:"gain"`
	BestGain    float64     `json:"best_gain"`
	BestGainAt  model.Bytes `json:"best_gain_bytes,omitempty"`
	WorstLoss   float64     `json:"worst_loss"`
	WorstLossAt model.Bytes `json:"worst_loss_bytes,omitempty"`
	// Refusal is the library's reason, if it refuses the setting at some size. The rest is then zero.
	Refusal string `json:"refusal,omitempty"`
}

// Matters reports whether the setting changes anything at any size.
func (c Comparison) Matters() bool { return c.Refusal != "" || c.BestGain > 0 || c.WorstLoss > 0 }

// Alternative is a setting that changes more than speed. It is never part of a plan's Env.
type Alternative struct {
	Change planner.Variables `json:"change"`
	// Unset names the user's variables that it removes.
	Unset      []string `json:"unset,omitempty"`
	Conditions []string `json:"conditions"`
	Advisable  bool     `json:"advisable"`
	Ops        []Effect `json:"ops"`
}

// Effect is what an alternative does to one op, with the choice of algorithms left to the library.
type Effect struct {
	Op model.Op `json:"op"`
	Comparison
}
