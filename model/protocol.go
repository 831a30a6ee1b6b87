package model

// Protocol is how NCCL's kernels tell a peer that data has arrived.
type Protocol uint8

// The protocols. Transfers of other libraries have none.
const (
	NoProtocol Protocol = iota
	LL                  // a flag in every 8 bytes
	LL128               // a flag in every 128 bytes
	Simple              // counters and fences beside the data
	ProtocolCount
)

func (p Protocol) String() string { return [...]string{LL: "LL", LL128: "LL128", Simple: "Simple"}[p] }

// Payload is the share of the bytes on a link that are data.
func (p Protocol) Payload() float64 { return [...]float64{1, 0.5, 0.9375, 1}[p] }

// ProtocolCosts are the costs of one protocol. Its hops are multiples of a link's latency, so that
// what is measured of a link under one protocol carries over to the others.
type ProtocolCosts struct {
	Start       Time    // the kernel's start-up
	LocalHop    float64 // a hop inside a server, in latencies of that link; 0 means 1
	NetworkHop  float64 // the same between servers
	ChannelRate Rate    // the most that one channel moves
	NetworkRate Rate    // the same over the network
}

func protocolCosts(protocol Protocol, key string) []Cost {
	of := func(c *Costs) *ProtocolCosts { return &c.Protocols[protocol] }
	return []Cost{
		timeCost(key+".start", "the kernel's start-up", func(c *Costs) *Time { return &of(c).Start }),
		shareCost(key+".local_hop", "a hop inside a server, in latencies of its link", func(c *Costs) *float64 { return &of(c).LocalHop }),
		shareCost(key+".network_hop", "a hop between servers, in latencies of the network", func(c *Costs) *float64 { return &of(c).NetworkHop }),
		rateCost(key+".channel_rate", "the most that one channel moves", func(c *Costs) *Rate { return &of(c).ChannelRate }),
		rateCost(key+".network_rate", "the most that one channel moves over the network", func(c *Costs) *Rate { return &of(c).NetworkRate }),
	}
}
