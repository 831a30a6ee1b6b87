package algo

import (
	"hcclsim/algorithms"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/impact"
	"hcclsim/planner/predict"
)

// Plan is the advice for a set of calls.
type Plan struct {
	Rows []Row `json:"rows"` // one for each op and size
	// Env is everything to deploy: the variables that the user fixed, and the choice of algorithms.
	Env predict.Variables `json:"env"`
	// Settings are Env, parsed.
	Settings env.Settings `json:"-"`
	// Change is the part of Env that chooses algorithms. It is empty when the defaults should stay.
	Change predict.Variables `json:"change"`
	Ops    []Advice          `json:"ops"`
	// AlsoChanges lists the ops outside the plan that the library would run differently under Env.
	AlsoChanges []model.Op `json:"also_changes"`
	// Slowdowns has the worst size of every op that Env slows, whether or not the op or the size was asked for.
	Slowdowns []impact.Slowdown `json:"slowdowns"`
	// Releases has the gain of Env on each release, if there is a Change and the user named none.
	Releases     []ReleaseGain `json:"releases,omitempty"`
	Alternatives []Alternative `json:"alternatives"` // other levers, which never enter Env
	Offers       []Offer       `json:"for_one_communicator"`
	Layouts      []Layout      `json:"better_layouts"`
	// Cliffs are those under Env.
	Cliffs []predict.Cliff `json:"cliffs"`
	// MinGain is the request's.
	MinGain float64 `json:"-"`
	// OwnSizes says that the user named the sizes.
	OwnSizes bool `json:"-"`
	// Rules are nil unless they were asked for.
	Rules *Rules           `json:"tuner_rules,omitempty"`
	Terms algorithms.Terms `json:"-"`
	// LeftOut lists the ops that could not be planned, and Notes say why.
	LeftOut []model.Op `json:"left_out,omitempty"`
	Notes   []string   `json:"notes"`
	// Incomplete says that some candidates were too large to time, so that a better value may exist.
	Incomplete bool     `json:"incomplete,omitempty"`
	Warnings   []string `json:"warnings"`
	// Evidence is the weakest behind the rows and the alternatives.
	Evidence predict.Evidence `json:"evidence"`
	Caveats  []string         `json:"caveats"`
}

// Row is one call.
type Row struct {
	Op       model.Op    `json:"op"`
	Bytes    model.Bytes `json:"bytes"`
	Bound    model.Time  `json:"bound_us"` // the physical limit: no algorithm can be faster
	Default  Option      `json:"default"`  // with no choice of algorithms
	Best     Option      `json:"best"`     // the fastest at this size
	Deployed Option      `json:"deployed"` // under the plan's setting
	// Given is the user's own choice of algorithms, if there was one and the library accepts it.
	Given *Option `json:"given,omitempty"`
	// Ruled is the call under the plan's rules, if it has any.
	Ruled *Option `json:"ruled,omitempty"`
	// Candidates holds the simplest setting for each distinct way of running the call, the default first.
	Candidates []Option `json:"candidates"`
	// Headline marks the few sizes that stand for the op, and those at which it gains or loses most.
	Headline bool `json:"-"`
}

// Gain is the share of the default's time that the best setting saves.
func (r Row) Gain() float64 { return r.Saving(r.Best.Time) }

// Saving is the share of the default's time that the call saves if it takes t.
func (r Row) Saving(t model.Time) float64 { return model.Saving(r.Default.Time, t) }

// BusRate is the call's bus bandwidth if it takes t on so many ranks.
func (r Row) BusRate(t model.Time, ranks int) model.Rate {
	return model.RateOf(r.Bytes, t) * model.Rate(r.Op.BusFactor(ranks))
}

// Option is one way of running a call.
type Option struct {
	predict.Estimate
	algorithms.Choice
	// Env is complete: with these variables and no others, the call takes this time.
	Env predict.Variables `json:"env"`
	// Algo is the HCCL_ALGO in Env, parsed.
	Algo env.Algo `json:"-"`
	// Change is the part of Env that differs from the default's.
	Change predict.Variables `json:"-"`
}

// Verdict says why an op is, or is not, part of the setting to deploy.
type Verdict string

// The verdicts.
const (
	Set         Verdict = "set"          // the setting names the op
	Ignored     Verdict = "ignored"      // every candidate runs as the default does
	DefaultBest Verdict = "default_best" // no candidate wins at any size
	SmallGain   Verdict = "small_gain"   // some win at some sizes, but none by enough over all of them
	Lopsided    Verdict = "lopsided"     // the best on average loses too much at some sizes
	Uncertain   Verdict = "uncertain"    // the best would not gain under other costs that the cluster may well have
	Coupled     Verdict = "coupled"      // its winner adds nothing to, or spoils, what is set for other ops
	Unsafe      Verdict = "unsafe"       // for a whole job: its winner makes some call fail, or slows another op
	Unaligned   Verdict = "unaligned"    // the best gains only because the sizes are unaligned, and padding gains more
	Rare        Verdict = "rare"         // it would gain, but jobs hardly send it and the user did not name it
)

// Advice is what the plan does about one op.
type Advice struct {
	Op      model.Op `json:"op"`
	Verdict Verdict  `json:"verdict"`
	// Winner is the single candidate that is best over all the sizes, and WinnerGain its mean gain.
	Winner     predict.Variables `json:"winner"`
	WinnerGain float64           `json:"winner_gain"`
	// LeastGain is the mean gain of a winner that is set, under the least favourable of the likely costs.
	LeastGain float64 `json:"least_gain"`
	// Alone compares the winner with the default, and Harm is what makes it unsafe.
	Alone Comparison     `json:"-"`
	Harm  *impact.Report `json:"harm,omitempty"`
	// Rare says that the op was only listed, and nothing would be set for it.
	Rare bool `json:"-"`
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
	Gain                  float64     `json:"gain"`      // the mean share of the default's time that is saved
	BestGain              float64     `json:"best_gain"` // at the size that gains most
	BestGainAt            model.Bytes `json:"best_gain_bytes,omitempty"`
	BestBefore, BestAfter model.Time  `json:"-"`          // the times at that size
	WorstLoss             float64     `json:"worst_loss"` // at the size that loses most
	WorstLossAt           model.Bytes `json:"worst_loss_bytes,omitempty"`
	// Refusal is the library's reason, if it refuses the setting at some size. The rest is then zero.
	Refusal string `json:"refusal,omitempty"`
}

// Matters reports whether the setting changes anything at any size.
func (c Comparison) Matters() bool { return c.Refusal != "" || c.BestGain > 0 || c.WorstLoss > 0 }

// Alternative is a setting that changes more than speed. It is never part of a plan's Env.
type Alternative struct {
	Change predict.Variables `json:"change"` // the variables that it sets
	// Unset names the user's variables that it removes.
	Unset      []string `json:"unset,omitempty"`
	Conditions []string `json:"conditions"` // what it relies on or costs
	Advisable  bool     `json:"advisable"`  // false if it is shown only for its price
	Ops        []Effect `json:"ops"`
	// Harm is what it does to any op at a sample of sizes; nil if nothing fails or gets much slower.
	Harm *impact.Report `json:"harm,omitempty"`
	// MemoryMiB is what one communicator's buffers then take on each rank, if that changes.
	MemoryMiB      int `json:"memory_mib,omitempty"`
	AddedMemoryMiB int `json:"added_memory_mib,omitempty"` // over the present buffers
}

// Best is the effect with the largest gain at any size, apart from those on rare ops.
func (a Alternative) Best() (best Effect) {
	for _, effect := range a.Ops {
		if !effect.Rare && effect.BestGain > best.BestGain {
			best = effect
		}
	}
	return best
}

// Effect is what a setting does to one op.
type Effect struct {
	Op model.Op `json:"op"`
	Comparison
	Evidence predict.Evidence `json:"evidence,omitempty"` // the weakest of the times that differ
	Rare     bool             `json:"-"`
}

// ReleaseGain compares the plan's setting with the default of one release, over the ops that it names.
type ReleaseGain struct {
	Release model.Release `json:"cann"`
	Comparison
}

// Offer is a choice of algorithms for a communicator whose calls of the op lie within some sizes. It is never part of a plan's Env.
type Offer struct {
	Op     model.Op          `json:"op"`
	From   model.Bytes       `json:"from_bytes"`
	To     model.Bytes       `json:"to_bytes"`
	Algo   string            `json:"hccl_algo"` // the value for the communicator's hccl_config
	Choice algorithms.Choice `json:"-"`         // at the largest size
	Comparison
	// Harm has the calls that the communicator must not make, from a sample of sizes.
	Harm impact.Report `json:"harm"`
}

// Layout is a more regular placement of the job, on which the default beats every setting on the present one.
type Layout struct {
	Cure  string       `json:"cure"` // the placement, in words
	Ranks int          `json:"ranks"`
	Ops   []LayoutGain `json:"ops"`
}

// LayoutGain is one call, now and on another layout.
type LayoutGain struct {
	Op    model.Op    `json:"op"`
	Bytes model.Bytes `json:"bytes"`
	Now   model.Time  `json:"now_us"`
	Time  model.Time  `json:"time_us"`
	Gain  float64     `json:"gain"`
}
