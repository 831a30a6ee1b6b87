package predict

import (
	"context"
	"errors"
	"slices"

	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/model/env"
)

// Siblings is what a group's calls take when all the groups of its shape make them at once, as in a job.
type Siblings struct {
	Groups int          `json:"groups"` // how many the cluster holds, this one included
	Calls  []SharedCall `json:"calls"`  // the largest call of each op; none for a bare schedule, or where they are too many to replay
}

// SharedCall is a call that every sibling makes at once.
type SharedCall struct {
	Op    model.Op    `json:"op"`
	Bytes model.Bytes `json:"bytes"`
	Estimate
	Contention float64 `json:"contention"` // the time over that of the group alone
}

// NoticeableContention is the least that is worth a mention.
const NoticeableContention = 1.05

// Slowed reports whether the siblings cost the call enough to mention.
func (c SharedCall) Slowed() bool { return c.Contention > NoticeableContention }

// Of is the op's call, or the zero one if that was not timed. Nil Siblings have none.
func (s *Siblings) Of(op model.Op) SharedCall {
	if s != nil {
		if i := slices.IndexFunc(s.Calls, func(c SharedCall) bool { return c.Op == op }); i >= 0 {
			return s.Calls[i]
		}
	}
	return SharedCall{}
}

// Siblings times the largest call of each op beside the other groups of the predictor's size and of this stride.
// It is nil if the cluster holds no other such group.
func (p *Predictor) Siblings(ctx context.Context, stride int, calls []model.Call, settings env.Settings, timing model.Timing, options Options) (*Siblings, error) {
	cluster := p.Group().Cluster()
	groups := tile(cluster.Ranks(), p.Ranks(), stride)
	if len(groups) < 2 {
		return nil, nil
	}
	siblings := &Siblings{Groups: len(groups), Calls: []SharedCall{}}
	// Where no group leaves its server, those of the first one are all that meet this one.
	all := cluster.All()
	if !slices.ContainsFunc(groups, func(g []int) bool { return all.Place(g[0]).Server != all.Place(g[len(g)-1]).Server }) {
		groups = slices.DeleteFunc(groups, func(g []int) bool { return all.Place(g[0]).Server > 0 })
	}
	together, err := ForGroups(cluster, groups, options)
	if err != nil {
		return nil, err
	}
	aloneCache, togetherCache := p.NewCache(timing, nil), together.NewCache(timing, nil)
	for _, call := range largestOfEachOp(calls) {
		query := Query{Call: call, Settings: settings}
		alone, shared := aloneCache.Ask(query), togetherCache.Ask(query)
		err := errors.Join(aloneCache.Time(ctx, alone), togetherCache.Time(ctx, shared))
		if _, refused := errors.AsType[*input.Error](err); err != nil && !refused {
			return nil, err
		}
		if alone.Timed() && shared.Timed() && alone.Time > 0 {
			siblings.Calls = append(siblings.Calls, SharedCall{call.Op, call.Bytes, shared.Estimate, float64(shared.Time / alone.Time)})
		}
	}
	return siblings, nil
}

// tile lists the disjoint groups of a size and stride that fit in so many ranks.
func tile(ranks, size, stride int) (groups [][]int) {
	if size < 2 {
		return nil
	}
	for first := 0; first+(size-1)*stride < ranks; first++ {
		if first/stride%size == 0 {
			group := make([]int, size)
			for i := range group {
				group[i] = first + i*stride
			}
			groups = append(groups, group)
		}
	}
	return groups
}

func largestOfEachOp(calls []model.Call) (largest []model.Call) {
	for _, call := range calls {
		if i := slices.IndexFunc(largest, func(c model.Call) bool { return c.Op == call.Op }); i < 0 {
			largest = append(largest, call)
		} else if call.Bytes > largest[i].Bytes {
			largest[i] = call
		}
	}
	return largest
}

// LibraryCalls are the calls that Siblings can time: none, if a bare schedule stands in for the library.
func (r Request) LibraryCalls() []model.Call {
	if r.Schedule != "" {
		return nil
	}
	return r.Calls
}
