package workload

import (
	"cmp"
	"fmt"
	"slices"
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
	recompute            bool
	ulysses              int // the part of cp that exchanges heads; the rest passes keys and values round a ring
	gatherTokens         bool
	splitShared          bool
	imbalance            float64
	overlap              overlaps
	reduction            gradientSettings
}

// train adds one step's traffic, and returns a micro-batch's activations.
func (j *job) train() (tensor, error) {
	t := newTraining(j, j.file.Training)
	for _, check := range []func() error{t.checkKeys, t.checkBatch, t.checkShape, t.checkScheme} {
		if err := check(); err != nil {
			return tensor{}, err
		}
	}
	t.addTensorParallel()
	t.addContextParallel()
	t.addExpertParallel()
	t.addPipeline()
	t.addDataParallel()
	t.addScalars()
	t.adaptBuffers()
	return t.hiddenStates(t.microBatch * t.sequence), nil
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
		recompute:    spec.Recompute,
		ulysses:      max(spec.Ulysses, 1),
		gatherTokens: spec.Dispatcher == "allgather",
		splitShared:  valueOr(spec.SplitSharedExpert, true),
		imbalance:    cmp.Or(spec.Imbalance, 1),
		overlap:      overlaps{overlapped("gradients"), overlapped("parameters"), overlapped("pipeline"), overlapped("experts")},
		reduction:    newGradientSettings(j, spec),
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
			fmt.Sprintf("%d is not a multiple of micro_batch %d x dp %d", t.globalBatch, t.microBatch, t.dp), fmt.Sprintf("use a multiple of %d", samples),
		},
		rule{t.microBatch*t.sequence > mostTokens, "training.micro_batch", fmt.Sprintf("holds more than %d tokens", mostTokens), "check it and the sequence"},
		divides("parallel.cp", t.cp, t.sequence, "tokens of a sequence"),
		divides("parallel.tp", max(countIf(t.sp, t.tp), 1), t.sequence/t.cp, "tokens that sp splits"),
	)
}

func (t *training) checkShape() error {
	stages, experts := t.pp*t.virtual, t.model.Experts > 0
	uneven, listed := t.file.Training.StageLayers, 0
	for _, count := range uneven {
		listed += count
	}
	return t.file.check(
		rule{
			uneven != nil && (len(uneven) != t.pp || listed != t.layers), "training.stage_layers",
			fmt.Sprintf("has %d layers in %d stages, but the job has %d in %d", listed, len(uneven), t.layers, t.pp), "give one count for each stage",
		},
		rule{t.virtual > 1 && t.pp == 1, "parallel.virtual_stages", "needs a pipeline, and pp is 1", "raise pp, or remove it"},
		rule{
			uneven == nil && t.layers%stages != 0, "parallel.pp",
			fmt.Sprintf("pp %d x virtual_stages %d does not divide the %d layers", t.pp, t.virtual, t.layers),
			fmt.Sprintf("change them, or set `padded_layers: %d` under training", ceilDiv(t.layers, stages)*stages),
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
		rule{experts && t.tp > 1 && !t.sp, "parallel.sp", "is off, but experts under tp are counted with sequence parallelism only", "set `sp: true`"},
	)
}

// denseLayout has the pipeline outermost. FSDP's hybrid sharding cuts dp into shards and replicas.
func (t *training) denseLayout() layout {
	shards := max(t.reduction.shardSize, 1)
	return layout{
		{tensorAxis, t.tp}, {ulyssesAxis, t.ulysses}, {ringAxis, t.cp / t.ulysses},
		{shardAxis, shards}, {dataAxis, t.dp / shards}, {pipelineAxis, t.pp},
	}
}

// expertLayout divides the same ranks in another way.
func (t *training) expertLayout() layout {
	return layout{{tensorAxis, t.etp}, {expertAxis, t.ep}, {dataAxis, t.ranks() / (t.etp * t.ep * t.pp)}, {pipelineAxis, t.pp}}
}

// stageLayers lists the layers of this stage: an interleaved pipeline assigns chunks of layers to the stages in turn.
func (t *training) stageLayers() []int {
	var layers []int
	if counts := t.file.Training.StageLayers; counts != nil {
		next := 0
		for chunk := range t.pp * t.virtual {
			stage, turn := chunk%t.pp, chunk/t.pp
			for range (counts[stage] + turn) / t.virtual { // the shares of all turns add up to the count
				if stage == t.stage {
					layers = append(layers, next)
				}
				next++
			}
		}
		return layers
	}
	for layer := range t.layers {
		if chunk := layer / (t.layers / (t.pp * t.virtual)); chunk%t.pp == t.stage {
			layers = append(layers, layer)
		}
	}
	return layers
}

// tokens is those of one micro-batch on one cp rank.
func (t *training) tokens() int { return t.microBatch * t.sequence / t.cp }

// forwardPasses is how often a step runs each layer forwards.
func (t *training) forwardPasses() int { return t.microBatches + countIf(t.recompute, t.microBatches) }
