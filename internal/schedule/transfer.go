package schedule

import "hcclsim/model"

// Volume is a number of bytes that need not be whole, such as the mean slice of a buffer.
type Volume float64

// Transfer is one kind of work within a step: flows that differ only in their ends and shares.
// A flow from a rank to itself is local work, and goes through its memory.
type Transfer struct {
	Pattern Pattern
	Bytes   Volume // what a flow of share 1 moves
	// Payload names what each flow carries, for the checker. It is nil for local work and bare handshakes.
	Payload Payload
	// Adds says that the receiver adds the payload to its own, rather than overwriting it.
	Adds bool
	// Stage orders the flows of one transfer of a Pipeline, for the checker. It is below the number of ranks.
	Stage func(Hop) int
	// Via forces a kind of link on the flows between ranks.
	Via model.Link

	Overhead
}

// Overhead is what a transfer asks of the device beyond moving bytes. Only prices and task counts depend on it.
// It counts the tasks that lie in series with one of the transfer's flows.
type Overhead struct {
	// Handshakes are the flags whose way to the peer is waited for: a post, the link's latency and a wait.
	Handshakes Handshakes
	// Overlapped are more flags over RDMA, which fly the other way while the bytes flow.
	Overlapped int
	// Notifies are posts to other ranks, or waits for them, that only hold the stream, as when the flag came early.
	Notifies int
	// Syncs are posts and waits between the rank's own streams.
	Syncs  int
	Copies int // separate copies in one flow
	Peers  int // flows that a rank runs at once, a stream each; 0 means 1
	// Streams are those that the transfer keeps busy, where they are not one for each of its Peers.
	Streams int
	// Beside corrects the count of tasks for those that the fields above leave out, since they run beside the
	// flow. They cost the device nothing, but the host still issues them.
	Beside int
	// OneWay says that a rank only sends or only receives, and so has one task of each flag, early or not.
	OneWay bool
	// Elsewhere says that the rank with the most tasks has no part in the transfer, as in the other hops of a chain.
	Elsewhere bool
	// Inline says that the flow itself reduces on arrival.
	Inline bool
	// Pushed says that the senders write into their peers' buffers, rather than being read.
	Pushed bool
	// Alignment is the largest power of two that divides the slices' offsets; 0 if the library aligns them.
	Alignment model.Bytes
	// NearLine says that every one of those offsets lies within 32 B of a multiple of 128 B.
	NearLine bool
	// Kernel is set when vector cores move the bytes, rather than copy engines.
	Kernel Kernel
	// Channels is set when the channels of a GPU kernel move them.
	Channels Channels
	// Compute is a time on the rank's cores, spent before any bytes move.
	Compute model.Time
}

// Handshakes counts the one-way flags that a flow waits for in series, which depends on its link.
type Handshakes struct {
	SDMA, RDMA int
}

// Plus adds two counts.
func (h Handshakes) Plus(other Handshakes) Handshakes {
	return Handshakes{SDMA: h.SDMA + other.SDMA, RDMA: h.RDMA + other.RDMA}
}

// Channels says how a GPU kernel makes a flow. As local work, it stands for the kernel's start.
type Channels struct {
	Protocol model.Protocol
	Count    float64 // the channels that share the flow; 0 if there are enough to fill any link
	Duplex   bool    // each also moves data the other way
	// LocalHops and NetworkHops are the latencies that the step exposes. Those hidden by a pipeline do not count.
	LocalHops, NetworkHops float64
}

// Kernel says how vector cores are spread over a rank's peers.
type Kernel uint8

// The kinds of kernel.
const (
	NoKernel              Kernel = iota
	PeerKernel                   // a fixed few cores for each peer
	BulkKernel                   // all the cores, shared out among the peers
	TokenWork                    // local: a MoE kernel's own work on its tokens
	TokenRelay                   // local: its work between the two levels of the layered form, whose other servers are the Peers
	AllToAllKernel               // a BulkKernel whose ranks first exchange their counts
	ServersAllToAllKernel        // the same across servers, which is another kernel
)

// Pattern says who sends to whom. It holds no sizes and no costs.
//
// A Pattern must be a comparable value, and equal values must send alike: the engine analyses each
// once, for all sizes, loops and candidates.
type Pattern interface {
	// Sends appends the rank's flows to out. Receives are derived from them.
	Sends(rank int32, out []Send) []Send
}

// Narrow is a Pattern in which few ranks send, so that the others need not be asked.
type Narrow interface {
	// Senders is a range, from first to before end, outside which no rank sends.
	Senders() (first, end int32)
}

// Send is one flow of a pattern.
type Send struct {
	To int32
	// QueuePair tells apart the flows that share one write between two ranks. A fabric may route each on its own.
	QueuePair uint8
	Share     float64 // in units of the transfer's Bytes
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

// tasks is the number of device tasks that the transfer puts on a rank that takes part in it.
func (l *Transfer) tasks() int {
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
