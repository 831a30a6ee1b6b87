package workload

import (
	"cmp"
	"fmt"
	"slices"

	"hcclsim/internal/input"
	"hcclsim/model"
)

// cutting is how a scheme cuts the parameters into messages.
type cutting uint8

const (
	ddpBuckets cutting = iota
	megatronBuckets
	zeroBuckets
	zeroPrefetches // gradients as zeroBuckets, but parameters in smaller pieces
	wrappedUnits
)

// scheme is one way to keep data-parallel replicas in step.
type scheme struct {
	name       string
	framework  framework
	reduce     model.Op
	cutting    cutting
	everyMicro bool // it reduces after each micro-batch
	noSync     bool // unless no_sync is used
	gathers    int  // of all parameters, in each micro-batch
	gatherOnce bool // of the updated parameters, after the optimizer
	hides      bool // without being asked to
	hybrid     bool
}

func (s scheme) distributedOptimizer() bool { return s.cutting == megatronBuckets && s.gatherOnce }

// schemes has each framework's default first. MindSpeed has Megatron's.
var schemes = []scheme{
	{name: "ddp", framework: pyTorch, reduce: model.AllReduce, cutting: ddpBuckets, everyMicro: true, noSync: true, hides: true},
	{name: "fsdp", framework: pyTorch, reduce: model.ReduceScatter, cutting: wrappedUnits, everyMicro: true, noSync: true, gathers: 2, hides: true},
	{name: "fsdp-grad-op", framework: pyTorch, reduce: model.ReduceScatter, cutting: wrappedUnits, everyMicro: true, noSync: true, gathers: 1, hides: true},
	{name: "fsdp-hybrid", framework: pyTorch, reduce: model.ReduceScatter, cutting: wrappedUnits, everyMicro: true, noSync: true, gathers: 2, hides: true, hybrid: true},
	{name: "zero1", framework: deepSpeed, reduce: model.AllReduce, cutting: zeroBuckets, gatherOnce: true},
	{name: "zero2", framework: deepSpeed, reduce: model.AllReduce, cutting: zeroBuckets, everyMicro: true, gatherOnce: true},
	{name: "zero3", framework: deepSpeed, reduce: model.ReduceScatter, cutting: zeroPrefetches, everyMicro: true, gathers: 2, hides: true},
	{name: "ddp", framework: megatron, reduce: model.AllReduce, cutting: megatronBuckets},
	{name: "distributed-optimizer", framework: megatron, reduce: model.ReduceScatter, cutting: megatronBuckets, gatherOnce: true},
}

type gradientSettings struct {
	scheme    scheme
	dtype     model.DType
	bucket    int64 // elements; 0 for the scheme's default
	noSync    bool
	shardSize int
	trainable int64 // 0 if all parameters are
}

func readGradientSettings(j *job, fields input.Fields) gradientSettings {
	s := gradientSettings{scheme: readScheme(j.framework, fields.Get("scheme")), dtype: j.dtype}
	if s.scheme.cutting == ddpBuckets || j.framework.isMegatron() && j.dtype == model.BF16 {
		s.dtype = model.FP32
	}
	if node := fields.Get("gradients"); node.Present() {
		s.dtype = []model.DType{model.FP32, model.BF16, model.FP16}[node.Choice("gradient type", "fp32", "bf16", "fp16")]
	}
	unused := fmt.Sprintf("has no effect on %s's %s", j.framework, s.scheme.name)
	if s.scheme.cutting == wrappedUnits {
		refuse(fields, unused, "bucket_mb", "bucket_elements")
	}
	if !s.scheme.noSync {
		refuse(fields, unused, "no_sync")
	}
	if s.scheme.hybrid {
		s.shardSize = fields.Get("shard_size").Require("say how many ranks share one copy, such as `shard_size: 8`").Int(2)
	} else {
		refuse(fields, unused, "shard_size")
	}
	s.bucket = input.Value(fields.Get("bucket_elements"), parseCount)
	if size := megabytes(fields.Get("bucket_mb")); size > 0 {
		refuse(fields, "says again what bucket_mb says", "bucket_elements")
		s.bucket = int64(size / s.dtype.Size())
	}
	s.noSync, s.trainable = fields.Get("no_sync").Bool(false), input.Value(fields.Get("trainable_parameters"), parseCount)
	return s
}

func readScheme(f framework, node input.Node) scheme {
	var offered []scheme
	var names []string
	for _, s := range schemes {
		if s.framework == f || s.framework.isMegatron() && f.isMegatron() {
			offered, names = append(offered, s), append(names, s.name)
		}
	}
	if f == deepSpeed {
		node.Require("name the stage: zero1, zero2 or zero3")
	}
	name := cmp.Or(node.Text(), names[0])
	if i := slices.Index(names, name); i >= 0 {
		return offered[i]
	}
	fault := input.Unknown(f.String()+" scheme", name, names)
	if i := slices.IndexFunc(schemes, func(s scheme) bool { return s.name == name }); i >= 0 {
		fault.Fix = fmt.Sprintf("it belongs to `framework: %s`", schemes[i].framework)
	}
	node.Fail(fault)
	return offered[0]
}

func (t *training) checkScheme() error {
	s := t.reduction
	return t.check(
		rule{t.parameters > 0 && s.scheme.cutting == wrappedUnits, "training.scheme", "FSDP's messages are the model's layers", "give `model` in place of `parameters`"},
		divides("training.shard_size", max(s.shardSize, 1), t.dp, "ranks of dp"),
		rule{s.scheme.hybrid && t.expertsReduceApart(), "training.scheme", "hybrid sharding is not modelled together with ep", "use `scheme: fsdp`"},
		rule{s.trainable > t.allParameters(), "training.trainable_parameters", fmt.Sprintf("is more than the model's %d", t.allParameters()), "count only the adapters"},
		rule{t.overlap.parameters && !s.scheme.distributedOptimizer() && !s.scheme.hides, "training.overlap", s.scheme.name + " cannot overlap a gather of parameters", "remove `parameters`"},
		rule{s.bucket > 0 && s.scheme.cutting == megatronBuckets && !t.overlap.gradients, "training.overlap", "Megatron uses buckets only when it overlaps gradients", "add `overlap: [gradients]`, or remove the bucket size"},
	)
}
