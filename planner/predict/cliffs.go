package predict

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"hcclsim/algorithms"
	"hcclsim/model"
	"hcclsim/model/env"
)

// Cliff is sizes of an op that are far slower than their neighbours, for one cause. The figures are of the worst.
type Cliff struct {
	Op    model.Op    `json:"op"`
	From  model.Bytes `json:"from_bytes"`
	To    model.Bytes `json:"to_bytes"`
	Bytes model.Bytes `json:"bytes"`
	Time  model.Time  `json:"time_us"` // of the slow call
	Cause string      `json:"cause"`
	Cure  string      `json:"cure"`
	Cured model.Time  `json:"cured_us"` // its time after the cure
	// The cure is one of these: a larger size, a larger buffer, or several calls of at most a size.
	PadTo    model.Bytes `json:"pad_to_bytes,omitempty"`
	BufferMB int         `json:"buffsize_mb,omitempty"`
	SplitAt  model.Bytes `json:"split_at_bytes,omitempty"`
}

// Factor is the time over the cured time.
func (c Cliff) Factor() float64 { return float64(c.Time / c.Cured) }

const (
	// A call is on a cliff if a larger one is paddedGain times as fast, or several smaller ones splitGain times.
	paddedGain, splitGain = 1.25, 1.5
	// farthestNeighbour is the most calls into which a cure would split one.
	farthestNeighbour = 16
	// largestCure is a buffer that takes a quarter of a 64 GB device.
	largestCure = 8 * model.GiB
)

// Cliffs finds the calls that are on a cliff. It times a neighbour only if the library treats that differently.
func (c *Cache) Cliffs(ctx context.Context, calls []model.Call, settings env.Settings) ([]Cliff, error) {
	cliffs := []Cliff{}
	for _, call := range calls {
		at := slope{c, settings, c.Ask(Query{Call: call, Settings: settings})}
		if call.Counts != nil || at.Refusal != nil {
			continue
		}
		var worst *Cliff
		for _, find := range []func(context.Context) (*Cliff, error){at.unaligned, at.belowEdge, at.aboveEdge} {
			found, err := find(ctx)
			if err != nil {
				return nil, err
			}
			if found != nil && (worst == nil || found.Cured < worst.Cured) {
				worst = found
			}
		}
		if worst != nil {
			cliffs = merge(cliffs, *worst)
		}
	}
	return cliffs, nil
}

func merge(cliffs []Cliff, next Cliff) []Cliff {
	i := slices.IndexFunc(cliffs, func(c Cliff) bool { return c.Op == next.Op && c.Cause == next.Cause })
	if i < 0 {
		return append(cliffs, next)
	}
	from, to := min(cliffs[i].From, next.From), max(cliffs[i].To, next.To)
	if next.Factor() > cliffs[i].Factor() {
		cliffs[i] = next
	}
	cliffs[i].From, cliffs[i].To = from, to
	return cliffs
}

// slope is a call, from which to look at other sizes.
type slope struct {
	cache    *Cache
	settings env.Settings
	Answer
}

func (s slope) at(size model.Bytes) Answer {
	call := s.Call
	call.Bytes = size
	return s.cache.Ask(Query{Call: call, Settings: s.settings})
}

func (s slope) ruleAt(size model.Bytes) Rule { return RuleOf(s.at(size).Run) }

// cliff has a cure if so many calls like other are faster than this one by the factor.
func (s slope) cliff(ctx context.Context, other Answer, calls model.Bytes, factor model.Time) (*Cliff, error) {
	if err := s.cache.Time(ctx, s.Answer, other); err != nil || cmp.Or(s.Refusal, other.Refusal) != nil {
		return nil, err
	}
	cured, size := model.Time(calls)*other.Time, s.Call.Bytes
	if s.Time < factor*cured {
		return nil, nil
	}
	return &Cliff{Op: s.Call.Op, From: size, To: size, Bytes: size, Time: s.Time, Cured: cured}, nil
}

// unaligned pads the shares, to the coarser alignment if that is worth its bytes.
func (s slope) unaligned(ctx context.Context) (found *Cliff, err error) {
	if !s.Call.Op.Shared() || !s.cache.FeelsAlignment() {
		return nil, nil
	}
	ranks := model.Bytes(s.cache.Ranks())
	for _, alignment := range []model.Bytes{copyAlignment, meshAlignment} {
		size := s.Call.Share(int(ranks)).RoundUp(alignment) * ranks
		if size == s.Call.Buffer(int(ranks)) || size > 2*s.Call.Bytes || s.ruleAt(size) != s.ruleAt(s.Call.Bytes) {
			continue
		}
		padded, err := s.cliff(ctx, s.at(size), 1, paddedGain)
		if err != nil {
			return nil, err
		}
		if padded != nil && (found == nil || padded.Cured < 0.95*found.Cured) {
			found, padded.PadTo = padded, size
			found.Cause = fmt.Sprintf("its %d slices are not aligned, which slows the copy engine", ranks)
			found.Cure = fmt.Sprintf("padding it to %d bytes (a multiple of %d x %v)", size, ranks, alignment)
		}
	}
	return found, nil
}

// belowEdge is a call that falls just short of a faster executor.
func (s slope) belowEdge(ctx context.Context) (*Cliff, error) {
	edges := Edges([]model.Bytes{s.Call.Bytes, 2 * s.Call.Bytes}, s.ruleAt)
	if len(edges) == 0 {
		return nil, nil
	}
	larger := s.at(min(2*s.Call.Bytes, s.cache.Padded(edges[0]+1)))
	found, err := s.cliff(ctx, larger, 1, paddedGain)
	if found != nil {
		found.PadTo = larger.Call.Bytes
		found.Cause = fmt.Sprintf("%s runs only above %v", nameOf(larger.Run, s.Run), edges[0])
		found.Cure = fmt.Sprintf("padding it to %d bytes", found.PadTo)
	}
	return found, err
}

// aboveEdge is a call that has passed a limit, beyond which the library runs something much slower.
func (s slope) aboveEdge(ctx context.Context) (*Cliff, error) {
	calls, own := model.Bytes(2), s.ruleAt(s.Call.Bytes)
	for ; s.ruleAt(s.Call.Bytes.CeilDiv(calls)) == own; calls *= 2 {
		if calls == farthestNeighbour {
			return nil, nil
		}
	}
	smaller := s.at(s.Call.Bytes.CeilDiv(calls))
	found, err := s.cliff(ctx, smaller, calls, splitGain)
	if found == nil {
		return nil, err
	}
	found.SplitAt = Edges([]model.Bytes{smaller.Call.Bytes, s.Call.Bytes}, s.ruleAt)[0]
	found.Cause = fmt.Sprintf("above %v it runs %s in place of %s", found.SplitAt, nameOf(s.Run, smaller.Run), nameOf(smaller.Run, s.Run))
	if s.Run.Choice == smaller.Run.Choice {
		found.Cause = fmt.Sprintf("above %v %s takes other steps", found.SplitAt, s.Run.Executor)
	}
	found.Cure = fmt.Sprintf("making %d calls of %v", calls, smaller.Call.Bytes)
	return s.cureByBuffer(ctx, found)
}

// cureByBuffer prefers a buffer that holds the call, which needs no change to the job's code.
func (s slope) cureByBuffer(ctx context.Context, split *Cliff) (*Cliff, error) {
	settings := s.settings
	fits := s.Call.Buffer(s.cache.Ranks()).RoundUp(model.MiB)
	for _, size := range []model.Bytes{fits, 2 * fits} {
		if settings.BuffSize = size; size <= s.settings.Buffer() || size > largestCure {
			continue
		}
		cured, err := s.cliff(ctx, s.cache.Ask(Query{Call: s.Call, Settings: settings}), 1, splitGain)
		if err != nil {
			return nil, err
		}
		if cured != nil {
			cured.Cause, cured.BufferMB = "it outgrows the buffer: "+split.Cause, int(size/model.MiB)
			cured.Cure = fmt.Sprintf("%s=%d", env.BuffSizeName, cured.BufferMB)
			return cured, nil
		}
	}
	return split, nil
}

// nameOf tells a run from another by its executor, or failing that by its levels.
func nameOf(run, other algorithms.Run) string {
	if run.Executor == other.Executor {
		return cmp.Or(strings.Join(run.Levels(), " and "), run.Executor)
	}
	return run.Executor
}
