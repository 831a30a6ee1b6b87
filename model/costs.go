package model

// Costs turn a schedule into a time. Each has one mechanism, and none belongs to one rank count or
// one message size. A zero time, rate or slowdown means that the product lacks the mechanism.
type Costs struct {
	Links [LinkCount]LinkCosts

	ServerHop Time // added to the latency of a scale-up link between servers
	Copy      Time // for each separate copy of a transfer or of local work
	Fork      Time // each post or wait between the streams of a rank
	Inflow    Rate // the most that a rank takes in over all its links together

	SeveralPeers     float64 // extra time, as a share, of writes and reductions that a rank runs with several peers at once
	UnalignedCopy    float64 // the same for reads whose slices are not 128 B aligned
	UnalignedMesh    float64 // the same for writes to several peers whose slices are not 16 KiB aligned
	ReduceBeatLink   Rate    // reduce-on-arrival over one link, for each byte of the slices' alignment
	ReduceBeatInflow Rate    // the same over all of a receiver's links
	ReduceNearLine   float64 // extra rate, as a share, of both where every slice starts within 32 B of a 128 B boundary

	VectorFlag            Time    // one round of flags between vector cores, for each doubling of the ranks
	VectorAllToAll        float64 // further rounds of flags in an alltoall's kernel, which also exchanges counts
	VectorAllToAllServers float64 // the same in the kernel that spans servers
	VectorHop             Time    // added to the start-up of a kernel whose ranks span servers
	VectorRate            Rate    // what the vector cores move for one peer
	VectorRateSIO         Rate    // the same for the other die of the package
	VectorBulk            Rate    // the same in kernels that only copy, where many cores serve a peer
	VectorTotal           Rate    // the memory path behind all the cores, which a rank's slices share and pass in series with those

	MoE MoECosts

	Protocols     [ProtocolCount]ProtocolCosts
	DuplexChannel float64 // extra time, as a share, of a channel that moves data both ways at once

	HostLaunch   Time // the device's start-up for a call that the host expanded
	VectorLaunch Time // the same for a vector-core kernel
	AICPULaunch  Time // the same for a call that the AI CPU expands
	AICPUHidden  Time // a call this long hides the AI CPU's launch of the next one
	AICPUTask    Time // the AI CPU's time for each task of an allreduce or a broadcast

	RankJitter   Time // the standard deviation of when a rank's process reaches a call
	ServerJitter Time // the same for what all the ranks of a server share
	ServerDrift  Time // the same between servers whose calls run back to back

	HostPeriod   Time // the shortest period at which the host issues calls
	HostTask     Time // the host's time for each task that it expands
	HostStream   Time // the same for each stream that the call copies on, beyond the first
	HostAllToAll Time // added to HostTask in an alltoall
	HostSync     Time // one call's launch and synchronisation, as the host sees it
	HostTensor   Time // each rank's tensor in a synchronised allgather or reducescatter, where the caller passes a list of them
	ExposedTask  Time // each task's issue, which a synchronised call cannot hide
}

// LinkCosts are the costs of one kind of link.
type LinkCosts struct {
	Efficiency float64 // the share of the nominal bandwidth that a large transfer reaches
	Latency    Time
	Handshake  Time // a flag's post and wait, beside the latency between them
}
