package reports

import (
	"maps"
	"strconv"
	"strings"

	"hcclsim/calibrate/campaign"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/predict"
)

// Campaign is the report of `calibrate run`.
type Campaign struct {
	Topology string `json:"topology"`
	campaign.Status
}

func (r Campaign) build(b builder) {
	rows := newTable("measures", "op", "ranks", "done", "variables")
	common := r.commonVariables()
	for _, trial := range r.Trials {
		var values []string
		for _, v := range trial.Env.Sorted() {
			if _, everywhere := common[v.Name]; !everywhere {
				values = append(values, shortVariable(v))
			}
		}
		rows.add(
			textCell(trial.Purpose), nameCell(trial.Op), countCell(trial.Ranks),
			amountCell(strconv.Itoa(trial.Finished)+"/"+strconv.Itoa(trial.Repeats)), textCell(orDash(strings.Join(values, " "))),
		)
	}
	b.table(rows)
	b.gap()
	if len(common) > 0 {
		b.item("Every run has ", "%s", assignments(common))
	}
	addStatus(b, r.Status)
	if r.Finished > 0 && r.Rounds > 0 {
		b.prose("For a verdict on each server, give `hcclsim diagnose` the same --topo and this folder.")
	} else if r.Finished > 0 {
		b.prose("Fit the costs to it with `hcclsim calibrate fit`, giving it the same --topo and this folder.")
	}
}

func (r Campaign) commonVariables() predict.Variables {
	if len(r.Trials) == 0 {
		return nil
	}
	common := maps.Clone(r.Trials[0].Env)
	for _, trial := range r.Trials {
		maps.DeleteFunc(common, func(name, value string) bool { return trial.Env[name] != value })
	}
	return common
}

// shortVariable drops the library's name, and NCCL's leading entry for the ops that are not named.
func shortVariable(v env.Var) string {
	if name, found := strings.CutPrefix(v.Name, "NCCL_"); found {
		return name + "=" + v.Value[strings.Index(v.Value, ";")+1:]
	}
	return strings.TrimPrefix(v.String(), "HCCL_")
}

func addStatus(b builder, status campaign.Status) {
	for _, failure := range status.Failures {
		b.item("Failed: ", "%s: %s", failure.Log, failure.Problem)
	}
	b.prose("%d of %d runs are finished, in %s.", status.Finished, status.Runs, status.Folder)
	if status.Start != nil {
		addStart(b, *status.Start)
	}
	if status.NeedHosts > 0 && len(status.Failures) == 0 { // more servers would not mend a failure
		b.prose("%d need more servers than were given: name them with --hostfile, and run the command again.", status.NeedHosts)
	}
}

func addStart(b builder, start campaign.Start) {
	b.gap()
	if start.Nodes == 1 {
		b.prose("Start the benchmark on the server, with all its devices free:")
	} else {
		b.prose("Start the benchmark on each of the topology's first %d servers, with all their devices free. NODE_RANK counts them "+
			"from 0 in the topology's order, and MASTER_ADDR is the address of node 0. That node needs the folder, and keeps "+
			"the results in it; the others need only benchmark.py.", start.Nodes)
	}
	b.gap()
	b.code("  " + start.Command)
	b.gap()
	b.prose("Starting it again resumes. With --rehearse at the end, it tries the launch on CPUs and measures no device. " +
		"Afterwards, the same `hcclsim calibrate run` reports on the folder.")
}

func (r Campaign) data() *table {
	rows := newTable("purpose", "op", "ranks", "servers", "stride", "first_bytes", "last_bytes", "env", "repeats", "finished")
	for _, t := range r.Trials {
		rows.add(
			textCell(t.Purpose), nameCell(t.Op), countCell(t.Ranks), countCell(t.Servers), countCell(t.Stride),
			bytesCell(t.Sizes.First), bytesCell(t.Sizes.Last()), textCell(assignments(t.Env)), countCell(t.Repeats), countCell(t.Finished),
		)
	}
	return rows
}

// Verification is the report of `calibrate run --verify`.
type Verification struct {
	campaign.Status
	Ops []campaign.OpGain `json:"ops"`
}

func (r Verification) build(b builder) {
	sizes := newTable(append([]string{"op", "size", "default", "plan"}, gainTitles()...)...)
	ops := newTable(append([]string{"op", "repeats"}, gainTitles()...)...)
	for _, op := range r.Ops {
		for _, s := range op.Sizes {
			sizes.add(append([]cell{nameCell(op.Op), bytesCell(s.Bytes), timeCell(s.Default), timeCell(s.Planned)}, gainCells(s.Gain)...)...)
		}
		ops.add(append([]cell{nameCell(op.Op), countCell(op.Repeats)}, gainCells(op.Gain)...)...)
	}
	if !ops.empty() {
		b.table(sizes)
		b.gap()
		b.prose("Over all sizes:")
		b.table(ops)
		b.gap()
		b.prose("A gain is the share of the default's time that the plan saves. Intervals come from the spread between " +
			"repeats, so about one size in twenty seems to change by chance; more --repeats narrow them.")
	}
	addStatus(b, r.Status)
}

func gainTitles() []string { return []string{"predicted gain", "measured", "95% interval", "verdict"} }

func gainCells(g campaign.Gain) []cell {
	return []cell{
		shareCell(g.Predicted), shareCell(g.Measured), amountCell(span(model.Percent(g.Low), model.Percent(g.High))),
		textCell(strings.ReplaceAll(string(g.Verdict), "_", " ")),
	}
}

func (r Verification) data() *table {
	rows := newTable("op", "bytes", "repeats", "default_us", "plan_us", "predicted_gain", "gain", "gain_low", "gain_high", "verdict")
	for _, op := range r.Ops {
		for _, s := range op.Sizes {
			rows.add(
				nameCell(op.Op), bytesCell(s.Bytes), countCell(op.Repeats), timeCell(s.Default), timeCell(s.Planned),
				shareCell(s.Predicted), shareCell(s.Measured), shareCell(s.Low), shareCell(s.High), textCell(s.Verdict),
			)
		}
	}
	return rows
}
