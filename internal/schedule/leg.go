package schedule

import "hcclsim/model"

// Volume is a number of bytes that need not be whole, such as the mean slice of a buffer.
type Volume float64

// Leg is one kind of work within a step: transfers that differ only in their ends and shares.
// A transfer from a rank to itself is local work, and goes through its memory.
type Leg struct {
	Pattern Pattern
	Bytes   Volume // what a transfer of share 1 moves
	// Cargo names what each transfer carries, for the checker. It is nil for local work and bare handshakes.
	Cargo Cargo
	// Adds says that the receiver adds the cargo to its own, rather than overwriting it.
	Adds bool
	// Stage orders the transfers of one leg of a Stream, for the checker. It is below the number of ranks.
	Stage func(Hop) int
	// Via forces a kind of link on the transfers between ranks.
	Via model.Link

	Effort
}

// Effort is what a leg asks of the device beyond moving bytes. Only prices and task counts depend on it.
// It counts the tasks that lie in series with one of the leg's transfers.
type Effort struct {
	// Handshakes are the flags whose way to the peer is waited for: a post, the link's latency and a wait.
	Handshakes Handshakes
	// Overlapped are more flags over RDMA, which fly the other way while the bytes flow.
	Overlapped int
	// Notifies are posts to other ranks, or waits for them, that only hold the stream, as when the flag came early.
	Notifies int
	// Syncs are posts and waits between the rank's own streams.
	Syncs  int
	Copies int // separate copies in one transfer
	Peers  int // transfers that a rank runs at once, a stream each; 0 means 1
	// Streams are those that the leg keeps busy, where they are not one for each of its Peers.
	Streams int
	// Beside corrects the count of tasks for those that the fields above leave out, since they run beside the
	// transfer. They cost the device nothing, but the host still issues them.
	Beside int
	// OneWay says that a rank only sends or only receives, and so has one task of each flag, early or not.
	OneWay bool
	// Elsewhere says that the rank with the most tasks has no part in the leg, as in the other hops of a chain.
	Elsewhere bool
	// Lockstep says that a rank's Peers transfers start together, and so split its inflow evenly.
	Lockstep bool
	// Inline says that the transfer itself reduces on arrival.
	Inline bool
	// Pushed says that the senders write into their peers' buffers, rather than being read.
	Pushed bool
	// Alignment is the largest power of two that divides the slices' offsets; 0 if the library aligns them.
	Alignment model.Bytes
	// Kernel is set when vector cores move the bytes, rather than copy engines.
	Kernel Kernel
	// Channels is set when the channels of a GPU kernel move them.
	Channels Channels
	// Compute is a time on the rank's cores, spent before any bytes move.
	Compute model.Time
}

// Handshakes counts the one-way flags that a transfer waits for in series, which depends on its link.
type Handshakes struct {
	SDMA, RDMA int
}

// Plus adds two counts.
func (h Handshakes) Plus(other Handshakes) Handshakes {
	return Handshakes{SDMA: h.SDMA + other.SDMA, RDMA: h.RDMA + other.RDMA}
}

// Channels says how a GPU kernel makes a transfer. As local work, it stands for the kernel's start.
type Channels struct {
	Protocol model.Protocol
	Count    float64 // the channels that share the transfer; 0 if there are enough to fill any link
	Duplex   bool    // each also moves data the other way
	// LocalHops and NetworkHops are the latencies that the step exposes. Those hidden by a pipeline do not count.
	LocalHops, NetworkHops float64
}

// Kernel says how vector cores are spread over a rank's peers.
type Kernel uint8

// The kinds of kernel.
const (
	NoKernel   Kernel = iota
	PeerKernel        // a fixed few cores for each peer
	BulkKernel        // all the cores, shared out among the peers
)

// Pattern says who sends to whom. It holds no sizes and no costs.
//
// A Pattern must be a comparable value, and equal values must send alike: the engine analyses each
// once, for all sizes, loops and candidates.
type Pattern interface {
	// Sends appends the rank's transfers to out. Receives are derived from them.
	Sends(rank int32, out []Send) []Send
}

// Narrow is a Pattern in which few ranks send, so that the others need not be asked.
type Narrow interface {
	// Senders is a range, from first to before end, outside which no rank sends.
	Senders() (first, end int32)
}

// Send is one transfer of a pattern.
type Send struct {
	To    int32
	Share float64 // in units of the leg's Bytes
}

// Local is the pattern in which each rank of First..Last works on its own.
type Local struct {
	First, Last int32
}

// Sends implements Pattern.
func (l Local) Sends(rank int32, out []Send) []Send {
	if rank < l.First || rank > l.Last {
		return out
	}
	return append(out, Send{To: rank, Share: 1})
}

// tasks is the number of device tasks that the leg puts on a rank that takes part in it.
func (l *Leg) tasks() int {
	const tasksPerFlag = 2 // a post and a wait
	flags := l.Handshakes.SDMA
	if l.Via == model.RoCE {
		flags = l.Handshakes.RDMA + l.Overlapped
	}
	switch {
	case l.Elsewhere:
		return 0
	case l.OneWay:
		return flags + l.Notifies + l.Copies + l.Syncs + l.Beside
	}
	return max(1, l.Peers)*(tasksPerFlag*flags+l.Copies) + l.Notifies + l.Syncs + l.Beside
}
