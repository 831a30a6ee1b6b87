package predict

import (
	"hcclsim/internal/engine"
	"hcclsim/internal/schedule"
	"hcclsim/model"
)

// channelPrice is for flows that a GPU kernel's channels make. Their slots let a sender run ahead, so
// the schedule says how many hops' latency a step exposes, whichever link this flow takes.
func (t libraryCostModel) channelPrice(overhead *schedule.Overhead, path engine.Path) engine.Price {
	use := overhead.Channels
	protocol := &t.costs.Protocols[use.Protocol]
	hop := func(link model.Link, latencies float64) model.Time {
		if latencies == 0 {
			latencies = 1
		}
		return t.costs.Links[link].Latency * model.Time(latencies)
	}
	if path.Link == model.Memory {
		return engine.Price{Wait: protocol.Start}
	}
	rate := protocol.ChannelRate
	if path.BetweenServers {
		rate = tighter(rate, protocol.NetworkRate)
	}
	if use.Duplex {
		rate /= model.Rate(1 + t.costs.DuplexChannel)
	}
	// The engine charges the flags as extra bytes, which a channel's rate does not count.
	wire := 1 / use.Protocol.Payload()
	return engine.Price{
		Wait: model.Time(use.LocalHops)*hop(model.NVLink, protocol.LocalHop) +
			model.Time(use.NetworkHops)*hop(model.RoCE, protocol.NetworkHop) + model.Time(overhead.Copies)*t.costs.Copy,
		Cap:      rate * model.Rate(use.Count*wire),
		Slowdown: wire - 1,
	}
}
