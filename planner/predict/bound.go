package predict

import (
	"hcclsim/model"
	"hcclsim/topology"
)

// Bound is the physical limit of a valid call, whatever the algorithm: the bytes that must cross the
// tightest cut one way, at its nominal rate. It is 0 on a single rank.
func (p *Predictor) Bound(call model.Call) model.Time {
	bound, _ := p.tightestCut(call)
	return bound
}

func (p *Predictor) tightestCut(call model.Call) (bound model.Time, tightest topology.Cut) {
	crossing := demandOf(call, p.Ranks())
	for _, cut := range p.cuts() {
		inside := side{cut.First, cut.First + cut.Count}
		if time := model.Time(crossing(inside)/float64(cut.Rate)) * model.Second; time > bound {
			bound, tightest = time, cut
		}
	}
	return bound, tightest
}

// side is the ranks from first up to end.
type side struct{ first, end int }

func (s side) size() int           { return s.end - s.first }
func (s side) holds(rank int) bool { return rank >= s.first && rank < s.end }

// demand is the bytes that must pass between a side and the other ranks, in the busier direction.
type demand func(inside side) float64

func demandOf(call model.Call, ranks int) demand {
	switch plain := call.Op.Plain(); {
	case plain == model.SendRecv:
		return messageDemand(call, ranks)
	case plain == model.AllToAll && call.Counts != nil:
		return matrixDemand(call.Counts, ranks)
	case plain == model.AllToAll:
		share := float64(call.Bytes) / float64(ranks)
		if call.IsMoEKernel() { // a token's copies may cross as one
			share /= float64(call.MoE.TopK)
		}
		return func(inside side) float64 { return share * float64(inside.size()) * float64(ranks-inside.size()) }
	case call.Op.Shared():
		return shareDemand(call, ranks)
	default:
		// Each element of the result depends on the far side, however it is reduced on the way.
		return func(side) float64 { return float64(call.Bytes) }
	}
}

// shareDemand is for ops in which each rank's share goes to, or comes from, the root or all the others.
func shareDemand(call model.Call, ranks int) demand {
	shares := func(s side) float64 {
		if call.Counts == nil {
			return float64(call.Bytes) * float64(s.size()) / float64(ranks)
		}
		var sum model.Bytes
		for _, count := range call.Counts[s.first:s.end] {
			sum += count
		}
		return float64(sum)
	}
	total := shares(side{0, ranks})
	return func(inside side) float64 {
		switch within := shares(inside); {
		case !call.Op.Rooted():
			return max(within, total-within)
		case inside.holds(call.Root):
			return total - within
		default:
			return within
		}
	}
}

func matrixDemand(counts []model.Bytes, ranks int) demand {
	return func(inside side) float64 {
		var out, in float64
		for near := inside.first; near < inside.end; near++ {
			for far := range ranks {
				if !inside.holds(far) {
					out += float64(counts[near*ranks+far])
					in += float64(counts[far*ranks+near])
				}
			}
		}
		return max(out, in)
	}
}

func messageDemand(call model.Call, ranks int) demand {
	receivers, senders := make([][]int, ranks), make([][]int, ranks)
	for _, message := range call.Messages(ranks) {
		receivers[message.From] = append(receivers[message.From], message.To)
		senders[message.To] = append(senders[message.To], message.From)
	}
	crossing := func(inside side, peers [][]int) (messages int) {
		for _, ofRank := range peers[inside.first:inside.end] {
			for _, peer := range ofRank {
				if !inside.holds(peer) {
					messages++
				}
			}
		}
		return messages
	}
	return func(inside side) float64 {
		return float64(call.Bytes) * float64(max(crossing(inside, receivers), crossing(inside, senders)))
	}
}
