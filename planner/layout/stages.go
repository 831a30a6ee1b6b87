package layout

import (
	"slices"

	"hcclsim/scenarios/workload"
)

// pipelines lists the ways to deal the layers to a division's stages and virtual stages.
func (s space) pipelines(l workload.Layout) (all []workload.Layout) {
	j, layers := s.present, s.present.Shape.Layers
	// Megatron interleaves two stages only if their messages overlap.
	interleaves := l.PP > 2 || l.PP == 2 && (j.VirtualStages == 1 || j.OverlapPipeline)
	for l.VirtualStages = 1; l.VirtualStages <= max(mostVirtualStages, j.VirtualStages); l.VirtualStages++ {
		own := l.VirtualStages == j.VirtualStages
		if s.keeps(VirtualStages) && !own || l.VirtualStages > 1 && (!interleaves || l.VirtualStages > mostVirtualStages && !own) {
			continue
		}
		l.PaddedLayers = layers
		if own && l.PP == j.PP && !hasEqualStages(j) {
			same := l
			same.PaddedLayers, same.NoopLayers, same.StageLayers = j.PaddedLayers, j.NoopLayers, j.StageLayers
			all = append(all, same)
		}
		if layers%(l.PP*l.VirtualStages) == 0 && (!s.keeps(StageSizes) || hasEqualStages(j)) {
			all = append(all, l)
		}
		if !s.keeps(StageSizes) && l.PP > 1 {
			all = append(all, s.uneven(l)...)
		}
	}
	return all
}

func hasEqualStages(j *workload.TrainingJob) bool {
	return j.StageLayers == nil && j.PaddedLayers == j.Shape.Layers
}

// uneven lightens the ends, which also hold the embedding and the loss, in the ways that the job's framework has flags for.
func (s space) uneven(l workload.Layout) (all []workload.Layout) {
	layers, mindSpeed := l.PaddedLayers, s.present.Framework == workload.MindSpeed
	if mindSpeed && l.VirtualStages > 1 {
		return s.padded(l)
	}
	if layers%l.VirtualStages != 0 {
		return nil
	}
	lists := lighterEnds(layers/l.VirtualStages, l.PP)
	if mindSpeed && l.PP > 2 { // --num-layer-list takes any sizes
		lists = append(lists, workload.EvenStages(layers, l.PP), append(workload.EvenStages(layers-max(1, layers/l.PP-1), l.PP-1), max(1, layers/l.PP-1)))
	}
	for i, sizes := range lists {
		if slices.Min(sizes) == slices.Max(sizes) || slices.ContainsFunc(lists[:i], func(earlier []int) bool { return slices.Equal(earlier, sizes) }) {
			continue
		}
		l.StageLayers = make([]int, l.PP)
		for stage, size := range sizes {
			l.StageLayers[stage] = size * l.VirtualStages
		}
		all = append(all, l)
	}
	return all
}

// lighterEnds lists stages of which only the first and the last are smaller than the rest.
func lighterEnds(layers, stages int) (lists [][]int) {
	least := (layers + stages - 1) / stages
	for each := least; each <= least+1; each++ {
		spare := each*stages - layers
		for _, offFirst := range slices.Compact([]int{0, spare / 2}) {
			sizes := slices.Repeat([]int{each}, stages)
			sizes[0] -= offFirst
			sizes[stages-1] -= spare - offFirst
			if slices.Min(sizes) > 0 && (each == least || layers%stages == 0 || stages == 2) {
				lists = append(lists, sizes)
			}
		}
	}
	return lists
}

// padded fills MindSpeed's virtual stages up with no-op layers: at the model's end, at its start, and then in the chunks before the last.
func (s space) padded(l workload.Layout) []workload.Layout {
	const mostPadding = 8 // one layer in so many
	layers, chunks := l.PaddedLayers, l.PP*l.VirtualStages
	each := (layers + chunks - 1) / chunks
	empty := each*chunks - layers
	if empty == 0 || empty > layers/mostPadding || each == 1 && empty > 2 {
		return nil
	}
	if l.PaddedLayers = each * chunks; empty > 1 && s.present.Shape.Experts == 0 { // a no-op layer at the start would take a dense layer's number
		l.NoopLayers, empty = []int{0}, empty-1
	}
	for chunk := chunks - empty; chunk < chunks; chunk++ {
		l.NoopLayers = append(l.NoopLayers, (chunk+1)*each-1)
	}
	return []workload.Layout{l}
}
