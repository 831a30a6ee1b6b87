package campaign

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"hcclsim/internal/input"
	"hcclsim/internal/lists"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/predict"
	"hcclsim/topology"
)

// The purposes of a verification's runs, which alternate in this order.
const (
	defaultSide = "default"
	planSide    = "plan"
)

// Plan is what a verification needs of the JSON of `plan`.
type Plan struct {
	file   string
	Inputs struct {
		Topology, Product, Group, DType, Reduce, Counts string
		Ranks, Root                                     int
		Imbalance                                       float64
		ZeroCopy                                        bool `json:"zero_copy"`
		Capture                                         bool
		CANN                                            model.Release
	}
	Env  predict.Variables
	Rows []planRow
}

type planRow struct {
	Op                string
	Bytes             model.Bytes
	Default, Deployed struct {
		Time model.Time `json:"time_us"`
		Env  predict.Variables
	}
}

// ReadPlan reads a plan, and refuses one that a campaign cannot measure.
func ReadPlan(file string) (*Plan, error) {
	data, err := input.ReadText(file)
	if err != nil {
		return nil, err
	}
	p := &Plan{file: file}
	const fix = "write it with `hcclsim plan --format json`"
	if err := input.DecodeJSON(file, data, p, fix); err != nil {
		return nil, err
	}
	unusable := func(row planRow) bool {
		return row.Bytes < 1 || row.Bytes > model.TiB || row.Default.Time <= 0 || row.Deployed.Time <= 0
	}
	switch in := p.Inputs; {
	case len(p.Rows) == 0 || slices.ContainsFunc(p.Rows, unusable):
		return nil, p.refuse("rows", "must each have a size up to 1 TiB, and a default and a deployed time", fix)
	case maps.Equal(p.Env, p.Rows[0].Default.Env):
		return nil, p.refuse("env", "keeps the default", "there is nothing to verify")
	case in.Counts != "" || in.Imbalance > 1 || in.ZeroCopy || in.Capture || in.Root != 0 || in.Reduce != model.Sum.String():
		return nil, p.refuse("inputs", "has calls that a campaign does not make",
			"plan without --counts, --imbalance, --zero-copy, --capture, --root and --reduce")
	}
	return p, nil
}

func (p *Plan) refuse(field, problem, fix string) error {
	return &input.Error{File: p.file, Field: field, Problem: problem, Fix: fix}
}

// Campaign measures each of the plan's ops with the default and with the plan's variables in turn.
// It also names the ops that the benchmark cannot run.
func (p *Plan) Campaign(cluster *topology.Cluster, suite Suite, repeats int) (c *Campaign, leftOut []model.Op, err error) {
	bench, base := benchmarkFor(cluster.Product(), suite), Run{Timing: model.Queued}
	if base.Placement, err = p.placement(cluster); err != nil {
		return nil, nil, err
	}
	if planned, rules := p.Inputs.CANN, cluster.CANN().Rules; planned.Named() && planned != rules {
		return nil, nil, p.refuse("inputs.cann", fmt.Sprintf("the plan is for CANN %v, and the rules of %v apply here", planned, rules),
			fmt.Sprintf("plan again with --cann %v", rules))
	}
	if base.DType, err = model.ParseDType(p.Inputs.DType); err != nil {
		return nil, nil, p.refuse("inputs.dtype", err.Error(), "")
	}
	for _, variables := range []predict.Variables{p.Env, p.Rows[0].Default.Env} {
		if _, _, err := env.Parse(cluster.Product(), variables.Sorted()); err != nil {
			return nil, nil, p.refuse("env", err.Error(), "")
		}
	}
	var runs []Run
	for rows := p.Rows; len(rows) > 0; rows = rows[base.Sizes.Count:] {
		if base.Op, err = model.ParseOp(rows[0].Op); err != nil {
			return nil, nil, p.refuse("rows", err.Error(), "")
		}
		base.Sizes = leadingSweep(rows, bench.firstSize(base.Op, base.Ranks, rows[0].Bytes))
		if bench.runs(cluster.Product(), base.Op, base.Placement) {
			runs = append(runs, p.sides(base, rows[:base.Sizes.Count])...)
		} else {
			leftOut = lists.AppendNew(leftOut, base.Op)
		}
	}
	if len(runs) == 0 {
		return nil, nil, p.refuse("rows", bench.name+" can run none of these ops on these ranks", "plan other ops")
	}
	return newCampaign(bench, cluster, runs, repeats), leftOut, nil
}

func (p *Plan) sides(base Run, rows []planRow) []Run {
	before, after := base, base
	before.Purpose, before.Env = defaultSide, p.Rows[0].Default.Env
	after.Purpose, after.Env = planSide, p.Env
	for _, row := range rows {
		before.Predicted = append(before.Predicted, row.Default.Time)
		after.Predicted = append(after.Predicted, row.Deployed.Time)
	}
	return []Run{before, after}
}

// leadingSweep takes rows for as long as doubling the first size stays within 5% of theirs.
func leadingSweep(rows []planRow, first model.Bytes) Sweep {
	sweep := Sweep{First: first, Factor: 2, Count: 1}
	for _, row := range rows[1:] {
		if off := sweep.size(sweep.Count) - row.Bytes; row.Op != rows[0].Op || max(off, -off) > row.Bytes/20 {
			break
		}
		sweep.Count++
	}
	return sweep
}

// placement finds the plan's ranks on the cluster.
func (p *Plan) placement(cluster *topology.Cluster) (Placement, error) {
	size, stride, err := topology.ParseGroup(cmp.Or(p.Inputs.Group, fmt.Sprint(cluster.Ranks())))
	if err != nil {
		return Placement{}, p.refuse("inputs.group", err.Error(), "")
	}
	group, err := cluster.Group(size, stride)
	if err != nil || size != p.Inputs.Ranks || p.Inputs.Product != cluster.Product().String() {
		return Placement{}, p.refuse("inputs", fmt.Sprintf("is for %d ranks of %s, which this topology is not", p.Inputs.Ranks, p.Inputs.Product),
			"name the plan's topology with --topo")
	}
	placement := Placement{Ranks: size, Servers: group.Place(size-1).Server + 1, Stride: stride}
	perServer := placement.perServer()
	if perServer == 1 {
		placement.Stride = 1
	}
	for rank := range size {
		if at := group.Place(rank); perServer == 0 || at.Server != rank/perServer || at.Device != rank%perServer*stride {
			return Placement{}, p.refuse("inputs", "has ranks that do not use the same devices on each of the first servers",
				"plan for a --group that does, as a run has one list of devices")
		}
	}
	return placement, nil
}
