package workload

import "hcclsim/model"

// addTensorParallel counts, for each split block, one exchange forwards and one backwards. The backward
// ones run beside the weight gradient's matrix product.
func (t *training) addTensorParallel() {
	tp := t.group("tp", t.denseLayout().groups(tensorAxis))
	states, m := t.hiddenStates(t.tokens()), t.microBatches
	forward := m * t.tensorBlocks(t.mixOf(t.forwardLayers()), t.splitShared)
	backward := m * t.tensorBlocks(t.mixOf(t.stageLayers()), t.splitShared)
	first, last := countIf(t.isFirstStage(), m), countIf(t.isLastStage(), m)
	if t.sp {
		// Backwards, a block gathers its output's gradient, and gathers its input again.
		tp.add("layers", model.AllGather, states, forward+2*backward, backward)
		tp.add("layers", model.ReduceScatter, states, forward+backward, backward)
		tp.add("embedding", model.ReduceScatter, states, first, 0)
		tp.add("embedding", model.AllGather, states, first, 0)
		tp.add("output layer", model.AllGather, states, 2*last, last)
		tp.add("output layer", model.ReduceScatter, states, last, last)
	} else {
		tp.add("layers", model.AllReduce, states, forward+backward, backward)
		tp.add("embedding", model.AllReduce, states, first, 0)
		tp.add("output layer", model.AllReduce, states, last, last)
	}
	tp.add("cross-entropy", model.AllReduce, tensor{int64(t.tokens()), model.FP32}, 3*last, 0)
}

func (t *training) isHybridCP() bool { return t.ulysses > 1 && t.ulysses < t.cp }

func (t *training) addContextParallel() {
	ulyssesName, ringName := "cp", "cp"
	if t.isHybridCP() {
		ulyssesName, ringName = "cp_ulysses", "cp_ring"
	}
	mix, widths := t.mixOf(t.stageLayers()), t.model.headWidths()
	forward, backward := t.microBatches*t.mixOf(t.forwardLayers()).attention, t.microBatches*mix.attention
	if t.cp > 1 && mix.mamba > 0 {
		t.notef("What the Mamba layers exchange under cp is not counted.")
	}
	heads := func(width int64) tensor { return tensor{width, t.dtype}.times(t.tokens()).over(t.tp) }
	if t.ulysses > 1 {
		g := t.group(ulyssesName, t.denseLayout().groups(ulyssesAxis))
		passes := forward + backward
		g.add("queries and output", model.AllToAll, heads(widths.query), passes, 0)
		g.add("queries and output", model.AllToAll, heads(widths.output), passes, 0)
		g.add("keys and values", model.AllToAll, heads(widths.key), passes, 0)
		g.add("keys and values", model.AllToAll, heads(widths.value), passes, 0)
	}
	if ring := t.cp / t.ulysses; ring > 1 {
		// Each pass sends keys and values round the ring; the backward one also sends their gradients back to their owners.
		hops := (ring-1)*forward + (2*ring-1)*backward
		t.group(ringName, t.denseLayout().groups(ringAxis)).add("ring attention", model.SendRecv, heads(widths.key+widths.value), hops, hops)
	}
}

func (t *training) addExpertParallel() {
	moeLayers := t.mixOf(t.stageLayers()).moe
	if moeLayers == 0 {
		return
	}
	passes := t.microBatches * (t.mixOf(t.forwardLayers()).moe + moeLayers)
	hidden := countIf(t.overlap.experts, passes)
	tokens := t.tokens() / t.tp
	if t.dispatcher == allGatherDispatcher {
		g := t.group("tp_ep_mp", t.expertLayout().groups(tensorAxis, expertAxis))
		all := t.expertStates(tokens).times(t.etp * t.ep)
		g.add("dispatch", model.AllGather, all, passes, hidden)
		g.add("combine", model.ReduceScatter, all, passes, hidden)
		if t.file.Training.Dispatcher == "" && g.Size > 1 {
			t.notef("Tokens reach their experts by Megatron's default dispatcher, allgather. Most recipes name another: set `dispatcher:` under training.")
		}
		return
	}
	routed, epName, etpName := t.routed(tokens, t.imbalance), "ep", "ep_tp"
	switch {
	case t.file.Training.TPExtendEP && t.tp > 1:
		epName = "tp_ep_mp"
	case t.dispatcher == sequenceDispatcher:
		// It trades a share of the tokens for a share of their width, and back.
		etpName = "tp"
		t.group("tp", t.denseLayout().groups(tensorAxis)).add("experts", model.AllToAll, t.expertStates(tokens), 2*passes, 0)
	}
	t.group(epName, t.expertLayout().groups(expertAxis)).add("dispatch and combine", model.AllToAllV, routed, 2*passes, 2*hidden)
	etp := t.group(etpName, t.expertLayout().groups(tensorAxis))
	etp.add("experts", model.AllGather, routed.times(t.etp), passes, 0)
	etp.add("experts", model.ReduceScatter, routed.times(t.etp), passes, 0)
	if t.ep > 1 {
		t.notef("The router's probabilities and token counts are left out. They are small, but each group that they use takes a buffer.")
	}
}

// addPipeline counts a rank's sends. It receives as many.
func (t *training) addPipeline() {
	if t.pp == 1 {
		return
	}
	groups, m := t.denseLayout().groups(pipelineAxis), t.microBatches
	states := t.hiddenStates(t.tokens())
	if t.sp {
		states = states.over(t.tp)
	}
	forward := m*t.virtual - countIf(t.isLastStage(), m)
	backward := m*t.virtual - countIf(t.isFirstStage(), m)
	if t.overlap.pipeline {
		// Overlapped messages are not batched, so torch_npu gives each neighbour a communicator.
		// Two stages also have two, since Megatron sends one direction through the world group.
		t.group(nextPeer, groups).add("activations", model.SendRecv, states, forward, forward)
		t.group(previousPeer, groups).add("activation gradients", model.SendRecv, states, backward, backward)
	} else {
		t.group("pp", groups).add("activations and their gradients", model.SendRecv, states, forward+backward, 0)
	}
	if t.model.tied && (t.isFirstStage() || t.isLastStage()) {
		ends := make([][]int, len(groups))
		for i, stages := range groups {
			ends[i] = []int{stages[0], stages[t.pp-1]}
		}
		t.group("embd", ends).add("tied embeddings", model.AllReduce, tensor{t.model.embedding(), t.reduction.dtype}.over(t.tp), 1, 0)
	}
}

// addScalars adds Megatron's reductions of single numbers: they take little time, but each group takes a buffer.
func (t *training) addScalars() {
	if !t.framework.isMegatron() {
		return
	}
	ranks, scalar := t.denseLayout(), tensor{1, model.FP32}
	t.group("dp", ranks.groups(dataAxis)).add("loss", model.AllReduce, scalar, 1, 0)
	if t.isHybridCP() {
		t.group("cp", ranks.groups(ulyssesAxis, ringAxis)).add("loss", model.AllReduce, scalar, 1, 0)
	}
	t.group("mp", ranks.groups(tensorAxis, pipelineAxis)).add("overflow flag", model.AllReduce, scalar, 1, 0)
	t.group("world", stridedGroups(t.ranks(), t.ranks(), 1)).add("gradient norm", model.AllReduce, scalar, 1, 0)
}
