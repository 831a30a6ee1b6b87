package layout

import (
	"slices"

	"hcclsim/model"
	"hcclsim/planner/memory"
	"hcclsim/scenarios/workload"
)

// Shortfall says why no layout fits, and what would.
type Shortfall struct {
	Leanest   Degrees `json:"leanest"`    // the layout that needs the least memory
	NeedMiB   int     `json:"need_mib"`   // its peak
	StaticMiB int     `json:"static_mib"` // the part of that in weights, gradients and the optimiser
	// Flag would make a layout fit on the same ranks. It is empty if none is known to.
	Flag string `json:"flag,omitempty"`
	// Ranks is the smallest multiple of the job's ranks, of those tried, on which a layout fits; 0 if there is none.
	Ranks   int      `json:"ranks"`
	OnRanks *Degrees `json:"on_ranks,omitempty"` // that layout
}

func (s *search) shortfall() *Shortfall {
	least := s.leanest
	short := &Shortfall{Leanest: degreesOf(least.TrainingJob), NeedMiB: least.peak.Total.MiBs(), StaticMiB: least.peak.Static().MiBs()}
	buffers := least.peak.Buffers
	for _, remedy := range []struct {
		flag  string
		apply func(*workload.Options)
	}{
		{"--use-distributed-optimizer", func(o *workload.Options) { o.DistributedOptimizer = true }},
		{"--use-flash-attn", func(o *workload.Options) { o.FlashAttention = true }},
	} {
		if short.Flag == "" && s.firstToFit(s.present.Ranks, buffers, remedy.apply) != nil {
			short.Flag = remedy.flag
		}
	}
	for _, times := range []int{2, 3, 4, 6, 8, 12, 16, 24, 32, 64, 128, 256} {
		if j := s.firstToFit(times*s.present.Ranks, buffers, func(*workload.Options) {}); j != nil {
			short.Ranks, short.OnRanks = j.Ranks, new(degreesOf(j))
			break
		}
	}
	return short
}

// firstToFit looks at each division of so many ranks in its leanest form, under changed options.
func (s *search) firstToFit(ranks int, buffers model.Bytes, change func(*workload.Options)) *workload.TrainingJob {
	resized, wider := *s.present, s.space
	resized.Ranks, wider.present = ranks, &resized
	weighed := 0
	for _, division := range wider.divisions() {
		pipelines := wider.pipelines(division)
		for _, l := range pipelines {
			sizes := wider.microBatches(l)
			if weighed > mostLayersWeighed/16 || s.stopped() {
				return nil
			}
			if l.VirtualStages > pipelines[0].VirtualStages || len(sizes) == 0 {
				continue
			}
			_, whole := wider.recomputations(l)
			l.MicroBatch, l.Recompute = slices.Min(sizes), whole[len(whole)-1]
			weighed += l.PaddedLayers
			if j, err := resized.With(l); err == nil {
				if change(&j.Options); memory.Estimate(j, s.device, buffers).Verdict == memory.Fits {
					return j
				}
			}
		}
	}
	return nil
}
