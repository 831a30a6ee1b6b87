package layout

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"slices"
	"sort"
	"strings"

	"hcclsim/internal/input"
	"hcclsim/internal/lists"
	"hcclsim/model"
	"hcclsim/planner/memory"
	"hcclsim/scenarios/workload"
)

// The work that a search may do. Ordinary jobs need a small part of it.
const (
	mostLayersWeighed = 8_000_000 // summed over the layouts whose memory is estimated
	mostRanksSketched = 200_000   // summed over the families whose collectives are timed
	leastSketched     = 8         // families, however large the job
)

// search is one search in the making.
type search struct {
	space
	Request
	ctx    context.Context
	device memory.Device
	// likelyLimit is the largest estimate that is more likely to fit than not. It is the device's memory, or what the present
	// layout needs, if that has run or saves memory in a way that is not modelled.
	likelyLimit model.Bytes

	searched, weighed int
	leanest           *candidate // of all, whether it fits or not
	cutShort          bool
	err               error // the first that is not one layout's own fault
}

// candidate is a layout with its memory.
type candidate struct {
	*workload.TrainingJob
	peak memory.Stage
	room room
	// score is a time raised by the changes that it takes: the floor at first, and then the sketch.
	score model.Time
}

// room is whether a layout fits, best first.
type room uint8

const (
	fits room = iota
	mayFit
	tooLarge
)

func newSearch(ctx context.Context, request Request) *search {
	j, cluster := request.Workload.Training, request.Cluster
	s := &search{Request: request, ctx: ctx, device: memory.DeviceOf(cluster), space: space{present: j, keep: slices.Clone(request.Keep)}}
	for s.serverSize < j.Ranks && cluster.All().Place(s.serverSize).Server == 0 {
		s.serverSize++
	}
	if len(s.tiedToRecomputation()) > 0 {
		s.keep = append(s.keep, Recomputation)
	}
	s.Top = cmp.Or(s.Top, UsualTop)
	s.likelyLimit = s.device.Memory
	if need := memory.Estimate(j, s.device, s.buffersOf(j)); s.Anchor != nil || need.Verdict == memory.NotChecked {
		s.likelyLimit = max(s.likelyLimit, need.Peak().Total)
	}
	return s
}

// tiedToRecomputation lists the job's flags that need its kind of recomputation, or give the same flags another meaning.
func (s *search) tiedToRecomputation() []string {
	flags := slices.DeleteFunc(slices.Clone(s.present.Unmodelled), func(flag string) bool {
		return !strings.Contains(flag, "recompute") && flag != "--distribute-saved-activations" && flag != "--moe-zero-memory"
	})
	if s.present.SwapAttention {
		flags = append(flags, "--swap-attention")
	}
	return flags
}

// failed reports whether there is an error. One that is not a layout's own fault ends the search.
func (s *search) failed(err error) bool {
	if _, refused := errors.AsType[*input.Error](err); !refused {
		s.err = cmp.Or(s.err, err)
	}
	return err != nil
}

func (s *search) stopped() bool { return s.err != nil || s.ctx.Err() != nil }

func (s *search) buffersOf(j *workload.TrainingJob) model.Bytes {
	w, err := j.Workload(j.PP / 2)
	if s.failed(err) {
		return 0
	}
	return memory.Buffers(w, s.Cluster.Product(), s.Settings)
}

// survey lists the layouts that may fit, each with the least recomputation that it needs.
func (s *search) survey() (found []*candidate) {
	if own := s.weigh(s.present, s.buffersOf(s.present)); own.room != tooLarge {
		found = append(found, own)
	}
	for _, division := range s.divisions() {
		buffers := map[bool]model.Bytes{} // by whether the pipeline is interleaved, which adds communicators
		for _, l := range s.pipelines(division) {
			if s.cutShort = s.weighed > mostLayersWeighed; s.cutShort || s.stopped() {
				return found
			}
			for _, l.MicroBatch = range s.microBatches(l) {
				least := s.leastRecomputed(l, buffers)
				if least == nil { // nor will a larger micro-batch fit
					break
				}
				found = append(found, least...)
			}
		}
	}
	return found
}

// leastRecomputed gives a layout with the least recomputation under which it may fit, and with the least under which it does.
func (s *search) leastRecomputed(l workload.Layout, buffers map[bool]model.Bytes) (found []*candidate) {
	light, whole := s.recomputations(l)
	ladder := slices.Concat(light, whole)
	weighed := make([]*candidate, len(ladder))
	at := func(rung int) *candidate {
		if weighed[rung] == nil {
			l.Recompute = ladder[rung]
			weighed[rung] = s.weighLayout(l, buffers)
		}
		return weighed[rung]
	}
	for _, wanted := range []room{mayFit, fits} {
		if at(0).room > wanted && at(len(ladder)-1).room > wanted {
			break
		}
		rung := 0
		for rung < len(light) && at(rung).room > wanted {
			rung++
		}
		if rung == len(light) {
			rung += sort.Search(len(whole)-1, func(i int) bool { return at(len(light)+i).room <= wanted })
		}
		found = lists.AppendNew(found, at(rung))
	}
	return found
}

func (s *search) weighLayout(l workload.Layout, buffers map[bool]model.Bytes) *candidate {
	j, err := s.present.With(l)
	if s.failed(err) {
		return &candidate{room: tooLarge}
	}
	interleaved := j.VirtualStages > 1
	if _, known := buffers[interleaved]; !known {
		buffers[interleaved] = s.buffersOf(j)
		s.weighed += j.Ranks / 8 // listing a rank in its groups is that much quicker than a layer
	}
	return s.weigh(j, buffers[interleaved])
}

func (s *search) weigh(j *workload.TrainingJob, buffers model.Bytes) *candidate {
	need := memory.Estimate(j, s.device, buffers)
	c := &candidate{TrainingJob: j, peak: need.Peak(), room: tooLarge}
	switch {
	case need.Verdict == memory.Fits:
		c.room = fits
	case c.peak.Total <= s.likelyLimit:
		c.room = mayFit
	}
	if s.leanest == nil || c.peak.Total < s.leanest.peak.Total {
		s.leanest = c
	}
	s.searched++
	s.weighed += j.PaddedLayers + j.PP*j.PP*j.VirtualStages/8 // the second stands for replaying its pipeline
	return c
}

// sketch scores the candidates that could reach the shortlist, and gives them best first.
func (s *search) sketch(candidates []*candidate) (timed []*candidate) {
	candidates = slices.DeleteFunc(candidates, func(c *candidate) bool {
		floor, err := s.Estimator.Floor(c.TrainingJob)
		c.score = floor * s.burden(c.TrainingJob)
		return s.failed(err)
	})
	sortByScore(candidates)
	best, opened, cutoff := map[family]model.Time{}, map[family]bool{}, model.Time(math.Inf(1))
	for _, c := range candidates {
		f := familyOf(c.TrainingJob)
		if c.score > cutoff || s.stopped() {
			break
		}
		if !opened[f] && len(opened) >= max(leastSketched, mostRanksSketched/c.Ranks) {
			s.cutShort = true
			continue
		}
		if opened[f] = true; !s.score(c) {
			continue
		}
		timed = append(timed, c)
		f.ep = 0 // a shortlist may not have room for each
		if known, found := best[f]; c.room == fits && !s.addsContext(c) && (!found || c.score < known) {
			if best[f] = c.score; len(best) >= s.Top {
				cutoff = slices.Sorted(maps.Values(best))[s.Top-1]
			}
		}
	}
	sortByScore(timed)
	return timed
}

func (s *search) score(c *candidate) bool {
	sketch, err := s.Estimator.Sketch(s.ctx, c.TrainingJob)
	c.score = sketch.Time * s.burden(c.TrainingJob)
	return !s.failed(err)
}

func sortByScore(candidates []*candidate) {
	slices.SortStableFunc(candidates, func(a, b *candidate) int { return cmp.Compare(a.score, b.score) })
}

// burden makes each refinement that the job lacks now earn a percent, so that no flag is offered for a gain too small to see.
// Virtual stages must earn one for each doubling, as no measured run shows what very many of them cost.
func (s *search) burden(j *workload.TrainingJob) model.Time {
	const each = 0.01
	now := s.present
	refinements := max(0, math.Log2(float64(j.VirtualStages)/float64(now.VirtualStages)))
	for _, added := range []bool{
		!hasEqualStages(j) && (!slices.Equal(j.StageLayers, now.StageLayers) || !slices.Equal(j.NoopLayers, now.NoopLayers)),
		j.VirtualStages < now.VirtualStages && j.PP == now.PP,
		j.MicroBatch != now.MicroBatch,
		j.Recompute != now.Recompute,
		j.PipelineFirst != now.PipelineFirst,
		j.SP != now.SP && j.TP > 1 && now.TP > 1,
	} {
		if added {
			refinements++
		}
	}
	return model.Time(1 + each*refinements)
}

// addsContext reports whether a candidate rests on context parallelism, and the present layout does not.
func (s *search) addsContext(c *candidate) bool { return c.CP > 1 && s.present.CP == 1 }

func (s *search) notes() []string {
	notes := []string{}
	if s.Script != nil {
		if read, err := s.read(s.Script); err == nil {
			notes = append(notes, read.Remarks()...)
		}
	}
	if flags := s.tiedToRecomputation(); len(flags) > 0 {
		notes = append(notes, "Recomputation is left as it is, because of "+lists.And(flags)+".")
	}
	if flags := s.present.Unmodelled; len(flags) > 0 {
		notes = append(notes, "What "+lists.And(flags)+" may ask of a layout is not checked.")
	}
	if s.cutShort {
		notes = append(notes, "The job is too large to search in full, so a better layout may exist; --keep narrows the search.")
	}
	return notes
}
