package workload

import (
	"fmt"

	"hcclsim/internal/lists"
	"hcclsim/model"
)

// bucketing is how a scheme cuts the parameters into messages.
type bucketing uint8

const (
	ddpBuckets bucketing = iota
	megatronBuckets
	zeroBuckets
	zeroPrefetches // gradients as zeroBuckets, but parameters in smaller pieces
	wrappedUnits
)

// scheme is one way to keep data-parallel replicas in step.
type scheme struct {
	name       SchemeName
	framework  Framework
	reduce     model.Op
	bucketing  bucketing
	everyMicro bool // it reduces after each micro-batch
	noSync     bool // unless no_sync is used
	gathers    int  // of all parameters, in each micro-batch
	gatherOnce bool // of the updated parameters, after the optimizer
	hides      bool // without being asked to
	hybrid     bool
}

func (s scheme) distributedOptimizer() bool { return s.bucketing == megatronBuckets && s.gatherOnce }

// schemes has each framework's default first. MindSpeed has Megatron's.
var schemes = []scheme{
	{name: "ddp", framework: PyTorch, reduce: model.AllReduce, bucketing: ddpBuckets, everyMicro: true, noSync: true, hides: true},
	{name: "fsdp", framework: PyTorch, reduce: model.ReduceScatter, bucketing: wrappedUnits, everyMicro: true, noSync: true, gathers: 2, hides: true},
	{name: "fsdp-grad-op", framework: PyTorch, reduce: model.ReduceScatter, bucketing: wrappedUnits, everyMicro: true, noSync: true, gathers: 1, hides: true},
	{name: "fsdp-hybrid", framework: PyTorch, reduce: model.ReduceScatter, bucketing: wrappedUnits, everyMicro: true, noSync: true, gathers: 2, hides: true, hybrid: true},
	{name: "zero1", framework: DeepSpeed, reduce: model.AllReduce, bucketing: zeroBuckets, gatherOnce: true},
	{name: "zero2", framework: DeepSpeed, reduce: model.AllReduce, bucketing: zeroBuckets, everyMicro: true, gatherOnce: true},
	{name: "zero3", framework: DeepSpeed, reduce: model.ReduceScatter, bucketing: zeroPrefetches, everyMicro: true, gathers: 2, hides: true},
	{name: "ddp", framework: Megatron, reduce: model.AllReduce, bucketing: megatronBuckets},
	{name: "distributed-optimizer", framework: Megatron, reduce: model.ReduceScatter, bucketing: megatronBuckets, gatherOnce: true},
}

// SchemeName names a way to keep data-parallel replicas in step, such as "zero2".
type SchemeName string

// Choices lists the schemes of all frameworks.
func (SchemeName) Choices() []string {
	var names []string
	for _, s := range schemes {
		names = lists.AppendNew(names, string(s.name))
	}
	return names
}

func (s scheme) offeredBy(f Framework) bool {
	return s.framework == f || s.framework.isMegatron() && f.isMegatron()
}

// findScheme gives the framework's scheme of that name, or its default. Failing that it gives another framework's, which checkKeys refuses.
func findScheme(f Framework, name SchemeName) scheme {
	found := scheme{name: name}
	for _, s := range schemes {
		switch {
		case s.offeredBy(f) && (s.name == name || name == ""):
			return s
		case s.name == name && found.framework == "":
			found = s
		}
	}
	return found
}

type gradientSettings struct {
	scheme    scheme
	dtype     model.DType
	bucket    int64 // elements; 0 for the scheme's default
	noSync    bool
	shardSize int
	trainable int64 // 0 if all parameters are
}

func newGradientSettings(j *job, spec *TrainingSpec) gradientSettings {
	s := gradientSettings{
		scheme: findScheme(j.framework, spec.Scheme), dtype: j.dtype, bucket: int64(spec.BucketElements),
		noSync: spec.NoSync, shardSize: spec.ShardSize, trainable: int64(spec.TrainableParameters),
	}
	if s.scheme.bucketing == ddpBuckets || j.framework.isMegatron() && j.dtype == model.BF16 {
		s.dtype = model.FP32
	}
	s.dtype = dtypeOr(spec.Gradients, s.dtype)
	if spec.BucketMB > 0 {
		s.bucket = int64(model.FromMiBs(spec.BucketMB) / s.dtype.Size())
	}
	return s
}

func (t *training) checkScheme() error {
	s := t.reduction
	return t.file.check(
		rule{t.parameters > 0 && s.scheme.bucketing == wrappedUnits, "training.scheme", "FSDP's messages are the model's layers", "give `model` in place of `parameters`"},
		divides("training.shard_size", max(s.shardSize, 1), t.dp, "ranks of dp"),
		rule{s.scheme.hybrid && t.expertsReduceApart(), "training.scheme", "hybrid sharding is not modelled together with ep", "use `scheme: fsdp`"},
		rule{s.trainable > t.allParameters(), "training.trainable_parameters", fmt.Sprintf("is more than the model's %d", t.allParameters()), "count only the adapters"},
		rule{t.overlap.parameters && !s.scheme.distributedOptimizer() && !s.scheme.hides, "training.overlap", string(s.scheme.name) + " cannot overlap a gather of parameters", "remove `parameters`"},
		rule{s.bucket > 0 && s.scheme.bucketing == megatronBuckets && !t.overlap.gradients, "training.overlap", "Megatron uses buckets only when it overlaps gradients", "add `overlap: [gradients]`, or remove the bucket size"},
	)
}
