package vary

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"hcclsim/algorithms"
	"hcclsim/internal/input"
	"hcclsim/internal/lists"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/algo"
	"hcclsim/planner/predict"
)

// Study is the cases of a what-if, side by side.
type Study struct {
	Axes  []Axis  `json:"vary"`
	Cases []*Case `json:"cases"`
	// Baseline is the index of the case that ratios are to: the first that is not refused.
	Baseline int `json:"baseline"`
	// Advised says that the points' times are under each case's own advice.
	Advised bool `json:"advised"`
	// Conclusions has one for each op that has a time.
	Conclusions []Conclusion `json:"conclusions"`
	Notes       []string     `json:"notes"`
	Caveats     []string     `json:"caveats"`
	// Calls are the base's, at the sizes that were used.
	Calls predict.Calls `json:"-"`
}

// Point is one call in one case. It has either an Outcome or a Refusal.
type Point struct {
	Op    model.Op    `json:"op"`
	Bytes model.Bytes `json:"bytes"`
	*Outcome
	Refusal string `json:"refusal,omitempty"` // why the call has no time in this case
}

// Outcome is how a call runs.
type Outcome struct {
	predict.Estimate
	algorithms.Choice
	Bound model.Time `json:"bound_us"` // the physical limit: no algorithm can be faster
	// Ratio is the time over the baseline's, or 0 if that has none.
	Ratio float64 `json:"ratio,omitempty"`
}

// Mean is the geometric mean of an op's ratios. It is 0 unless every size has one.
type Mean struct {
	Op    model.Op `json:"op"`
	Ratio float64  `json:"ratio,omitempty"`
}

// Simulate predicts the calls in every case. Each case fills in the request's calls and settings.
func Simulate(ctx context.Context, base Base, axes []Axis, request predict.Request) (*Study, error) {
	cases, err := setUp(base, axes)
	if err != nil {
		return nil, err
	}
	return study(base.Calls, axes, cases, func(c *Case) (err error) {
		request.Calls, request.Settings = nil, c.settings
		var accepted []int
		for i, call := range c.calls {
			if request.Schedule == "" {
				if _, err = c.predictor.Run(call, c.settings); err != nil {
					c.Points[i].Refusal = err.Error()
					continue
				}
			}
			accepted, request.Calls = append(accepted, i), append(request.Calls, call)
		}
		if len(accepted) == 0 {
			return err
		}
		if c.Simulation, err = c.predictor.Simulate(ctx, request); err != nil {
			return err
		}
		for k, result := range c.Simulation.Results {
			c.Points[accepted[k]].Outcome = &Outcome{Estimate: result.Estimate, Choice: result.Choice, Bound: result.Bound}
			c.Notes = lists.AppendNew(c.Notes, result.Notes...)
		}
		return c.timeSiblings(ctx, base, request.LibraryCalls(), c.settings)
	})
}

// Plan makes a plan for every case, and compares the times under each one's advice. If the algorithm itself is
// varied, the advice is the same for all its values, so it compares the times under those.
func Plan(ctx context.Context, base Base, axes []Axis, request algo.Request) (*Study, error) {
	advised := !varies(axes, env.AlgoName) && !varies(axes, env.NCCLAlgoName) && !varies(axes, env.NCCLProtoName)
	cases, err := setUp(base, axes)
	if err == nil && request.AnySize {
		base.Calls, err = evenOut(base.Calls, cases)
	}
	if err != nil {
		return nil, err
	}
	s, err := study(base.Calls, axes, cases, func(c *Case) (err error) {
		request.Calls, request.Fixed, request.SkipRefused = c.calls, c.settings, true
		if c.Plan, err = algo.Make(ctx, c.predictor.NewCache(base.Timing, base.Progress), request); err != nil {
			return err
		}
		for i := range c.calls {
			c.takeRow(i, advised)
		}
		c.Notes = lists.AppendNew(c.Notes, c.Plan.Notes...)
		return c.timeSiblings(ctx, base, c.calls, c.settings)
	})
	if err == nil {
		s.Advised = advised
	}
	return s, err
}

// takeRow fills a point from the plan.
func (c *Case) takeRow(i int, advised bool) {
	point := &c.Points[i]
	if k := slices.IndexFunc(c.Plan.Rows, func(r algo.Row) bool { return r.Op == point.Op && r.Bytes == point.Bytes }); k >= 0 {
		row := c.Plan.Rows[k]
		option := row.Given
		switch {
		case advised:
			option = &row.Deployed
		case c.Plan.Ops[0].Given == nil:
			option = &row.Default
		}
		if option != nil {
			point.Outcome = &Outcome{Estimate: option.Estimate, Choice: option.Choice, Bound: row.Bound}
			return
		}
	}
	point.Refusal = "the plan could not time it at every size"
	if _, err := c.predictor.Run(c.calls[i], c.settings); err != nil {
		point.Refusal = err.Error()
	}
}

// study answers the cases in turn, since each spreads its own work over the cores.
func study(described predict.Calls, axes []Axis, cases []*Case, answer func(*Case) error) (*Study, error) {
	calls := cases[slices.IndexFunc(cases, func(c *Case) bool { return c.err == nil })].calls
	for _, c := range cases {
		for _, call := range calls {
			c.Points = append(c.Points, Point{Op: call.Op, Bytes: call.Bytes})
		}
		if c.err == nil {
			c.err = answer(c)
		}
		if _, refused := errors.AsType[*input.Error](c.err); refused {
			c.refuse()
		} else if c.err != nil {
			return nil, c.err
		}
	}
	s := &Study{Calls: described, Axes: axes, Cases: cases, Baseline: slices.IndexFunc(cases, func(c *Case) bool { return c.err == nil })}
	if s.Baseline < 0 {
		return nil, cases[0].err
	}
	for _, c := range cases {
		c.compare(cases[s.Baseline])
	}
	s.conclude()
	s.gatherNotes()
	return s, nil
}

func (c *Case) refuse() {
	c.Refusal = c.err.Error()
	for i := range c.Points {
		c.Points[i].Refusal = c.Refusal
	}
}

func (c *Case) compare(baseline *Case) {
	var ops []model.Op
	logs := map[model.Op][]float64{}
	for i, point := range c.Points {
		ratio := 0.0
		if other := baseline.Points[i]; point.Outcome != nil && other.Outcome != nil && other.Time > 0 {
			ratio = float64(point.Time / other.Time)
			point.Ratio = ratio
		}
		ops, logs[point.Op] = lists.AppendNew(ops, point.Op), append(logs[point.Op], math.Log(ratio))
	}
	for _, op := range ops {
		// A missing ratio's logarithm is minus infinity, which makes the mean 0.
		c.Means = append(c.Means, Mean{Op: op, Ratio: math.Exp(stat.Mean(logs[op], nil))})
	}
}

// gatherNotes gathers the caveats, and points out an axis that changes nothing.
func (s *Study) gatherNotes() {
	s.Notes, s.Caveats = []string{}, []string{}
	for _, c := range s.Cases {
		if c.Simulation != nil {
			s.Caveats = lists.AppendNew(s.Caveats, c.Simulation.Caveats...)
		}
		if c.Plan != nil {
			s.Caveats = lists.AppendNew(s.Caveats, c.Plan.Caveats...)
		}
	}
	var while string
	if slices.ContainsFunc(s.Conclusions, func(c Conclusion) bool { return c.Together != nil }) {
		while = ", which are of the group alone"
	}
	for i, axis := range s.Axes {
		if len(axis.Values) > 1 && !s.matters(i) {
			s.Notes = append(s.Notes, axis.Key+" changes none of these times"+while+".")
		}
	}
}

// matters reports whether any two cases that differ only in the axis have different times.
func (s *Study) matters(axis int) bool {
	same := func(a, b Point) bool { return sameTime(a.estimate().Time, b.estimate().Time) }
	for _, a := range s.Cases {
		for _, b := range s.Cases {
			if a.differsOnlyIn(axis, b.Variant) && !slices.EqualFunc(a.Points, b.Points, same) {
				return true
			}
		}
	}
	return false
}
