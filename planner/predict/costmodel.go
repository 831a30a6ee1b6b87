package predict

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

// linkCostModel prices a bare schedule: each link's latency and efficiency, and a late rank's wait.
type linkCostModel struct{ costs *model.Costs }

func (t linkCostModel) Efficiency(link model.Link) float64 {
	if efficiency := t.costs.Links[link].Efficiency; efficiency > 0 {
		return efficiency
	}
	return 1
}

func (linkCostModel) Inflow() model.Rate { return 0 }

func (t linkCostModel) Price(transfer *schedule.Transfer, path engine.Path) engine.Price {
	return engine.Price{Wait: t.costs.Links[path.Link].Latency + transfer.Compute}
}

// libraryCostModel adds what a library's tasks cost on the device.
type libraryCostModel struct{ linkCostModel }

func (t libraryCostModel) Inflow() model.Rate { return t.costs.Inflow }

func (t libraryCostModel) Price(transfer *schedule.Transfer, path engine.Path) engine.Price {
	if transfer.Channels.Protocol != model.NoProtocol {
		return t.channelPrice(&transfer.Overhead, path)
	}
	price := t.copyEnginePrice(&transfer.Overhead, path)
	if transfer.Kernel != schedule.NoKernel {
		price = t.kernelPrice(&transfer.Overhead, path)
	}
	price.Wait += transfer.Compute
	return price
}

// latency is that of one way along the path.
func (t libraryCostModel) latency(path engine.Path) model.Time {
	if path.BetweenServers && path.Link != model.RoCE {
		return t.costs.Links[path.Link].Latency + t.costs.ServerHop
	}
	return t.costs.Links[path.Link].Latency
}

func (t libraryCostModel) copyEnginePrice(overhead *schedule.Overhead, path engine.Path) engine.Price {
	latency, postAndWait := t.latency(path), t.costs.Links[path.Link].Handshake
	price := t.flowPrice(overhead, path)
	price.Wait = model.Time(handshakes(overhead, path))*(latency+postAndWait) +
		model.Time(overhead.Notifies)*postAndWait/2 + model.Time(overhead.Syncs)*t.costs.Fork
	if path.Link == model.RoCE {
		// The NIC sends while the stream posts the next write, and the flag behind the writes shares their latency.
		price.Least = max(model.Time(overhead.Copies)*t.costs.Copy, model.Time(overhead.Overlapped)*(latency+postAndWait))
	} else {
		price.Wait += model.Time(overhead.Copies) * (t.costs.Copy + latency)
	}
	return price
}

// flowPrice slows a copy between ranks that runs beside others, or whose slices start off the engine's boundaries.
func (t libraryCostModel) flowPrice(overhead *schedule.Overhead, path engine.Path) engine.Price {
	var price engine.Price
	if path.Link == model.Memory || path.Link == model.RoCE {
		return price
	}
	under := func(boundary model.Bytes) bool { return overhead.Alignment != 0 && overhead.Alignment < boundary }
	if overhead.Inline && under(copyAlignment) {
		beat := model.Rate(max(overhead.Alignment, narrowestBeat))
		if overhead.NearLine {
			beat *= model.Rate(1 + t.costs.ReduceNearLine)
		}
		price.Cap = tighter(beat*t.costs.ReduceBeatLink, beat*t.costs.ReduceBeatInflow/model.Rate(peers(overhead)))
	}
	switch {
	case overhead.Pushed && overhead.Peers > 1 && under(meshAlignment):
		price.Slowdown = t.costs.UnalignedMesh
	case !overhead.Pushed && under(copyAlignment):
		price.Slowdown = t.costs.UnalignedCopy
	}
	if overhead.Peers > 1 && (overhead.Pushed || overhead.Inline) { // plain reads keep the rate of a lone link
		price.Slowdown += t.costs.SeveralPeers
	}
	// The engine charges a slowdown as extra bytes. The beat limits the real ones, so the two do not compound.
	price.Cap *= model.Rate(1 + price.Slowdown)
	return price
}

// kernelPrice is for vector cores, which signal through flags in memory and use no streams.
func (t libraryCostModel) kernelPrice(overhead *schedule.Overhead, path engine.Path) engine.Price {
	round := t.costs.VectorFlag * model.Time(math.Log2(float64(peers(overhead)+1)))
	price := engine.Price{Wait: t.latency(path) + model.Time(handshakes(overhead, path))*model.Time(t.rounds(overhead.Kernel))*round}
	own := t.costs.VectorRate
	switch {
	case path.Link == model.Memory:
		return price
	case overhead.Kernel != schedule.PeerKernel:
		own = t.costs.VectorBulk
	case path.Link == model.SIO:
		own = t.costs.VectorRateSIO
	}
	price.Cap = inSeries(own, t.costs.VectorTotal/model.Rate(peers(overhead)+1))
	return price
}

// rounds is how many rounds of flags a kernel spends on each handshake.
func (t libraryCostModel) rounds(kernel schedule.Kernel) float64 {
	switch kernel {
	case schedule.AllToAllKernel:
		return 1 + t.costs.VectorAllToAll
	case schedule.ServersAllToAllKernel:
		return 1 + t.costs.VectorAllToAllServers
	default:
		return 1
	}
}

// inSeries is the rate of bytes that pass two stages in turn, where 0 means no limit.
func inSeries(a, b model.Rate) model.Rate {
	if a == 0 || b == 0 {
		return a + b
	}
	return a * b / (a + b)
}

func handshakes(overhead *schedule.Overhead, path engine.Path) int {
	if path.Link == model.RoCE {
		return overhead.Handshakes.RDMA
	}
	return overhead.Handshakes.SDMA
}

func peers(overhead *schedule.Overhead) int { return max(1, overhead.Peers) }

// tighter is the lower of two caps, where 0 means no cap.
func tighter(a, b model.Rate) model.Rate {
	if a == 0 || b == 0 {
		return a + b
	}
	return min(a, b)
}
