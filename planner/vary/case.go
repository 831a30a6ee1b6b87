package vary

import (
	"context"
	"errors"
	"math/big"

	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/algo"
	"hcclsim/planner/predict"
)

// Base is what the cases share. It need not be a possible cluster or setting until they have changed it.
type Base struct {
	Topologies []Topology // one, or one for each value of TopologyKey
	Vars       Variables
	// GroupSize and GroupStride choose the ranks that take part. A size of 0 is all of them.
	GroupSize, GroupStride int
	Calls                  predict.Calls
	Options                predict.Options
	Timing                 model.Timing
	Progress               predict.Progress
}

// Case is one value for each axis, and its answer.
type Case struct {
	*Variant
	// Points are the same calls in every case.
	Points []Point `json:"points"`
	Means  []Mean  `json:"means"`
	// Simulation or Plan is the whole answer, as it would be given for this case alone.
	Simulation *predict.Simulation `json:"simulation,omitempty"`
	Plan       *algo.Plan          `json:"plan,omitempty"`
	// Siblings is the largest calls when every group of the shape of --group runs at once.
	Siblings *predict.Siblings `json:"siblings,omitempty"`

	predictor *predict.Predictor
	settings  env.Settings
	calls     []model.Call
}

func setUp(base Base, axes []Axis) (cases []*Case, err error) {
	variants := variantsOf(base.Topologies, axes)
	for _, v := range variants {
		c := &Case{Variant: v}
		if cases = append(cases, c); c.err == nil {
			c.err = c.build(base, axes)
		}
	}
	return cases, checkValues(variants, axes)
}

// evenOut lowers the sizes to some that every case's ranks share evenly, so that unaligned shares do not pass for the cost of a layout.
func evenOut(calls predict.Calls, cases []*Case) (_ predict.Calls, err error) {
	const mostRanks = 1 << 20 // beyond which even the largest size has small shares
	multiple := big.NewInt(1) // the least common one of the cases' ranks
	for _, c := range cases {
		if ranks := big.NewInt(int64(c.Ranks)); c.err == nil && c.predictor.FeelsAlignment() {
			multiple.Mul(multiple, ranks.Div(ranks, new(big.Int).GCD(nil, nil, multiple, ranks)))
		}
	}
	if multiple.Cmp(big.NewInt(mostRanks)) > 0 {
		return calls, nil
	}
	calls = calls.SharedEvenlyBy(int(multiple.Int64()))
	for _, c := range cases {
		if c.err == nil && err == nil {
			c.calls, err = calls.For(c.Ranks)
		}
	}
	return calls, err
}

func (c *Case) build(base Base, axes []Axis) (err error) {
	group := c.Cluster.All()
	if base.GroupSize > 0 {
		if group, err = c.Cluster.Group(base.GroupSize, base.GroupStride); err != nil {
			return input.InFlag(err, "--group")
		}
	}
	c.Ranks, c.predictor = group.Ranks(), predict.New(group, base.Options)
	if c.settings, err = c.readSettings(base.Vars, axes); err != nil {
		return err
	}
	c.calls, err = base.Calls.For(c.Ranks)
	if fault, ok := errors.AsType[*input.Error](err); ok && fault.File == "" {
		fault.Field = "--" + fault.Field // a refusal is shown as text, so the command cannot name the flag later
	}
	return err
}

func (c *Case) timeSiblings(ctx context.Context, base Base, calls []model.Call, settings env.Settings) (err error) {
	if base.GroupSize > 0 {
		c.Siblings, err = c.predictor.Siblings(ctx, base.GroupStride, calls, settings, base.Timing, base.Options)
	}
	return err
}
