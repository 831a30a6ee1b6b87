package vary

import (
	"errors"
	"math/big"
	"slices"
	"strings"

	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/algo"
	"hcclsim/planner/predict"
	"hcclsim/topology"
)

// Base is what the cases share. It need not be a possible cluster or setting until they have changed it.
type Base struct {
	Spec topology.Spec
	Vars []env.Var
	// GroupSize and GroupStride choose the ranks that take part. A size of 0 is all of them.
	GroupSize, GroupStride int
	Calls                  predict.Calls
	Options                predict.Options
	Timing                 model.Timing
	Progress               predict.Progress
}

// Case is one value for each axis, and its answer.
type Case struct {
	Name   string            `json:"name"`   // such as "servers=4 HCCL_BUFFSIZE=400"
	Values []string          `json:"values"` // by axis
	Ranks  int               `json:"ranks"`
	Env    predict.Variables `json:"env"`
	model.CANN
	// Refusal says why the case has no time at all.
	Refusal string   `json:"refusal,omitempty"`
	Notes   []string `json:"notes"`
	// Points are the same calls in every case.
	Points []Point `json:"points"`
	Means  []Mean  `json:"means"`
	// Simulation or Plan is the whole answer, as it would be given for this case alone.
	Simulation *predict.Simulation `json:"simulation,omitempty"`
	Plan       *algo.Plan          `json:"plan,omitempty"`
	// Cluster is nil if the values make none.
	Cluster *topology.Cluster `json:"-"`

	predictor *predict.Predictor
	settings  env.Settings
	calls     []model.Call
	err       error
}

// setUp makes every case. A value that works in no case is the user's mistake, and an error. Values that only
// fail together make a refused case.
func setUp(base Base, axes []Axis) ([]*Case, error) {
	var cases []*Case
	for _, values := range combinations(axes) {
		c := &Case{Values: values, Env: predict.Variables{}, Notes: []string{}}
		words := make([]string, len(axes))
		for i, axis := range axes {
			words[i] = axis.Key + "=" + values[i]
		}
		c.Name = strings.Join(words, " ")
		c.err = c.build(base, axes)
		cases = append(cases, c)
	}
	for _, c := range cases {
		for i, value := range c.Values {
			if !slices.ContainsFunc(cases, func(other *Case) bool { return other.Values[i] == value && other.err == nil }) {
				return nil, c.namedError(axes)
			}
		}
	}
	return cases, nil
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

func (c *Case) build(base Base, axes []Axis) error {
	spec, err := c.editSpec(base.Spec, axes)
	if err != nil {
		return err
	}
	if c.Cluster, err = topology.Build(spec); err != nil {
		return err
	}
	c.CANN, c.Notes = c.Cluster.CANN(), append(c.Notes, c.Cluster.ReleaseNotes()...)
	group := c.Cluster.All()
	if base.GroupSize > 0 {
		if group, err = c.Cluster.Group(base.GroupSize, base.GroupStride); err != nil {
			return input.InFlag(err, "--group")
		}
	}
	c.Ranks, c.predictor = group.Ranks(), predict.New(group, base.Options)
	var notes []string
	if c.settings, notes, err = env.Parse(spec.Product, c.editVars(base.Vars, axes)); err != nil {
		return err
	}
	c.Env, c.Notes = predict.VariablesOf(c.settings), append(c.Notes, notes...)
	c.calls, err = base.Calls.For(c.Ranks)
	if fault, ok := errors.AsType[*input.Error](err); ok && fault.File == "" {
		fault.Field = "--" + fault.Field // a refusal is shown as text, so the command cannot name the flag later
	}
	return err
}

// editSpec sets servers last, since other keys decide how they are shared among superpods.
func (c *Case) editSpec(spec topology.Spec, axes []Axis) (_ topology.Spec, err error) {
	for _, last := range []bool{false, true} {
		for i, axis := range axes {
			if axis.IsVariable() || (axis.Key == "servers") != last {
				continue
			}
			if spec, err = spec.With(axis.Key, c.Values[i]); err != nil {
				return spec, err
			}
		}
	}
	return spec, nil
}

func (c *Case) editVars(vars []env.Var, axes []Axis) []env.Var {
	vars = slices.Clone(vars)
	for i, axis := range axes {
		if !axis.IsVariable() {
			continue
		}
		vars = slices.DeleteFunc(vars, func(v env.Var) bool { return v.Name == axis.Key })
		if c.Values[i] != unset {
			vars = append(vars, env.Var{Name: axis.Key, Value: c.Values[i]})
		}
	}
	return vars
}

// namedError puts the case's values before its error. A varied key's line in the file is left out, as the value is not from there.
func (c *Case) namedError(axes []Axis) error {
	fault, ok := errors.AsType[*input.Error](c.err)
	if !ok {
		return c.err
	}
	if i := slices.IndexFunc(axes, func(a Axis) bool { return strings.HasPrefix(a.Key+".", fault.Field+".") }); i >= 0 {
		return &input.Error{Field: flag + " " + axes[i].Key + "=" + c.Values[i], Problem: fault.Problem, Fix: fault.Fix}
	}
	return &input.Error{Field: flag + " " + c.Name, Problem: fault.Error()}
}
