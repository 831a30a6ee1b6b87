package scenarios

import (
	"cmp"
	"fmt"
	"slices"

	"hcclsim/internal/input"
	"hcclsim/model"
)

// The frameworks' default message sizes.
const (
	ddpBucket           = 25 * model.MiB
	zeroBucketElements  = 500_000_000
	zeroPrefetch        = 50_000_000
	megatronBucket      = 40_000_000
	megatronBucketPerDP = 1_000_000
	megatronAlignment   = 128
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

func (t *training) allParameters() int64 { return cmp.Or(t.parameters, t.model.parameters()) }

func (t *training) expertsReduceApart() bool { return t.ep > 1 || t.etp != t.tp }

// units counts this rank's parameters before sharding: each layer's, then those outside the layers.
func (t *training) units() (dense, experts []int64) {
	if t.parameters > 0 {
		return []int64{t.parameters}, nil
	}
	for _, layer := range t.stageLayers() {
		w := t.model.layerWeights(layer)
		own, routed := ceilDiv(w.split, int64(t.tp))+w.replicated, ceilDiv(w.experts, int64(t.ep*t.etp))
		if t.expertsReduceApart() {
			dense, experts = append(dense, own), append(experts, routed)
		} else {
			dense = append(dense, own+routed)
		}
	}
	var outside int64
	embedding := ceilDiv(t.model.embedding(), int64(t.tp))
	if t.isFirstStage() {
		outside += embedding
	}
	if t.isLastStage() {
		outside += int64(t.model.Hidden)
		if !t.model.tied || t.pp > 1 { // a later stage keeps its own copy of a tied embedding
			outside += embedding
		}
	}
	return append(dense, outside), experts
}

func (t *training) addDataParallel() {
	dense, experts := t.units()
	ranks := t.denseLayout()
	if t.reduction.scheme.hybrid {
		shards := t.group("dp_shard", ranks.groups(ulyssesAxis, ringAxis, shardAxis))
		t.addReduction(shards, dense)
		replicas := t.group("dp_replicate", ranks.groups(dataAxis))
		for _, p := range t.cut(t.trained(dense), 0) {
			count := p.count * t.reductions()
			replicas.add("gradient shards", model.AllReduce, tensor{p.elements, t.reduction.dtype}.over(shards.Size), count, count)
		}
		return
	}
	name := "dp"
	if t.framework.isMegatron() {
		name = "dp_cp"
	}
	t.addReduction(t.group(name, ranks.groups(ulyssesAxis, ringAxis, dataAxis)), dense)
	t.addReduction(t.group("ep_dp", t.expertLayout().groups(dataAxis)), experts)
	if t.reduction.scheme.cutting == ddpBuckets && t.dp*t.cp > 1 {
		t.notef("Buckets are taken as equal. PyTorch never cuts a tensor, so a tensor larger than a bucket travels whole.")
	}
}

func (t *training) addReduction(g *groupBuilder, units []int64) {
	s, bucket := t.reduction.scheme, t.bucket()
	alignment := int64(1)
	if s.distributedOptimizer() {
		alignment = leastCommonMultiple(int64(g.Size), megatronAlignment)
	}
	add := func(source string, op model.Op, dtype model.DType, pieces []piece, times int, hides bool) {
		for _, p := range pieces {
			padded := ceilDiv(p.elements, alignment) * alignment
			g.add(source, op, tensor{padded, dtype}, p.count*times, countIf(hides, p.count*times))
		}
	}
	trained := t.cut(t.trained(units), bucket)
	add("gradients", s.reduce, t.reduction.dtype, trained, t.reductions(), s.hides || t.overlap.gradients)
	if s.gatherOnce {
		add("parameters", model.AllGather, t.dtype, trained, 1, t.overlap.parameters)
	}
	if s.cutting == zeroPrefetches {
		bucket = zeroPrefetch
	}
	add("parameters", model.AllGather, t.dtype, t.cut(units, bucket), s.gathers*t.microBatches, true)
}

// reductions is how often one step reduces each gradient.
func (t *training) reductions() int {
	if t.reduction.scheme.everyMicro && !t.reduction.noSync {
		return t.microBatches
	}
	return 1
}

// trained scales the units down to their trainable share, taking adapters as evenly spread.
func (t *training) trained(units []int64) []int64 {
	if t.reduction.trainable == 0 {
		return units
	}
	share := float64(t.reduction.trainable) / float64(t.allParameters())
	scaled := make([]int64, len(units))
	var before, scaledBefore int64
	for i, unit := range units { // rounding the running total keeps the sum exact
		before += unit
		scaled[i] = int64(float64(before)*share+0.5) - scaledBefore
		scaledBefore += scaled[i]
	}
	return scaled
}

// bucket is the elements in one message of gradients, or 0 if all go as one.
func (t *training) bucket() int64 {
	s := t.reduction
	switch s.scheme.cutting {
	case ddpBuckets:
		return cmp.Or(s.bucket, int64(ddpBucket/s.dtype.Size()))
	case megatronBuckets:
		if !t.overlap.gradients || !t.isFirstStage() {
			return 0
		}
		return cmp.Or(s.bucket, max(megatronBucket, megatronBucketPerDP*int64(t.dp)))
	default:
		return cmp.Or(s.bucket, zeroBucketElements)
	}
}

// piece is a message that is sent count times.
type piece struct {
	elements int64
	count    int
}

func (t *training) cut(units []int64, bucket int64) []piece {
	var each []piece
	var total int64
	for _, unit := range units {
		each = append(each, piece{unit, 1})
		total += unit
	}
	switch {
	case t.reduction.scheme.cutting == wrappedUnits:
		return each
	case bucket == 0:
		return []piece{{total, 1}}
	}
	return []piece{{bucket, int(total / bucket)}, {total % bucket, 1}}
}

func leastCommonMultiple(a, b int64) int64 {
	multiple := a
	for multiple%b != 0 {
		multiple += a
	}
	return multiple
}
