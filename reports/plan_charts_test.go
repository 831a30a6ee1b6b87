package reports

import (
	"fmt"
	"testing"

	"hcclsim/algorithms"
	"hcclsim/model"
	"hcclsim/planner/algo"
	"hcclsim/planner/predict"
)

func TestCurvesFollowACandidateAcrossExecutors(t *testing.T) {
	option := func(executor, level1 string, time model.Time) algo.Option {
		return algo.Option{Choice: algorithms.Choice{Executor: executor, Level1: level1}, Estimate: predict.Estimate{Time: time}}
	}
	row := func(size model.Bytes, candidates ...algo.Option) algo.Row {
		return algo.Row{Op: model.AllReduce, Bytes: size, Bound: 1, Default: candidates[0], Candidates: candidates}
	}
	curves := Plan{Inputs: predict.Inputs{Ranks: 4}, Plan: &algo.Plan{Terms: algorithms.Terms{Name: "HCCL"}, Rows: []algo.Row{
		row(4000, option("Large", "ring", 8), option("Large", "NB", 6)),
		row(1000, option("Small", "NHR", 2)),
		row(2000, option("Small", "NHR", 4), option("Small", "NB", 5), option("Small", "ring", 7)),
	}}}.curves()[0]

	latency, got := curves.latency(), ""
	for _, series := range latency.Series {
		got += fmt.Sprintln(series.Name, series.Points)
	}
	const want = `HCCL's default [{1000 2} {2000 4} {4000 8}]
physical limit [{1000 1} {2000 1} {4000 1}]
NB [{1000 NaN} {2000 5} {4000 6}]
ring [{1000 NaN} {2000 7} {4000 8}]
`
	if got != want || fmt.Sprint(latency.Marks) != "[{4000 Large}]" {
		t.Errorf("got marks %v and\n%swant\n%s", latency.Marks, got, want)
	}
	// 1000 bytes in 2 µs, times 2(n-1)/n for an allreduce.
	if rate := curves.bandwidth().Series[0].Points[0].Y; fmt.Sprintf("%.6g", rate) != "7.5e+08" {
		t.Errorf("bus bandwidth is %g", rate)
	}
}
