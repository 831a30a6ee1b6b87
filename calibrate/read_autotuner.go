package calibrate

import (
	"fmt"
	"slices"
	"strings"

	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/predict"
	"hcclsim/topology"
)

// forcing is the algorithm that the 950's autotuner made HCCL run, in the words of its CSV.
type forcing struct {
	engine, executor, templates string
}

func (f forcing) String() string { return f.engine + " " + f.executor + " " + f.templates }

// engineModes gives the expansion mode of each engine that is modelled.
var engineModes = map[string]string{"aicpu": "AICPU_TS", "aiv": "AIV", "ccusched": "CCU_SCHED", "ccums": "CCU_MS"}

const autotunerTime = "alg_latency(us)"

// autotunerColumns leave the time at 0 in a row that failed. Its size is that of hccl_test, which it ran.
var autotunerColumns = []csvColumn{
	{"op_type", required, func(p *Point, cell string) (err error) {
		p.Op, err = model.ParseOp(strings.ReplaceAll(cell, "_", ""))
		return
	}},
	{"size_bytes", required | numeric, func(p *Point, cell string) (err error) { p.Bytes, err = model.ParseBytes(cell); return }},
	{"data_type", optional, func(p *Point, cell string) (err error) { p.DType, err = model.ParseDType(cell); return }},
	{"reduce_type", optional, func(p *Point, cell string) error {
		p.reduction, _ = model.ParseReduction(cell) // an op that reduces nothing has a placeholder
		return nil
	}},
	{"engine", required, func(p *Point, cell string) error { p.forced.engine = input.Key(cell); return nil }},
	{"algorithm.executor_type", required, func(p *Point, cell string) error { p.forced.executor = input.Key(cell); return nil }},
	{"algorithm.template_type", required, func(p *Point, cell string) error { p.forced.templates = lettersOf(cell); return nil }},
	{"hccl_buffsize", optional | numeric, func(p *Point, cell string) error { return p.set(env.BuffSizeName, cell) }},
	{"ranks.ranks", required | numeric, func(p *Point, cell string) (err error) { p.Ranks, err = parseCount(cell); return }},
	{"ranks.servers", optional | numeric, func(p *Point, cell string) (err error) { p.Servers, err = parseCount(cell); return }},
	{"check_result", optional, func(p *Point, cell string) error {
		p.wrong = !strings.EqualFold(cell, "success") && !strings.EqualFold(cell, "NULL")
		return nil
	}},
	{autotunerTime, optional | numeric, func(p *Point, cell string) error { p.Time, _ = parseMicroseconds(cell); return nil }},
	{"ranks.npus_per_server", optional, skipCell}, {"ranks.pods", optional, skipCell}, {"ranks.super_pods", optional, skipCell},
	{"alg_bandwidth(gb/s)", optional, skipCell}, {"timestamp(ms)", optional, skipCell}, {"timestamp", optional, skipCell},
}

func skipCell(*Point, string) error { return nil }

// lettersOf is a name in lower case, without separators.
func lettersOf(name string) string {
	return strings.ReplaceAll(input.Key(name), ",", "")
}

func isAutotunerCSV(text []byte) bool {
	_, found := input.HeadedTable("", text, []string{autotunerTime})
	return found > 0
}

func readAutotunerCSV(m *Measurements, file string, text []byte, _ Defaults) error {
	before := len(m.Points)
	if err := readCSV(m, file, text, autotunerColumns); err != nil {
		return err
	}
	points := slices.Clone(m.Points[before:])
	m.Points = m.Points[:before]
	for _, p := range points {
		mode, known := engineModes[lettersOf(p.forced.engine)]
		templates, split := env.SplitTemplates(p.forced.templates)
		switch {
		case p.wrong:
			m.fail(p, "its check_result is no success")
		case p.Time == 0:
			m.fail(p, "it has no measured time")
		case !known || !split:
			m.fail(p, fmt.Sprintf("%v is not modelled", p.forced))
		default:
			p.library, p.Vars = "HCCL", append(p.Vars, env.Var{Name: env.ModeName, Value: mode}, env.Var{Name: env.SelectorName, Value: "1"},
				env.Var{Name: env.AlgoName, Value: fmt.Sprintf("%v:%s{%s}", p.Op, p.forced.executor, strings.Join(templates, ","))})
			m.Points = append(m.Points, p)
		}
	}
	return nil
}

func (m *Measurements) fail(p Point, reason string) {
	m.Failed = append(m.Failed, Failure{File: p.File, Line: p.Line, Reason: reason})
}

// DropUnmodelled counts as failed the points whose forced algorithm is not what would be predicted for them,
// so that no algorithm's time is fitted to another's steps.
func (m *Measurements) DropUnmodelled(cluster *topology.Cluster) error {
	forced := slices.DeleteFunc(slices.Clone(m.Points), func(p Point) bool { return p.forced == forcing{} })
	cases, err := Place(cluster, predict.Options{}, forced)
	if err != nil {
		return err
	}
	m.Points = slices.DeleteFunc(m.Points, func(p Point) bool {
		if p.forced == (forcing{}) {
			return false
		}
		predicted := cases[0].Run.Executor
		cases = cases[1:]
		same := lettersOf(predicted) == lettersOf(p.forced.engine+p.Op.String()+p.forced.executor+p.forced.templates)
		if !same {
			m.fail(p, fmt.Sprintf("%v is not modelled for this call, for which %s would be predicted", p.forced, predicted))
		}
		return !same
	})
	return nil
}
