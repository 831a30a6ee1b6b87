package model

import "strings"

// Cost names one number of Costs, so that presets, files and a fit can treat them all alike.
type Cost struct {
	Key       string
	Unit      Unit
	Mechanism string
	Link      Link // the kind of link that it belongs to, if any
	MoE       bool // only MoE kernels pay it, and their measurements move no other cost
	// Seed is set for a cost that only some callers pay. No preset has it, but a fit tries it from this value.
	Seed float64
	// In points at the number within costs, in microseconds, bytes per second or as a share.
	In func(costs *Costs) *float64
}

// CostTable lists every cost, those of the links first.
func CostTable() []Cost {
	var table []Cost
	for _, link := range Links() {
		table = append(table, linkCosts(link)...)
	}
	for protocol := LL; protocol < ProtocolCount; protocol++ {
		table = append(table, protocolCosts(protocol, strings.ToLower(protocol.String()))...)
	}
	table = append(table,
		shareCost("duplex_channel", "extra time of a channel that moves data both ways at once", func(c *Costs) *float64 { return &c.DuplexChannel }),
		timeCost("server_hop", "added to the latency of a scale-up link between servers", func(c *Costs) *Time { return &c.ServerHop }),
		timeCost("copy", "each separate copy of a transfer or of local work", func(c *Costs) *Time { return &c.Copy }),
		timeCost("fork", "each post or wait between a rank's streams", func(c *Costs) *Time { return &c.Fork }),
		rateCost("inflow", "the most that a rank takes in over all its links", func(c *Costs) *Rate { return &c.Inflow }),
		shareCost("several_peers", "extra time of writes and reductions that a rank runs with several peers at once", func(c *Costs) *float64 { return &c.SeveralPeers }),
		shareCost("unaligned_copy", "extra time of reads that are not 128 B aligned", func(c *Costs) *float64 { return &c.UnalignedCopy }),
		shareCost("unaligned_mesh", "extra time of writes to several peers that are not 16 KiB aligned", func(c *Costs) *float64 { return &c.UnalignedMesh }),
		rateCost("reduce_beat_link", "reduce-on-arrival over one link, for each byte of alignment", func(c *Costs) *Rate { return &c.ReduceBeatLink }),
		rateCost("reduce_beat_inflow", "reduce-on-arrival over all links, for each byte of alignment", func(c *Costs) *Rate { return &c.ReduceBeatInflow }),
		shareCost("reduce_near_line", "extra rate of reduce-on-arrival where slices start within 32 B of a 128 B boundary", func(c *Costs) *float64 { return &c.ReduceNearLine }),
		timeCost("vector_flag", "a round of flags between vector cores, for each doubling of the ranks", func(c *Costs) *Time { return &c.VectorFlag }),
		shareCost("vector_alltoall", "further rounds of flags in an alltoall's kernel within a server", func(c *Costs) *float64 { return &c.VectorAllToAll }),
		shareCost("vector_alltoall_servers", "further rounds of flags in an alltoall's kernel across servers", func(c *Costs) *float64 { return &c.VectorAllToAllServers }),
		timeCost("vector_hop", "added to the start-up of a kernel whose ranks span servers", func(c *Costs) *Time { return &c.VectorHop }),
		rateCost("vector_rate", "what the vector cores move for one peer", func(c *Costs) *Rate { return &c.VectorRate }),
		rateCost("vector_rate_sio", "what the vector cores move for the other die of the package", func(c *Costs) *Rate { return &c.VectorRateSIO }),
		rateCost("vector_bulk", "what the vector cores move for one peer in kernels that only copy", func(c *Costs) *Rate { return &c.VectorBulk }),
		rateCost("vector_total", "the memory path that all of a rank's vector cores share", func(c *Costs) *Rate { return &c.VectorTotal }),
		timeCost("host_launch", "the device's start-up for a call that the host expanded", func(c *Costs) *Time { return &c.HostLaunch }),
		timeCost("vector_launch", "the start-up of a vector-core kernel", func(c *Costs) *Time { return &c.VectorLaunch }),
		timeCost("aicpu_launch", "the start-up of a call that the AI CPU expands", func(c *Costs) *Time { return &c.AICPULaunch }),
		timeCost("aicpu_hidden", "a call this long hides the AI CPU's launch of the next", func(c *Costs) *Time { return &c.AICPUHidden }),
		timeCost("aicpu_task", "the AI CPU's time for each task of an allreduce or a broadcast", func(c *Costs) *Time { return &c.AICPUTask }),
		timeCost("rank_jitter", "the standard deviation of when a rank reaches a call", func(c *Costs) *Time { return &c.RankJitter }).
			seeded(float64(40*Microsecond)),
		timeCost("server_jitter", "the standard deviation of when a server reaches a synchronised call", func(c *Costs) *Time { return &c.ServerJitter }),
		timeCost("server_drift", "the standard deviation of how far servers drift apart in back-to-back calls", func(c *Costs) *Time { return &c.ServerDrift }),
		timeCost("host_period", "the shortest period at which the host issues calls", func(c *Costs) *Time { return &c.HostPeriod }),
		timeCost("host_task", "the host's time for each task that it expands", func(c *Costs) *Time { return &c.HostTask }),
		timeCost("host_stream", "the host's time for each side stream that a call copies on", func(c *Costs) *Time { return &c.HostStream }),
		timeCost("host_alltoall", "the host's further time for each task of an alltoall", func(c *Costs) *Time { return &c.HostAllToAll }),
		timeCost("host_sync", "one call's launch and synchronisation on the host", func(c *Costs) *Time { return &c.HostSync }),
		timeCost("host_tensor", "the host's time for each tensor of a synchronised call that takes a list of them", func(c *Costs) *Time { return &c.HostTensor }).
			seeded(float64(30*Microsecond)),
		timeCost("exposed_task", "each task's issue, which a synchronised call cannot hide", func(c *Costs) *Time { return &c.ExposedTask }),
	)
	return append(table, moeCosts()...)
}

// CostKeys lists the keys of CostTable.
func CostKeys() []string {
	var keys []string
	for _, cost := range CostTable() {
		keys = append(keys, cost.Key)
	}
	return keys
}

// IsEfficiency reports whether the cost is a share of a link's bandwidth, which cannot exceed 1.
func (c Cost) IsEfficiency() bool { return c.Link != NoLink && c.Unit == ShareUnit }

// Worsen moves the cost by a factor, in the direction that makes calls slower.
func (c Cost) Worsen(costs *Costs, factor float64) {
	if c.Unit == RateUnit || c.IsEfficiency() {
		factor = 1 / factor
	}
	*c.In(costs) *= factor
}

// EfficiencyKey is the key of the link's efficiency in the table of costs.
func (l Link) EfficiencyKey() string { return l.String() + ".efficiency" }

// HandshakeKey is the key of the link's handshake in the table of costs.
func (l Link) HandshakeKey() string { return l.String() + ".handshake" }

// LatencyKey is the key of the link's latency in the table of costs.
func (l Link) LatencyKey() string { return l.String() + ".latency" }

func linkCosts(link Link) []Cost {
	costs := []Cost{
		shareCost(link.EfficiencyKey(), "the share of the nominal rate that a large transfer reaches", func(c *Costs) *float64 { return &c.Links[link].Efficiency }),
		timeCost(link.LatencyKey(), "one way over the link, for a flag or a copy", func(c *Costs) *Time { return &c.Links[link].Latency }),
		timeCost(link.HandshakeKey(), "the post and the wait of one flag, beside its latency", func(c *Costs) *Time { return &c.Links[link].Handshake }),
	}
	for i := range costs {
		costs[i].Link = link
	}
	return costs
}

func (c Cost) seeded(value float64) Cost {
	c.Seed = value
	return c
}

func timeCost(key, mechanism string, in func(*Costs) *Time) Cost {
	return Cost{Key: key, Unit: TimeUnit, Mechanism: mechanism, In: func(c *Costs) *float64 { return (*float64)(in(c)) }}
}

func rateCost(key, mechanism string, in func(*Costs) *Rate) Cost {
	return Cost{Key: key, Unit: RateUnit, Mechanism: mechanism, In: func(c *Costs) *float64 { return (*float64)(in(c)) }}
}

func shareCost(key, mechanism string, in func(*Costs) *float64) Cost {
	return Cost{Key: key, Unit: ShareUnit, Mechanism: mechanism, In: in}
}
