package predict

import (
	"context"
	"slices"

	"hcclsim/internal/engine"
	"hcclsim/model"
)

// Timeline is a call as some of its ranks and links saw it. It starts with the first step, after the launch.
type Timeline struct {
	Ranks []RankTimeline
	Links []LinkTimeline
	End   model.Time
	// Complete is false if the call has too many steps, and the timeline shows only the first.
	Complete bool
}

// RankTimeline is one stream of a rank. A rank has more than one where phases overlap.
type RankTimeline struct {
	Rank, Stream int // the rank is the cluster's; stream 0 is the main one
	// Representative marks the few ranks to show where there is no room for all.
	Representative bool
	Steps          []Span
}

// Span is a step, or a run of steps of one phase, with the wait for the peers.
type Span struct {
	Phase    string
	From, To model.Time
}

// Phases joins consecutive steps of one phase.
func (r RankTimeline) Phases() []Span {
	var phases []Span
	for _, step := range r.Steps {
		if last := len(phases) - 1; last >= 0 && phases[last].Phase == step.Phase && phases[last].To == step.From {
			phases[last].To = step.To
		} else {
			phases = append(phases, step)
		}
	}
	return phases
}

// LinkTimeline is the use of one direction of a link.
type LinkTimeline struct {
	Name    string
	Samples []Utilisation
}

// Utilisation is the share of a link's effective rate that is in use from a time on.
type Utilisation struct {
	From  model.Time
	Share float64
}

// The bounds of a timeline. With them a trace stays under about 20 MB.
const (
	timelineRanks   = 32
	timelineLinks   = 56 // of each kind: every link of an 8-rank mesh
	timelineRecords = 150_000
)

// Timeline replays a prepared call under the Predictor's own costs, and records it. The given ranks join the representative ones.
func (p *Predictor) Timeline(ctx context.Context, c *Prepared, ranks ...int) (*Timeline, error) {
	few := append(p.representatives(c.call), ranks...)
	watch := engine.Watch{Ranks: slices.Clone(few), LinksPerKind: timelineLinks, Records: timelineRecords}
	for i := range timelineRanks {
		watch.Ranks = append(watch.Ranks, i*p.Ranks()/timelineRanks)
	}
	slices.Sort(watch.Ranks)
	watch.Ranks = slices.Compact(watch.Ranks)
	trace, err := c.replay.Trace(ctx, c.costModel(&p.basis.Costs), watch)
	if err != nil {
		return nil, engineError(c.call, err)
	}
	timeline := &Timeline{End: trace.End, Complete: trace.Complete}
	for i, rank := range watch.Ranks {
		timeline.Ranks = append(timeline.Ranks, streamsOf(p.network.Place(rank).Rank, slices.Contains(few, rank), trace.Steps[i])...)
	}
	for _, link := range trace.Links {
		use := LinkTimeline{Name: p.network.ResourceName(link.Resource)}
		for _, sample := range link.Samples {
			use.Samples = append(use.Samples, Utilisation{sample.At, sample.Share})
		}
		timeline.Links = append(timeline.Links, use)
	}
	return timeline, nil
}

// representatives are the root, a neighbour of it, and ranks ever farther away.
func (p *Predictor) representatives(call model.Call) []int {
	ranks := p.Ranks()
	return []int{call.Root, (call.Root + 1) % ranks, (call.Root + ranks/4) % ranks, (call.Root + ranks/2) % ranks, (call.Root + ranks - 1) % ranks}
}

func streamsOf(rank int, representative bool, steps []engine.Step) []RankTimeline {
	var streams []RankTimeline
	for _, step := range steps {
		for len(streams) <= step.Stream {
			streams = append(streams, RankTimeline{Rank: rank, Stream: len(streams), Representative: representative})
		}
		streams[step.Stream].Steps = append(streams[step.Stream].Steps, Span{step.Phase, step.From, step.To})
	}
	return slices.DeleteFunc(streams, func(stream RankTimeline) bool { return stream.Steps == nil })
}
