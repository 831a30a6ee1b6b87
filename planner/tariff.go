package planner

import (
	"math"

	"hcclsim/internal/engine"
	"hcclsim/internal/schedule"
	"hcclsim/model"
)

// The alignments at which the copy engines change speed.
const (
	narrowestBeat model.Bytes = 16 // reduce-on-arrival never moves less at a time
	copyAlignment model.Bytes = 128
	meshAlignment             = 16 * model.KiB
)

// linkTariff prices a bare schedule: each link's latency and efficiency, and nothing else.
type linkTariff struct{ costs *model.Costs }

func (t linkTariff) Efficiency(link model.Link) float64 {
	if efficiency := t.costs.Links[link].Efficiency; efficiency > 0 {
		return efficiency
	}
	return 1
}

func (t linkTariff) Price(_ *schedule.Leg, path engine.Path) engine.Price {
	return engine.Price{Wait: t.costs.Links[path.Link].Latency}
}

// libraryTariff adds what a library's tasks cost on the device.
type libraryTariff struct{ linkTariff }

func (t libraryTariff) Price(leg *schedule.Leg, path engine.Path) engine.Price {
	if leg.Channels.Protocol != model.NoProtocol {
		return t.channelPrice(&leg.Effort, path)
	}
	price := t.copyEnginePrice(&leg.Effort, path)
	if leg.Kernel != schedule.NoKernel {
		price = t.kernelPrice(&leg.Effort, path)
	}
	price.Wait += leg.Compute
	if leg.Lockstep && path.Link != model.Memory {
		price.Cap = tighter(price.Cap, t.costs.Inflow/model.Rate(peers(&leg.Effort)))
	}
	return price
}

// latency is that of one way along the path.
func (t libraryTariff) latency(path engine.Path) model.Time {
	if path.BetweenServers && path.Link != model.RoCE {
		return t.costs.Links[path.Link].Latency + t.costs.ServerHop
	}
	return t.costs.Links[path.Link].Latency
}

func (t libraryTariff) copyEnginePrice(effort *schedule.Effort, path engine.Path) engine.Price {
	latency, postAndWait := t.latency(path), t.costs.Links[path.Link].Handshake
	price := t.flowPrice(effort, path)
	price.Wait = model.Time(handshakes(effort, path))*(latency+postAndWait) +
		model.Time(effort.Notifies)*postAndWait/2 + model.Time(effort.Syncs)*t.costs.Fork
	if path.Link == model.RoCE {
		// The NIC sends while the stream posts the next write, and the flag behind the writes shares their latency.
		price.Least = max(model.Time(effort.Copies)*t.costs.Copy, model.Time(effort.Overlapped)*(latency+postAndWait))
	} else {
		price.Wait += model.Time(effort.Copies) * (t.costs.Copy + latency)
	}
	return price
}

// flowPrice slows a copy between ranks that runs beside others, or whose slices start off the engine's boundaries.
func (t libraryTariff) flowPrice(effort *schedule.Effort, path engine.Path) engine.Price {
	var price engine.Price
	if path.Link == model.Memory || path.Link == model.RoCE {
		return price
	}
	under := func(boundary model.Bytes) bool { return effort.Alignment != 0 && effort.Alignment < boundary }
	if effort.Inline && under(copyAlignment) {
		beat := model.Rate(max(effort.Alignment, narrowestBeat))
		price.Cap = tighter(beat*t.costs.ReduceBeatLink, beat*t.costs.ReduceBeatInflow/model.Rate(peers(effort)))
	}
	switch {
	case effort.Pushed && effort.Peers > 1 && under(meshAlignment):
		price.Slowdown = t.costs.UnalignedMesh
	case !effort.Pushed && under(copyAlignment):
		price.Slowdown = t.costs.UnalignedCopy
	}
	if effort.Peers > 1 {
		price.Slowdown += t.costs.SeveralPeers
	}
	// The engine charges a slowdown as extra bytes. The beat limits the real ones, so the two do not compound.
	price.Cap *= model.Rate(1 + price.Slowdown)
	return price
}

// kernelPrice is for vector cores, which signal through flags in memory and use no streams.
func (t libraryTariff) kernelPrice(effort *schedule.Effort, path engine.Path) engine.Price {
	round := t.costs.VectorFlag * model.Time(math.Log2(float64(peers(effort)+1)))
	price := engine.Price{Wait: t.latency(path) + model.Time(handshakes(effort, path))*round}
	own := t.costs.VectorRate
	switch {
	case path.Link == model.Memory:
		return price
	case effort.Kernel == schedule.BulkKernel:
		own = t.costs.VectorBulk
	case path.Link == model.SIO:
		own = t.costs.VectorRateSIO
	}
	price.Cap = inSeries(own, t.costs.VectorTotal/model.Rate(peers(effort)+1))
	return price
}

// inSeries is the rate of bytes that pass two stages in turn, where 0 means no limit.
func inSeries(a, b model.Rate) model.Rate {
	if a == 0 || b == 0 {
		return a + b
	}
	return a * b / (a + b)
}

func handshakes(effort *schedule.Effort, path engine.Path) int {
	if path.Link == model.RoCE {
		return effort.Handshakes.RDMA
	}
	return effort.Handshakes.SDMA
}

func peers(effort *schedule.Effort) int { return max(1, effort.Peers) }

// tighter is the lower of two caps, where 0 means no cap.
func tighter(a, b model.Rate) model.Rate {
	if a == 0 || b == 0 {
		return a + b
	}
	return min(a, b)
}
