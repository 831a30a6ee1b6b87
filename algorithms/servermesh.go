package algorithms

import "hcclsim/internal/schedule"

// The meshes that HCCL runs inside an A2 server. They move the same data as Mesh, and differ in their streams and copies.

// ServerMesh is the mesh of the two-level executors, which works within the staging buffers. The main stream takes one peer.
func ServerMesh() Algorithm {
	return define(Algorithm{
		Name: "mesh",
		ReduceScatter: func(d Data) schedule.Schedule {
			return schedule.Step(adding(d.withAllPeers(receiversSlice, shiftedFork(d.Ranks-2))))
		},
		AllGather: func(d Data) schedule.Schedule {
			return schedule.Step(d.withAllPeers(sendersSlice, shiftedFork(d.Ranks-2)))
		},
		Scatter: releasedScatter,
		Gather:  readingGather,
	})
}

// withAllPeers is an exchange with every peer at once. It forks twice: for the ready flags, and for the copies.
func (d Data) withAllPeers(payload schedule.Payload, streams fork) schedule.Transfer {
	return withForks(d.toEachPeer(allToAll(d.Ranks), readyAndDone, payload), streams, streams)
}

func (d Data) toEachPeer(pattern schedule.Pattern, flags schedule.Handshakes, payload schedule.Payload) schedule.Transfer {
	transfer := d.move(pattern, d.slice(), flags, payload)
	transfer.Peers = d.Ranks - 1
	return transfer
}

// releasedScatter has the root, on one stream, wait for each peer and release it. The last peer waits for all the others' turns.
func releasedScatter(d Data) schedule.Schedule {
	transfer := d.move(fanOut{int32(d.Ranks), int32(d.Root)}, d.slice(), readyAndDone, receiversSlice)
	transfer.Notifies = 2 * (d.Ranks - 2)
	transfer.Beside = -3 // the root has half of the flags' tasks, and no copy
	return schedule.Step(transfer)
}

// readingGather has the root ask every peer, read, and post that it has read.
func readingGather(d Data) schedule.Schedule {
	transfer := d.toEachPeer(fanIn{int32(d.Ranks), int32(d.Root)}, readyAndDone, sendersSlice)
	transfer.Notifies, transfer.Beside = 1, -d.Ranks // the root has four tasks for each peer
	side := d.Ranks - 2
	return schedule.Step(withForks(transfer, straightFork(side)))
}

// DirectMesh is the mesh of one server, which reads from or writes to user memory. Each peer has a side stream.
// Its allreduce is the two-shot one.
func DirectMesh() Algorithm {
	write := func(d Data) schedule.Schedule {
		return schedule.Step(pushed(adding(d.withAllPeers(receiversSlice, crossedFork(d.Ranks-1)))))
	}
	read := func(d Data) schedule.Transfer { return d.withAllPeers(sendersSlice, crossedFork(d.Ranks-1)) }
	return define(Algorithm{
		Name:          "mesh",
		ReduceScatter: write,
		AllGather:     func(d Data) schedule.Schedule { return alongside(read(d), d.ownSlice()) },
		AllReduce: func(d Data) schedule.Schedule {
			return schedule.Sequence(d.copySlice(), write(d), d.copySlice(), schedule.Step(read(d)))
		},
	})
}

// ownSlice is each member copying its slice, beside the flows.
func (d Data) ownSlice() schedule.Transfer { return LocalCopy(d.Ranks, d.slice(), d.pieces()) }

// gatherToUser ends a deterministic allreduce. The main stream takes a peer, and the last side stream the member's own slice.
func (d Data) gatherToUser() schedule.Schedule {
	return alongside(d.withAllPeers(sendersSlice, mainFork(d.Ranks-1)), d.ownSlice())
}

// RotatingServerMesh is RotatingMesh's allreduce on a part of a server.
func RotatingServerMesh() Algorithm {
	return define(Algorithm{
		Name: "rotating-mesh",
		AllReduce: func(d Data) schedule.Schedule {
			streams := mainFork(d.Ranks - 1)
			flags := handshake(allToAll(d.Ranks), readyAndDone)
			flags.Peers = d.Ranks - 1
			return schedule.Sequence(d.copyAll(), schedule.Step(withForks(flags, streams)),
				schedule.Repeat(d.Ranks-1, schedule.Step(withForks(d.rotatingRound(schedule.Handshakes{}, 1), streams))),
				d.gatherToUser())
		},
	})
}

// SummingMesh has every member write its slices, unreduced, into slots of their owners, who sum them in a fixed order.
// The reducescatter sums in a tree. In the allreduce one write adds on arrival, and the other slots are summed one by one.
func SummingMesh() Algorithm {
	write := func(d Data, ready, copies fork) schedule.Transfer {
		transfer := pushed(d.toEachPeer(allToAll(d.Ranks), readyAndDone, receiversSlice))
		transfer.Adds = true
		return withForks(transfer, ready, copies)
	}
	return define(Algorithm{
		Name: "fixed-order mesh",
		ReduceScatter: func(d Data) schedule.Schedule {
			return schedule.Sequence(
				alongside(write(d, crossedFork(d.Ranks-2), mainFork(d.Ranks-1)), d.ownSlice()),
				schedule.Step(sumTree(d.Ranks, d.slice())))
		},
		AllReduce: func(d Data) schedule.Schedule {
			return schedule.Sequence(d.copySlice(),
				schedule.Step(write(d, shiftedFork(d.Ranks-1), mainFork(d.Ranks-1))),
				schedule.Step(localSums(d.slice(), d.Ranks-2)),
				d.gatherToUser())
		},
	})
}
