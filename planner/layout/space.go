package layout

import (
	"cmp"
	"slices"

	"hcclsim/scenarios/workload"
)

// The bounds of a search. The present layout's own values are always within them.
const (
	mostStages        = 64
	mostVirtualStages = 12
	largestMicroBatch = 32
	// leastContextTokens is the shortest part of a sequence that a CP rank gets. MindSpeed's guide wants twice as many.
	leastContextTokens = 4096
)

// space is the layouts of a job that Megatron would take, as far as TrainingJob.With does not check that.
type space struct {
	present    *workload.TrainingJob
	serverSize int // TP stays within a server
	keep       []Aspect
}

func (s space) keeps(a Aspect) bool { return slices.Contains(s.keep, a) }

// values lists the divisors of a count up to a limit, and the present value if that divides it too.
func (s space) values(a Aspect, present, count, limit int) (values []int) {
	for v := 1; v <= min(count, max(limit, present)); v++ {
		if count%v == 0 && (v == present || v <= limit && !s.keeps(a)) {
			values = append(values, v)
		}
	}
	return values
}

// divisions lists the ways to divide the ranks, those with the most replicas first.
func (s space) divisions() (all []workload.Layout) {
	j := s.present
	for _, tp := range s.values(TP, j.TP, j.Ranks, s.serverSize) {
		if !s.splits(tp) {
			continue
		}
		for _, pp := range s.values(PP, j.PP, j.Ranks/tp, min(mostStages, j.Shape.Layers)) {
			for _, l := range s.withContext(workload.Layout{TP: tp, PP: pp}) {
				if j.GlobalBatch%s.replicas(l) != 0 {
					continue
				}
				l.PipelineFirst = j.PipelineFirst && s.keeps(Order)
				for _, l.SP = range s.sequenceParallel(l) {
					all = append(all, s.withExperts(l)...)
				}
			}
		}
	}
	slices.SortStableFunc(all, func(a, b workload.Layout) int { return cmp.Compare(s.replicas(b), s.replicas(a)) })
	return all
}

func (s space) replicas(l workload.Layout) int { return s.present.Ranks / (l.TP * l.PP * l.CP) }

func (s space) splits(tp int) bool {
	j := s.present
	// This dispatcher overlaps under TP only together with --moe-tp-extend-ep.
	pinned := j.OverlapExperts && j.Dispatcher == sequenceDispatcher && !j.TPExtendEP
	return tp == j.TP || !pinned && j.Shape.Heads%tp == 0 && j.Shape.KVHeads%tp == 0 && j.Shape.FFN%tp == 0 && j.Shape.SharedFFN%tp == 0
}

func (s space) sequenceParallel(l workload.Layout) []bool {
	j := s.present
	switch {
	case l.TP == 1:
		return []bool{false}
	case s.keeps(SP) || j.SP:
		return []bool{j.SP}
	case j.TP == 1 && (j.Sequence/l.CP%l.TP == 0 || j.TPOverlap != ""):
		return []bool{true}
	}
	return []bool{false, true}
}

// withContext offers a ring and Ulysses. Both need fused attention, and each rank takes two parts of a sequence.
func (s space) withContext(l workload.Layout) (all []workload.Layout) {
	j, limit := s.present, 1
	if j.FlashAttention && !j.ALiBi && j.Window == 0 {
		limit = max(1, j.CP, j.Sequence/leastContextTokens)
	}
	for _, l.CP = range s.values(CP, j.CP, j.Ranks/l.TP/l.PP, limit) {
		for _, l.Ulysses = range s.values(CP, j.Ulysses, l.CP, l.CP) {
			own := l.CP == j.CP && l.Ulysses == j.Ulysses
			if own || l.CP == 1 || j.Sequence%(2*l.CP) == 0 && (l.Ulysses == 1 || l.Ulysses == l.CP && j.Shape.KVHeads%(l.TP*l.CP) == 0) {
				all = append(all, l)
			}
		}
	}
	return all
}

const sequenceDispatcher = "alltoall_seq"

func (s space) withExperts(l workload.Layout) (all []workload.Layout) {
	j := s.present
	if j.Shape.Experts == 0 {
		return []workload.Layout{l}
	}
	splits := slices.Compact([]int{1, l.TP})
	if j.TPExtendEP {
		splits = []int{1}
	} else if j.Dispatcher == sequenceDispatcher {
		splits = []int{l.TP}
	}
	for _, l.ETP = range splits {
		for _, l.EP = range s.values(EP, j.EP, j.Ranks/l.PP/l.ETP, j.Shape.Experts) {
			if j.Shape.Experts%l.EP == 0 && j.Shape.ExpertFFN%l.ETP == 0 && (!j.TPExtendEP || l.EP%l.TP == 0) && (!j.OverlapExperts || l.EP > 1) {
				all = append(all, l)
			}
		}
	}
	return all
}

// microBatches lists the sizes in rising order. An interleaved pipeline takes its micro-batches in rounds of one for each stage.
func (s space) microBatches(l workload.Layout) []int {
	samples := s.present.GlobalBatch / s.replicas(l)
	return slices.DeleteFunc(s.values(MicroBatch, s.present.MicroBatch, samples, largestMicroBatch), func(size int) bool {
		return l.VirtualStages > 1 && samples/size%l.PP != 0
	})
}

// recomputations lists what a layout can recompute: the light kinds, and then whole layers. Each list saves more as it goes on.
func (s space) recomputations(l workload.Layout) (light, whole []workload.Recompute) {
	j := s.present
	if s.keeps(Recomputation) {
		return nil, []workload.Recompute{j.Recompute}
	}
	light = []workload.Recompute{{}}
	if !j.FlashAttention {
		light = append(light, workload.Recompute{Selective: true})
	}
	if j.Framework == workload.MindSpeed {
		light = append(light, workload.Recompute{Selective: !j.FlashAttention, Activation: true})
	}
	stage := l.PaddedLayers / l.PP
	if l.StageLayers != nil {
		stage = slices.Min(l.StageLayers)
	}
	for layers := 1; layers < stage/l.VirtualStages; layers++ {
		whole = append(whole, workload.Recompute{Full: true, Layers: layers})
	}
	return light, append(whole, workload.Recompute{Full: true})
}

// reordered is a layout under the other order of ranks, if that differs. Releases before 0.12 refuse it with CP or EP.
func (s space) reordered(j *workload.TrainingJob) (workload.Layout, bool) {
	l := j.Layout
	l.PipelineFirst = !l.PipelineFirst
	return l, !s.keeps(Order) && j.PP > 1 && j.DP > 1 && (s.present.PipelineFirst || j.CP == 1 && j.Shape.Experts == 0)
}
