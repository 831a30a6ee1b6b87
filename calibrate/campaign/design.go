package campaign

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"hcclsim/algorithms"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/predict"
	"hcclsim/topology"
)

// Request says what a campaign should measure.
type Request struct {
	Suite    Suite
	Fixed    env.Settings // what every run has set, unless it is there to vary that
	DType    model.DType
	MaxSize  model.Bytes
	Repeats  int
	Progress predict.Progress
}

const (
	sizeFactor = 4
	// alignedShare is a rank's share of the smallest size. The larger ones inherit its alignment.
	alignedShare = 1 * model.KiB
	// An unaligned sweep starts one element above this share, so each size is 4 times better aligned than the last.
	unalignedShare = 64 * model.KiB
	smallBuffer    = 4 * model.MiB
	// LeastMaxSize is the least MaxSize at which rates stand out from latencies, and the small buffer loops.
	LeastMaxSize = 4 * smallBuffer
)

var (
	// coreOps between them have every mechanism; the other ops are made of the same steps.
	coreOps = []model.Op{model.AllGather, model.AllReduce, model.ReduceScatter, model.AllToAll, model.Broadcast}
	// unalignedOps copy, reduce on arrival, and write to several peers.
	unalignedOps = []model.Op{model.AllGather, model.ReduceScatter, model.AllToAll}
)

// Design chooses the runs for a cluster. On each stage it asks the library what every op and setting would
// run, and keeps only enough of them to reach each executor, algorithm and expansion mode once.
func Design(ctx context.Context, cluster *topology.Cluster, request Request) (*Campaign, error) {
	d := designer{
		Request: request, bench: benchmarkFor(cluster.Product(), request.Suite), product: cluster.Product(),
		batch: predict.NewBatch(), reached: map[aim]bool{},
	}
	for _, s := range stages(cluster) {
		group, err := s.group(cluster)
		if err != nil {
			return nil, err
		}
		if err := d.addStage(s, predict.New(group, predict.Options{})); err != nil {
			return nil, err
		}
	}
	if len(d.trials) == 0 {
		return nil, d.bench.nothingToRun()
	}
	var answers []predict.Answer
	for _, t := range d.trials {
		answers = append(answers, t.answers...)
	}
	if err := cmp.Or(d.batch.Time(ctx, request.Progress, answers...), predict.FirstRefusal(answers)); err != nil {
		return nil, err
	}
	runs := make([]Run, len(d.trials))
	for i, t := range d.trials {
		runs[i] = t.run()
		maps.Copy(runs[i].Env, d.bench.unmodelled)
	}
	return newCampaign(d.bench, cluster, runs, request.Repeats), nil
}

// newCampaign repeats the whole list rather than each run, so that a slow spell of the cluster shows as noise.
func newCampaign(bench *benchmark, cluster *topology.Cluster, runs []Run, repeats int) *Campaign {
	c := &Campaign{Benchmark: bench.name, Product: cluster.Product().String(), Release: cluster.CANN().Rules}
	if bench.implied != nil {
		for i, run := range runs {
			runs[i].Env = bench.implied(cluster.Product())
			maps.Copy(runs[i].Env, run.Env)
		}
	}
	for repeat := 1; repeat <= repeats; repeat++ {
		for i, run := range runs {
			run.Name, run.Repeat = fmt.Sprintf("%02d-%v-%dranks-r%d", i+1, run.Op, run.Ranks, repeat), repeat
			c.Runs = append(c.Runs, run)
		}
	}
	return c
}

type designer struct {
	Request
	bench   *benchmark
	product model.Product
	batch   *predict.Batch
	reached map[aim]bool
	trials  []trial
}

// aim is something that one run at least should reach.
type aim struct {
	stage string // empty if any stage will do
	what  string
}

// trial is a run that the campaign might make.
type trial struct {
	stage     stage
	predictor *predict.Predictor
	op        model.Op
	dtype     model.DType
	settings  env.Settings
	sizes     Sweep
	remark    string
	answers   []predict.Answer // what the library does at each size
}

func (d *designer) addStage(s stage, predictor *predict.Predictor) error {
	library, err := predictor.Library()
	if err != nil {
		return err
	}
	base := trial{stage: s, predictor: predictor, dtype: d.DType, settings: d.Fixed, sizes: d.sweep(s, alignedShare)}
	var offers []trial
	for _, op := range coreOps {
		for _, settings := range d.settings(library, s, op) {
			offer := base
			offer.op, offer.settings = op, settings
			offers = d.appendIfRunnable(offers, offer)
		}
	}
	// The defaults come first: they are what jobs run, and still measure the links if a CANN build refuses the rest.
	d.cover(slices.DeleteFunc(slices.Clone(offers), func(t trial) bool { return t.settings != d.Fixed }))
	d.cover(offers)
	if s.role == oneServer && !d.bench.protocols {
		d.addProbes(base)
	}
	return nil
}

// settings lists what is worth trying for an op on a stage, the library's default first.
func (d *designer) settings(library algorithms.Library, s stage, op model.Op) []env.Settings {
	list := []env.Settings{d.Fixed}
	if s.role == algorithm || d.bench.protocols && s.role != oneLink && op == model.AllReduce {
		list = append(list, library.Candidates(op, d.Fixed)...)
	}
	for _, alternative := range library.Alternatives(d.Fixed) {
		if alternative.Advisable {
			list = append(list, alternative.Settings)
		}
	}
	return list
}

// addProbes adds the runs that differ from an earlier one in one mechanism alone.
func (d *designer) addProbes(base trial) {
	for _, op := range unalignedOps {
		probe := base
		probe.op, probe.sizes, probe.remark = op, d.sweep(base.stage, unalignedShare+d.DType.Size()), "unaligned"
		d.trials = d.appendIfRunnable(d.trials, probe)
	}
	base.op, base.settings.BuffSize, base.remark = model.AllReduce, smallBuffer, "small buffer"
	d.trials = d.appendIfRunnable(d.trials, base)
}

func (d *designer) sweep(s stage, share model.Bytes) Sweep {
	sweep := Sweep{First: share * model.Bytes(s.Ranks), Factor: sizeFactor, Count: 1}
	for sweep.Last() <= d.MaxSize/sizeFactor {
		sweep.Count++
	}
	return sweep
}

// appendIfRunnable leaves out a trial that the benchmark lacks, or that the library refuses at any size.
func (d *designer) appendIfRunnable(trials []trial, t trial) []trial {
	if !d.bench.runs(d.product, t.op, t.stage.Placement) {
		return trials
	}
	for i := range t.sizes.Count {
		call := model.Call{Op: t.op, Bytes: t.sizes.size(i), DType: t.dtype}
		t.answers = append(t.answers, d.batch.Ask(t.predictor, model.Queued, predict.Query{Call: call, Settings: t.settings}))
	}
	if predict.FirstRefusal(t.answers) != nil {
		return trials
	}
	return append(trials, t)
}

// cover takes the offer that reaches most new aims, the earliest among equals, until none adds any.
func (d *designer) cover(offers []trial) {
	for {
		var best trial
		var most []aim
		for _, offer := range offers {
			if fresh := slices.DeleteFunc(d.aims(offer), func(a aim) bool { return d.reached[a] }); len(fresh) > len(most) {
				best, most = offer, fresh
			}
		}
		if len(most) == 0 {
			return
		}
		for _, a := range most {
			d.reached[a] = true
		}
		d.trials = append(d.trials, best)
	}
}

func (d *designer) aims(t trial) []aim {
	var aims []aim
	add := func(stage, kind, name string) {
		if a := (aim{stage, kind + " " + name}); name != "" && !slices.Contains(aims, a) {
			aims = append(aims, a)
		}
	}
	if d.bench.protocols && t.op == model.AllReduce { // a protocol's hops show at the first size, and its rate at the last
		add(t.stage.name, "latency", t.answers[0].Run.Executor)
		add(t.stage.name, "rate", t.answers[len(t.answers)-1].Run.Executor)
	}
	for _, answer := range t.answers {
		run := answer.Run
		add(t.stage.name, "expansion", run.Driver.String())
		if t.stage.role != oneLink {
			add("", "executor", t.op.String()+" "+run.Executor)
		}
		if t.stage.role == algorithm {
			add("", "level1", run.Level1)
			add("", "level2", run.Level2)
		}
	}
	return aims
}

// run turns a timed trial into a run, with the times that the estimate and the deadline rest on.
func (t trial) run() Run {
	run := Run{
		Purpose: strings.TrimSuffix(t.stage.name+", "+t.remark, ", "), Op: t.op, Placement: t.stage.Placement,
		DType: t.dtype, Env: predict.VariablesOf(t.settings), Timing: model.Queued, Sizes: t.sizes,
	}
	for _, answer := range t.answers {
		run.Predicted = append(run.Predicted, answer.Time)
	}
	return run
}
