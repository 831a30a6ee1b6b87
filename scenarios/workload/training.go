package workload

import (
	"cmp"
	"fmt"
	"slices"
)

// The ways in which tokens reach their experts.
const (
	allGatherDispatcher = "allgather"
	allToAllDispatcher  = "alltoall"
	sequenceDispatcher  = "alltoall_seq"
)

// overlaps is the options that move traffic behind compute.
type overlaps struct{ gradients, parameters, pipeline, experts bool }

// training is one optimizer step of a job whose ranks are laid out as Megatron's.
type training struct {
	*job
	sequence, microBatch int
	microBatches         int // in one step
	globalBatch          int // 0 if the file gives the micro-batches instead
	layers               int // the model's, with any padding
	recompute            Recompute
	ulysses              int // the part of cp that exchanges heads; the rest passes keys and values round a ring
	dispatcher           string
	splitShared          bool
	imbalance            float64
	overlap              overlaps
	reduction            gradientSettings
}

// train counts one step's traffic.
func (j *job) train() (Workload, error) {
	t := newTraining(j, j.file.Training)
	if err := t.checkKeys(); err != nil {
		return Workload{}, err
	}
	if err := cmp.Or(t.checkLayout(), t.checkScheme()); err != nil {
		return Workload{}, err
	}
	w, err := j.workload(t.addTraffic(), nil)
	w.Training = t.resolved()
	return w, err
}

func (t *training) checkLayout() error { return cmp.Or(t.checkBatch(), t.checkShape()) }

// addTraffic returns a micro-batch's activations.
func (t *training) addTraffic() tensor {
	t.addTensorParallel()
	t.addContextParallel()
	t.addExpertParallel()
	t.addPipeline()
	t.addDataParallel()
	t.addScalars()
	t.adaptBuffers()
	return t.hiddenStates(t.microBatch * t.sequence)
}

// newTraining fills in the defaults.
func newTraining(j *job, spec *TrainingSpec) *training {
	overlapped := func(what string) bool { return slices.Contains(spec.Overlap, what) }
	t := &training{
		job:          j,
		sequence:     spec.Sequence,
		microBatch:   max(spec.MicroBatch, 1),
		microBatches: max(spec.Accumulation, 1),
		globalBatch:  spec.GlobalBatch,
		layers:       cmp.Or(spec.PaddedLayers, j.model.layers),
		recompute:    spec.recompute(),
		ulysses:      max(spec.Ulysses, 1),
		dispatcher:   cmp.Or(spec.Dispatcher, allToAllDispatcher),
		splitShared:  valueOr(spec.SplitSharedExpert, true),
		imbalance:    cmp.Or(spec.Imbalance, 1),
		overlap:      overlaps{overlapped("gradients"), overlapped("parameters"), overlapped("pipeline"), overlapped("experts")},
		reduction:    newGradientSettings(j, spec),
	}
	if j.framework.isMegatron() {
		t.dispatcher = cmp.Or(spec.Dispatcher, allGatherDispatcher)
		t.overlap.pipeline = t.overlap.pipeline || j.virtual > 1 && !spec.NoPipelineOverlap
	}
	if spec.TPExtendEP {
		t.ep, t.etp = t.ep*t.tp, 1
	}
	if spec.CPAlgorithm == "ulysses" {
		t.ulysses = j.cp
	}
	if t.globalBatch > 0 {
		t.microBatches = t.globalBatch / (t.microBatch * j.dp)
	}
	return t
}

func (t *training) checkBatch() error {
	samples := t.microBatch * t.dp
	return t.file.check(
		rule{
			t.globalBatch%samples != 0, "training.global_batch",
			fmt.Sprintf("%d is not a multiple of micro_batch %d x dp %d", t.globalBatch, t.microBatch, t.dp),
			fmt.Sprintf("use a multiple of %d, such as %s", samples, nearestMultiples(t.globalBatch, samples)),
		},
		rule{t.microBatch*t.sequence > mostTokens, "training.micro_batch", fmt.Sprintf("holds more than %d tokens", mostTokens), "check it and the sequence"},
		divides("parallel.cp", t.cp, t.sequence, "tokens of a sequence"),
		divides("parallel.tp", max(countIf(t.sp, t.tp), 1), t.sequence/t.cp, "tokens that sp splits"),
	)
}

func (t *training) checkShape() error {
	stages, experts := t.pp*t.virtual, t.model.Experts > 0
	noops := slices.Sorted(slices.Values(t.file.Training.NoopLayers))
	uneven, listed := t.file.Training.StageLayers, 0
	for _, count := range uneven {
		listed += count
	}
	return t.file.check(
		rule{
			uneven != nil && (len(uneven) != t.pp || listed != t.layers), "training.stage_layers",
			fmt.Sprintf("has %d layers in %d stages, but the job has %d in %d", listed, len(uneven), t.layers, t.pp), "give one count for each stage",
		},
		rule{
			noops != nil && (len(slices.Compact(noops)) != t.layers-t.model.layers || slices.Max(noops) >= t.layers), "training.noop_layers",
			fmt.Sprintf("does not leave the model's %d layers among the %d that the stages share", t.model.layers, t.layers),
			"list each empty layer by its place, from 0, and count it in the padded layers",
		},
		rule{t.virtual > 1 && t.pp == 1, "parallel.virtual_stages", "needs a pipeline, and pp is 1", "raise pp, or remove it"},
		rule{
			uneven == nil && t.layers%stages != 0, "parallel.pp",
			fmt.Sprintf("pp %d x virtual_stages %d does not divide the %d layers", t.pp, t.virtual, t.layers),
			fmt.Sprintf("make their product %s, or set `padded_layers: %d` under training", NearestDivisors(stages, t.layers), ceilDiv(t.layers, stages)*stages),
		},
		rule{t.overlap.pipeline && t.virtual == 1, "training.overlap", "only an interleaved pipeline overlaps its messages", "set virtual_stages, or remove `pipeline`"},
		rule{t.overlap.experts && !experts, "training.overlap", "names experts, but the model has none", "remove `experts`"},
		divides("parallel.tp", t.tp, t.model.kvHeads, "key and value heads"),
		divides("training.ulysses", t.ulysses, t.cp, "ranks of cp"),
		divides("parallel.cp", t.ulysses, t.model.heads/t.tp, "attention heads of a tp rank, which Ulysses splits"),
		divides("parallel.ep", t.ep, t.model.Experts, "experts"),
		rule{
			t.ranks()%(t.etp*t.ep*t.pp) != 0, "parallel.ep",
			fmt.Sprintf("etp %d x ep %d x pp %d does not divide the %d ranks", t.etp, t.ep, t.pp, t.ranks()), "lower ep or etp (which defaults to tp)",
		},
		rule{
			t.replicasOutermost() && t.pp > 1 && experts && t.etp*t.ep != t.tp*t.cp, "parallel.order",
			fmt.Sprintf("puts a stage's experts on other ranks than its attention, since etp %d x ep %d is not tp %d x cp %d", t.etp, t.ep, t.tp, t.cp),
			"remove it, or make the two equal",
		},
		rule{t.virtual > t.layers && t.virtual > 1, "parallel.virtual_stages", fmt.Sprintf("is more than the %d layers", t.layers), "lower it"},
		rule{experts && t.tp > 1 && !t.sp, "parallel.sp", "is off, but experts under tp are counted with sequence parallelism only", "set `sp: true`"},
	)
}

// denseLayout numbers the ranks. FSDP's hybrid sharding cuts dp into shards and replicas.
func (t *training) denseLayout() layout {
	shards := max(t.reduction.shardSize, 1)
	return t.withPipeline(
		layout{{tensorAxis, t.tp}, {ulyssesAxis, t.ulysses}, {ringAxis, t.cp / t.ulysses}},
		layout{{shardAxis, shards}, {dataAxis, t.dp / shards}})
}

// expertLayout divides the same ranks in another way.
func (t *training) expertLayout() layout {
	return t.withPipeline(layout{{tensorAxis, t.etp}, {expertAxis, t.ep}}, layout{{dataAxis, t.ranks() / (t.etp * t.ep * t.pp)}})
}

func (t *training) replicasOutermost() bool { return t.file.Parallel.Order == "tp_pp_dp" }

// withPipeline puts the pipeline outermost, unless the job asks for its replicas there.
func (t *training) withPipeline(inner, replicas layout) layout {
	stages := layout{{pipelineAxis, t.pp}}
	if t.replicasOutermost() {
		return slices.Concat(inner, stages, replicas)
	}
	return slices.Concat(inner, replicas, stages)
}

// tokens is those of one micro-batch on one cp rank.
func (t *training) tokens() int { return t.microBatch * t.sequence / t.cp }
