package profile

import (
	"fmt"
	"math"
	"math/bits"

	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/scenarios/workload"
)

// mostSeries bounds a workload. A job has a few hundred kinds of call.
const mostSeries = 100_000

// series is a rank's calls of one kind and size.
type series struct {
	*kind
	dtype     model.DType
	bytes     float64 // summed over the calls
	durations []model.Time
	shortest  model.Time // on any member
}

// band keeps a count's four leading bits, so that counts within an eighth of each other form one series.
func band(count int64) int64 {
	dropped := max(bits.Len64(uint64(count))-4, 0)
	return count >> dropped << dropped
}

// series sorts the calls of one member, and counts those that cannot be simulated as left out.
func (b *builder) series(c *communicator, place int) ([]*series, error) {
	type key struct {
		kind   uint16
		amount int64
	}
	var all []*series
	known := map[key]*series{}
	own := c.streams[place]
	for row := range c.calls() {
		call := row[place]
		if call == nil {
			continue
		}
		for i := range row {
			if row[i] != nil && !c.agree(row, place, i) {
				row[i] = nil
			}
		}
		k, at := own.kindOf(call), key{call.kind, call.amount}
		size, dtype, reason := b.sizeAt(c, row, place)
		b.inCalls += call.duration
		switch {
		case reason != "":
			b.leftOut[reason]++
			b.inLeftOut += call.duration
			continue
		case !own.counted:
			at.amount = int64(size)
		case k.op.TakesCounts():
			at.amount = band(call.amount)
		}
		s := known[at]
		if s == nil {
			if len(all) == mostSeries {
				return nil, &input.Error{File: b.lead.path, Problem: fmt.Sprintf("holds more than %d different calls", mostSeries), Fix: "profile fewer steps"}
			}
			s = &series{kind: k, dtype: dtype, shortest: call.duration}
			known[at], all = s, append(all, s)
		}
		s.add(size, call.duration, row)
	}
	return all, nil
}

// sizeAt gives the size of one member's call, or the reason why it cannot be simulated.
func (b *builder) sizeAt(c *communicator, row []*record, place int) (size model.Bytes, dtype model.DType, reason string) {
	own, call := c.streams[place], row[place]
	switch k := own.kindOf(call); {
	case !k.opKnown:
		return 0, 0, fmt.Sprintf("the op %q is unknown", k.word)
	case !own.counted && c.certainty == partial:
		return 0, 0, fmt.Sprintf("the size of %s is unknown (give it with %s)", c.shortTitle(), GroupSizeFlag)
	case !own.counted:
		size, dtype, inferred := c.size(row, place)
		if size == 0 {
			return 0, 0, fmt.Sprintf("%s does not give the size of the %s", communicationName, k.word)
		}
		if inferred {
			b.notef(inferredNote)
		}
		return size, dtype, ""
	case call.amount == 0:
		return 0, 0, k.word + " has no count"
	case !k.dtypeKnown:
		return 0, 0, fmt.Sprintf("the data type %q of %s is unknown", k.dtypeName, k.word)
	default:
		return countedBytes(k, call.amount, len(c.members)), k.dtype, ""
	}
}

func (s *series) add(size model.Bytes, duration model.Time, row []*record) {
	s.bytes, s.durations = s.bytes+float64(size), append(s.durations, duration)
	// A member may leave a message or a rooted op before the data has arrived elsewhere.
	if s.shortest = min(s.shortest, duration); s.pointToPoint() || s.op.Rooted() {
		return
	}
	for _, call := range row {
		if call != nil {
			s.shortest = min(s.shortest, call.duration)
		}
	}
}

// observed divides the total among the steps.
func (s *series) observed(steps int) *workload.Observed {
	var total model.Time
	for _, duration := range s.durations {
		total += duration
	}
	return &workload.Observed{Total: total / model.Time(steps), Median: median(s.durations), Shortest: s.shortest}
}

func (b *builder) traffic(g *group, steps int) []workload.Traffic {
	traffic := make([]workload.Traffic, len(g.series))
	for i, s := range g.series {
		elements := math.Round(s.bytes / float64(len(s.durations)) / float64(s.dtype.Size()))
		call := model.Call{Op: s.op, Bytes: model.Bytes(elements) * s.dtype.Size(), DType: s.dtype}
		source := "profile"
		if s.oneWay() {
			source += ", " + s.word
		}
		if s.algorithm != "" {
			source += ", " + s.algorithm
		}
		traffic[i] = workload.Traffic{Source: source, Call: call, Count: len(s.durations) / steps, Observed: s.observed(steps)}
		switch call.Op {
		case model.AllToAllV, model.AllToAllVC:
			b.notef("The profile gives only the total that an %s sends: shares are taken as equal, and calls of like size are averaged.", call.Op)
		case model.AllGatherV, model.ReduceScatterV:
			b.notef("The profile gives only the largest share of %s calls: their size is an upper limit, and calls of like size are averaged.", call.Op)
		case model.BatchSendRecv:
			b.notef("The profile gives only the first item of a batchsendrecv: the others are not counted.")
		}
	}
	return traffic
}
