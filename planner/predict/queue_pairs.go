package predict

import (
	"math"
	"slices"

	"hcclsim/algorithms"
	"hcclsim/internal/engine"
	"hcclsim/internal/schedule"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/topology"
)

// splitOverhead is what HCCL's guide gives as the most that several queue pairs cost, as a share. A write nears it
// as its pairs grow in number.
const splitOverhead = 0.03

// WithQueuePairs gives a run the queue pairs of the settings, where they can change its time.
func (p *Predictor) WithQueuePairs(run algorithms.Run, call model.Call, pairs env.QueuePairs) algorithms.Run {
	note := func(reason string) {
		run.Notes = append(slices.Clip(run.Notes), env.QueuePairsName+reason)
	}
	switch {
	case pairs.Most() == 1 || !p.network.SpansLeaves():
	case !p.hashes():
		note(" changes no time on an ideal fabric: set fabric.balancing to ecmp")
	case call.Captured:
		note(" is taken to have no effect on a captured call: it is for single-operator mode")
	case call.Counts != nil || call.Pairs != nil || pairs.For(float64(call.Bytes)) > 1:
		run.QueuePairs = pairs
	}
	return run
}

// routed is all of a transfer that decides where its flows go.
type routed struct {
	pattern schedule.Pattern
	via     model.Link
}

// traffic is what a pattern sends.
type traffic struct {
	flows, throughNICs float64
	crossesLeaves      bool
	least, most        float64 // of the shares that go through NICs
}

// trafficOf reads a pattern rank by rank, until it has read all of it or enough says so.
func trafficOf(group *topology.Group, key routed, enough func(traffic) bool) traffic {
	t, nic := traffic{least: math.Inf(1)}, group.NICLink()
	first, end := int32(0), int32(group.Ranks())
	if narrow, ok := key.pattern.(schedule.Narrow); ok {
		first, end = narrow.Senders()
	}
	var sends []schedule.Send
	var route engine.Route
	for rank := first; rank < end && !enough(t); rank++ {
		sends = key.pattern.Sends(rank, sends[:0])
		t.flows += float64(len(sends))
		for _, send := range sends {
			if group.Route(rank, send.To, key.via, &route); route.Path.Link == nic {
				t.throughNICs, t.least, t.most = t.throughNICs+1, min(t.least, send.Share), max(t.most, send.Share)
				t.crossesLeaves = t.crossesLeaves || group.CrossesLeaves(rank, send.To, route.Path)
			}
		}
	}
	return t
}

// splitOf is the transfer's pattern with each RDMA write spread over its queue pairs, and the most that any takes.
// Only the copy engines' writes are split.
func splitOf(group *topology.Group, transfer *schedule.Transfer, t traffic, pairs env.QueuePairs) (schedule.Pattern, int) {
	write := float64(transfer.Bytes) / float64(max(1, transfer.Copies))
	most := pairs.For(write * t.most)
	if most == 1 || transfer.Kernel != schedule.NoKernel {
		return transfer.Pattern, 1
	}
	s := split{routed: routed{transfer.Pattern, transfer.Via}, group: group, pairs: pairs, write: write}
	if pairs.For(write*t.least) == most {
		// Without the size, the engine's analysis serves all sizes that split alike.
		s.pairs, s.write = env.QueuePairs{PerConnection: most}, math.Inf(1)
	}
	return s, most
}

// split is a pattern whose flows through NICs are each several equal ones. Both ends wait for them all.
type split struct {
	routed
	group *topology.Group
	pairs env.QueuePairs
	write float64 // the bytes of one write of a flow of share 1
}

// Sends implements schedule.Pattern.
func (s split) Sends(rank int32, out []schedule.Send) []schedule.Send {
	known := len(out)
	out = s.pattern.Sends(rank, out)
	var route engine.Route
	for i, end, nic := known, len(out), s.group.NICLink(); i < end; i++ {
		if s.group.Route(rank, out[i].To, s.via, &route); route.Path.Link != nic || out[i].Share == 0 {
			continue
		}
		count := s.pairs.For(s.write * out[i].Share)
		out[i].Share *= (1 + splitOverhead*(1-1/float64(count))) / float64(count)
		for pair := 1; pair < count; pair++ {
			out = append(out, schedule.Send{To: out[i].To, QueuePair: uint8(pair), Share: out[i].Share})
		}
	}
	return out
}

// QueuePairsCondition is what any advice of more queue pairs relies on.
const QueuePairsCondition = "the switches hash each queue pair on its own (where nothing collides, more pairs cost up to 3%)"

// QueuePairOptions lists the settings with more queue pairs that are worth trying, the fewest first. There are none
// where flows cannot collide, or where the library has no such variable.
func (p *Predictor) QueuePairOptions(base env.Settings) (options []env.Settings) {
	if !p.hashes() || !env.HasQueuePairs(p.group.Product()) {
		return nil
	}
	for count := 2; count <= env.MostAdvisedQueuePairs; count *= 2 {
		if option := base; count > base.QueuePairs.Most() {
			option.QueuePairs.PerConnection = count
			options = append(options, option)
		}
	}
	return options
}

// FewestThatGain is given the gain of each of QueuePairOptions, and lists those that get most of the best gain.
func FewestThatGain(gains []float64) (options []int) {
	const mostOfTheGain = 0.8
	for i, gain := range gains {
		if gain > 0 && gain >= mostOfTheGain*slices.Max(gains) {
			options = append(options, i)
		}
	}
	return options
}
