package workload

import (
	"cmp"
	"slices"

	"hcclsim/model"
)

// TrainingJob is a Megatron or MindSpeed job that has passed its checks, with every default filled in.
// It is read-only, and safe to share: With makes one that is laid out otherwise.
type TrainingJob struct {
	Framework        Framework
	Shape            Shape
	DType, Gradients model.DType
	Ranks, DP        int
	Sequence         int
	GlobalBatch      int
	MicroBatches     int // in one step
	Layout
	Options
	Stages []Stage // one for each of PP

	training training // before any traffic was added
}

// Layout is what a job can change and still train the same model on the same batch. The ranks that it leaves over are DP.
type Layout struct {
	TP, PP, CP    int
	EP, ETP       int // under TPExtendEP, EP counts the TP ranks too, and ETP is 1
	VirtualStages int // the chunks of each stage
	SP            bool
	Ulysses       int   // the part of CP that exchanges heads; the rest is a ring
	StageLayers   []int // no-op layers included; nil if the stages are equal
	PaddedLayers  int   // the layers that the stages share, no-op ones included
	NoopLayers    []int // their places among those, from 0
	MicroBatch    int
	Recompute     Recompute
	PipelineFirst bool // --use-tp-pp-dp-mapping: stages are numbered before replicas
}

// Recompute says what the backward pass computes again. Layer.Recomputed and its like give the outcome.
type Recompute struct {
	Full      bool // whole layers
	Layers    int  // under Full, only the first so many of each chunk (the block method); 0 for all
	Unit      int  // under Full of all layers, those that share one stored input (the uniform method); 0 is 1
	PerStage  bool // Layers and its like count over a stage, and not for each chunk
	Selective bool // attention's scores, which a fused kernel never stores

	Activation, Norm             bool // the outputs of the FFN's activation function, and of the norms
	ActivationLayers, NormLayers int  // only in so many layers after those under Full; 0 for all
}

// Options are the switches that change compute, overlap or memory, but not the layout.
type Options struct {
	FlashAttention                    bool
	FusedNorm, FusedSwiGLU, FusedRoPE bool
	FusedLoss, FusedAccumulation      bool
	AttentionDropout, HiddenDropout   bool
	RoPE, ALiBi                       bool // neither for learned positions
	GeneralMask                       bool // attention cannot skip the masked half
	Window                            int  // of sliding attention, in tokens; 0 for none

	DistributedOptimizer                bool
	OverlapGradients, OverlapParameters bool
	OverlapPipeline, OverlapExperts     bool
	TPOverlap                           TPOverlap // empty for none
	Dispatcher                          string    // alltoall, alltoall_seq or allgather
	TPExtendEP, SplitSharedExpert       bool
	Imbalance                           float64 // the busiest rank's routed tokens over the mean
	TrainableShare                      float64 // of the parameters; 1 but for LoRA

	ReuseFP32, SwapAttention, SwapOptimizer bool
	// Unmodelled names the flags that change compute or memory in a way that nothing here describes.
	Unmodelled []string
}

// TPOverlap is a way to run TP's collectives together with their matrix products.
type TPOverlap string

// The ways to overlap TP's collectives.
const (
	MC2         TPOverlap = "mc2"
	CoC         TPOverlap = "coc"
	UserBuffers TPOverlap = "userbuffers" // Megatron's --tp-comm-overlap
)

// Choices lists the ways to overlap.
func (TPOverlap) Choices() []string { return []string{string(MC2), string(CoC), string(UserBuffers)} }

// Shape is a model's dimensions, before any are split.
type Shape struct {
	Layers, Hidden, Vocabulary int
	Heads, KVHeads             int
	Query, Key, Value, Output  int // one token's elements over all heads, in each tensor of attention
	QueryRank, KVRank          int // of MLA; KVRank is 0 for other attention
	FFN                        int
	Gated, Tied                bool
	Experts, TopK              int
	ExpertFFN, SharedFFN       int
	RoutedHidden               int
	Parameters                 int64
}

func (m Model) shape() Shape {
	w := m.headWidths()
	s := Shape{
		Layers: m.layers, Hidden: m.Hidden, Vocabulary: m.vocabulary, Heads: m.heads, KVHeads: m.kvHeads,
		Query: int(w.query), Key: int(w.key), Value: int(w.value), Output: int(w.output),
		FFN: m.ffnWidth, Gated: !m.ungated, Tied: m.tied, Parameters: m.parameters(),
		Experts: m.Experts, TopK: m.TopK, ExpertFFN: m.expertWidth, SharedFFN: m.sharedWidth, RoutedHidden: m.RoutedHidden(),
	}
	if m.latent != nil {
		s.QueryRank, s.KVRank = m.latent.queryRank, m.latent.kvRank
	}
	return s
}

// resolved is nil for a job of another framework, or without a model.
func (t *training) resolved() *TrainingJob {
	if !t.framework.isMegatron() || t.parameters > 0 {
		return nil
	}
	spec := t.file.Training
	return &TrainingJob{
		Framework: t.framework, Shape: t.model.shape(), DType: t.dtype, Gradients: t.reduction.dtype,
		Ranks: t.ranks(), DP: t.dp, Sequence: t.sequence, GlobalBatch: t.microBatches * t.microBatch * t.dp, MicroBatches: t.microBatches,
		Layout: Layout{
			TP: t.tp, PP: t.pp, CP: t.cp, EP: t.ep, ETP: t.etp, VirtualStages: t.virtual, SP: t.sp, Ulysses: t.ulysses,
			StageLayers: spec.StageLayers, PaddedLayers: t.layers, NoopLayers: spec.NoopLayers,
			MicroBatch: t.microBatch, Recompute: t.recompute, PipelineFirst: t.replicasOutermost(),
		},
		Options: t.options(), Stages: t.stages(), training: t.withoutTraffic(),
	}
}

// withoutTraffic also forgets where the file stood, so that jobs which say the same are equal.
func (t *training) withoutTraffic() training {
	copied, j, f := *t, *t.job, t.file
	j.file = &File{Framework: f.Framework, FirstRanks: f.FirstRanks, Parallel: f.Parallel, Training: f.Training, Buffers: f.Buffers}
	j.builder, copied.job = builder{}, &j
	return copied
}

func (t *training) options() Options {
	spec := t.file.Training
	fused := func(kernel string) bool { return !slices.Contains(spec.Unfused, kernel) }
	all := t.allParameters()
	return Options{
		FlashAttention: fused("attention"), FusedNorm: fused("norm"), FusedSwiGLU: fused("swiglu"), FusedRoPE: fused("rope"),
		FusedLoss: fused("loss"), FusedAccumulation: fused("accumulation"),
		AttentionDropout: slices.Contains(spec.Dropout, "attention"), HiddenDropout: slices.Contains(spec.Dropout, "hidden"),
		RoPE: cmp.Or(spec.Positions, "rope") == "rope", ALiBi: spec.Positions == "alibi", GeneralMask: spec.Mask == "general", Window: spec.Window,

		DistributedOptimizer: t.reduction.scheme.distributedOptimizer(),
		OverlapGradients:     t.overlap.gradients, OverlapParameters: t.overlap.parameters,
		OverlapPipeline: t.overlap.pipeline, OverlapExperts: t.overlap.experts, TPOverlap: spec.TPOverlap,
		Dispatcher: t.dispatcher, TPExtendEP: spec.TPExtendEP, SplitSharedExpert: t.splitShared, Imbalance: t.imbalance,
		TrainableShare: float64(cmp.Or(t.reduction.trainable, all)) / float64(all),

		ReuseFP32: spec.ReuseFP32, SwapAttention: slices.Contains(spec.Swap, "attention"), SwapOptimizer: slices.Contains(spec.Swap, "optimizer"),
		Unmodelled: spec.Unmodelled,
	}
}

// Tokens is those of one micro-batch on one CP rank.
func (j *TrainingJob) Tokens() int { return j.training.tokens() }

// ExpertDP is the ranks that hold the same experts.
func (j *TrainingJob) ExpertDP() int { return j.Ranks / (j.ETP * j.EP * j.PP) }

// Warmup is the forward passes of single chunks that a stage runs before it alternates them with backward ones.
func (j *TrainingJob) Warmup(stage int) int {
	later, all := j.PP-1-stage, j.MicroBatches*j.VirtualStages
	if j.VirtualStages == 1 {
		return min(later, all)
	}
	return min(2*later+(j.VirtualStages-1)*j.PP, all)
}

// Workload counts the calls of a rank of that stage. Unlike With, it takes time in proportion to the ranks.
func (j *TrainingJob) Workload(stage int) (Workload, error) {
	t := j.training.withoutTraffic()
	t.stage = stage
	activations := t.addTraffic()
	t.buffers.own = slices.DeleteFunc(slices.Clone(t.buffers.own), func(own groupSize) bool { // this stage or layout may lack the group
		return !slices.ContainsFunc(t.communicators(), func(c Communicator) bool { return c.Name == own.group })
	})
	w, err := t.workload(activations, nil)
	w.Training, w.FirstRanks = j, t.file.FirstRanks
	return w, err
}

// With is the same job, on the same ranks and global batch, under another layout. Zero degrees mean 1, a zero ETP means TP,
// and zero PaddedLayers the model's. A dense model ignores EP and ETP, and one TP rank SP. It opens no file and lists no group.
// The error is an *input.Error that says why the layout cannot run.
func (j *TrainingJob) With(l Layout) (*TrainingJob, error) {
	file, varied := j.fileWith(l), *j.training.job
	varied.file, varied.stage = file, max(l.PP, 1)/2
	if err := varied.divideRanks(0); err != nil {
		return nil, err
	}
	t := newTraining(&varied, file.Training)
	if err := t.checkLayout(); err != nil {
		return nil, err
	}
	return t.resolved(), nil
}

func (j *TrainingJob) fileWith(l Layout) *File {
	file, spec := *j.training.file, *j.training.file.Training
	file.Training, file.Ranks = &spec, j.Ranks
	p := ParallelSpec{TP: l.TP, PP: l.PP, CP: l.CP, VirtualStages: l.VirtualStages, SP: l.SP && l.TP > 1}
	if spec.TPExtendEP = spec.TPExtendEP && l.ETP == 1 && l.TP > 1 && l.EP%l.TP == 0; spec.TPExtendEP {
		p.EP = l.EP / l.TP
	} else if j.Shape.Experts > 0 {
		p.EP, p.ETP = l.EP, l.ETP
	}
	if l.PipelineFirst {
		p.Order = "tp_pp_dp"
	}
	file.Parallel = p
	spec.MicroBatch, spec.GlobalBatch, spec.Accumulation = l.MicroBatch, j.GlobalBatch, 0
	spec.StageLayers, spec.PaddedLayers, spec.NoopLayers = l.StageLayers, l.PaddedLayers, l.NoopLayers
	spec.CPAlgorithm, spec.Ulysses = "hybrid", l.Ulysses
	if l.VirtualStages <= 1 {
		spec.Overlap = slices.DeleteFunc(slices.Clone(spec.Overlap), func(what string) bool { return what == "pipeline" })
	}
	spec.SetRecompute(l.Recompute)
	return &file
}
