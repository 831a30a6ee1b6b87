package reports

import (
	"maps"
	"strconv"
	"strings"

	"hcclsim/calibrate/campaign"
	"hcclsim/model/env"
	"hcclsim/planner/predict"
)

// Campaign is the report of `calibrate run`.
type Campaign struct {
	Topology string `json:"topology"`
	campaign.Status
}

func (r Campaign) print(p *page) {
	var rows [][]string
	common := r.commonVariables()
	for _, trial := range r.Trials {
		var values []string
		for _, v := range trial.Env.Sorted() {
			if _, everywhere := common[v.Name]; !everywhere {
				values = append(values, shortVariable(v))
			}
		}
		rows = append(rows, []string{
			trial.Purpose, trial.Op.String(), strconv.Itoa(trial.Ranks),
			strconv.Itoa(trial.Finished) + "/" + strconv.Itoa(trial.Repeats), orDash(strings.Join(values, " ")),
		})
	}
	p.table("", []column{text("measures"), text("op"), number("ranks"), number("done"), text("variables")}, rows)
	p.blank()
	if len(common) > 0 {
		p.item("Every run has ", "%s", assignments(common))
	}
	printStatus(p, r.Status)
	if r.Finished > 0 {
		p.prose("Fit the costs to it with `hcclsim calibrate fit`, giving it the same --topo and this folder.")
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

func printStatus(p *page, status campaign.Status) {
	for _, failure := range status.Failures {
		p.item("Failed: ", "%s: %s", failure.Log, failure.Problem)
	}
	p.prose("%d of %d runs are finished, in %s.", status.Finished, status.Runs, status.Folder)
	if status.NeedHosts > 0 {
		p.prose("%d need more servers than were given: name them with --hostfile, and run the command again.", status.NeedHosts)
	}
}

func (r Campaign) records() [][]string {
	records := [][]string{{"purpose", "op", "ranks", "servers", "stride", "first_bytes", "last_bytes", "env", "repeats", "finished"}}
	for _, t := range r.Trials {
		records = append(records, []string{
			t.Purpose, t.Op.String(), strconv.Itoa(t.Ranks), strconv.Itoa(t.Servers), strconv.Itoa(t.Stride),
			exactBytes(t.Sizes.First), exactBytes(t.Sizes.Last()), assignments(t.Env), strconv.Itoa(t.Repeats), strconv.Itoa(t.Finished),
		})
	}
	return records
}

// Verification is the report of `calibrate run --verify`.
type Verification struct {
	campaign.Status
	Ops []campaign.OpGain `json:"ops"`
}

func (r Verification) print(p *page) {
	var sizes, ops [][]string
	for _, op := range r.Ops {
		for _, size := range op.Sizes {
			sizes = append(sizes, append([]string{op.Op.String(), size.Bytes.String(), size.Default.String(), size.Planned.String()}, gainCells(size.Gain)...))
		}
		ops = append(ops, append([]string{op.Op.String(), strconv.Itoa(op.Repeats)}, gainCells(op.Gain)...))
	}
	if len(ops) > 0 {
		gains := []column{number("predicted gain"), number("measured"), number("95% interval"), text("verdict")}
		p.table("", append([]column{text("op"), number("size"), number("default"), number("plan")}, gains...), sizes)
		p.blank()
		p.prose("Over all sizes:")
		p.table("", append([]column{text("op"), number("repeats")}, gains...), ops)
		p.blank()
		p.prose("A gain is the share of the default's time that the plan saves. Intervals come from the spread between " +
			"repeats, so about one size in twenty seems to change by chance; more --repeats narrow them.")
	}
	printStatus(p, r.Status)
}

func gainCells(g campaign.Gain) []string {
	return []string{percent(g.Predicted), percent(g.Measured), span(percent(g.Low), percent(g.High)), strings.ReplaceAll(string(g.Verdict), "_", " ")}
}

func (r Verification) records() [][]string {
	records := [][]string{{"op", "bytes", "repeats", "default_us", "plan_us", "predicted_gain", "gain", "gain_low", "gain_high", "verdict"}}
	for _, op := range r.Ops {
		for _, s := range op.Sizes {
			records = append(records, []string{
				op.Op.String(), exactBytes(s.Bytes), strconv.Itoa(op.Repeats), exact(s.Default), exact(s.Planned),
				exact(s.Predicted), exact(s.Measured), exact(s.Low), exact(s.High), string(s.Verdict),
			})
		}
	}
	return records
}
