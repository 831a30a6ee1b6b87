package workload

import (
	"cmp"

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

func (t *training) allParameters() int64 { return cmp.Or(t.parameters, t.model.parameters()) }

func (t *training) expertsReduceApart() bool { return t.ep > 1 || t.etp != t.tp }

// units counts the parameters of some layers before sharding: each layer's, then those before and after them.
func (t *training) units(layers []int, first, last bool) (dense, experts []int64) {
	if t.parameters > 0 {
		return []int64{t.parameters}, nil
	}
	for _, layer := range layers {
		if w := t.heldWeights(layer); t.expertsReduceApart() {
			dense, experts = append(dense, w.Dense), append(experts, w.Routed)
		} else {
			dense = append(dense, w.Dense+w.Routed)
		}
	}
	return append(dense, t.outerWeights(first, last)), experts
}

// addDataParallel reduces each of Megatron's virtual stages apart, since each has its own gradient buffer.
func (t *training) addDataParallel() {
	chunks := t.chunks()
	if !t.framework.isMegatron() {
		chunks = [][]int{t.stageLayers()}
	}
	for i, layers := range chunks {
		t.reduceChunk(layers, t.isFirstStage() && i == 0, t.isLastStage() && i == len(chunks)-1)
	}
}

// reduceChunk keeps some layers in step. First and last say whether they begin and end the model.
func (t *training) reduceChunk(layers []int, first, last bool) {
	dense, experts := t.units(layers, first, last)
	bucket := t.bucket(first)
	ranks := t.denseLayout()
	if t.reduction.scheme.hybrid {
		shards := t.group("dp_shard", ranks.groups(ulyssesAxis, ringAxis, shardAxis))
		t.addReduction(shards, dense, bucket)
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
	t.addReduction(t.group(name, ranks.groups(ulyssesAxis, ringAxis, dataAxis)), dense, bucket)
	t.addReduction(t.group("ep_dp", t.expertLayout().groups(dataAxis)), experts, bucket)
	if t.reduction.scheme.bucketing == ddpBuckets && t.dp*t.cp > 1 {
		t.notef("Buckets are taken as equal. PyTorch never cuts a tensor, so a tensor larger than a bucket travels whole.")
	}
}

func (t *training) addReduction(g *groupBuilder, units []int64, bucket int64) {
	s := t.reduction.scheme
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
	if s.bucketing == zeroPrefetches {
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

// bucket is the elements in one message of gradients, or 0 if all go as one. Megatron cuts only the model's first chunk.
func (t *training) bucket(first bool) int64 {
	s := t.reduction
	switch s.scheme.bucketing {
	case ddpBuckets:
		return cmp.Or(s.bucket, int64(ddpBucket/s.dtype.Size()))
	case megatronBuckets:
		if !t.overlap.gradients || !first {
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
	case t.reduction.scheme.bucketing == wrappedUnits:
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
