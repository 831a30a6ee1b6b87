package algorithms

import "hcclsim/internal/schedule"

// Mesh has each member deal with all its peers at once, a stream each.
// In its reducescatter and allgather the receivers read; its allreduce is the two-shot one.
func Mesh() Algorithm {
	return define(Algorithm{
		Name:          "mesh",
		ReduceScatter: func(d Data) schedule.Schedule { return schedule.Step(d.meshReduceScatter()) },
		AllGather:     meshAllGather,
		AllReduce: func(d Data) schedule.Schedule {
			return schedule.Sequence(
				d.copySlice(), schedule.Step(pushed(d.meshReduceScatter())),
				d.copySlice(), meshAllGather(d))
		},
		Broadcast: func(d Data) schedule.Schedule {
			return schedule.Sequence(meshScatter(d.withoutBarrier()), meshAllGather(d))
		},
		Reduce: func(d Data) schedule.Schedule {
			return schedule.Sequence(schedule.Step(d.meshReduceScatter()), meshGather(d))
		},
		Scatter: meshScatter,
		Gather:  meshGather,
		AllToAll: func(d Data) schedule.Schedule {
			return schedule.Step(d.meshPhase(allToAll(d.Ranks), d.blockForReceiver))
		},
	})
}

// How often the streams are forked and joined.
const (
	forkAndJoin = 1
	// meshForks includes a second fork after the ready flags, which starts all the copies together.
	meshForks = 2
)

// streamed gives each of a member's peers a stream.
func (d Data) streamed(transfer schedule.Transfer, forks int) schedule.Transfer {
	transfer.Peers = d.Ranks - 1
	transfer.Overhead = forked(transfer.Overhead, transfer.Peers, forks)
	return transfer
}

func (d Data) meshPhase(pattern schedule.Pattern, payload schedule.Payload) schedule.Transfer {
	return d.streamed(d.move(pattern, d.slice(), readyAndDone, payload), meshForks)
}

func (d Data) meshReduceScatter() schedule.Transfer {
	return adding(d.meshPhase(allToAll(d.Ranks), receiversSlice))
}

func meshAllGather(d Data) schedule.Schedule {
	return schedule.Step(d.meshPhase(allToAll(d.Ranks), sendersSlice))
}

// meshScatter forks nothing: the root releases its peers from one stream, and they read at once.
func meshScatter(d Data) schedule.Schedule {
	return schedule.Sequence(
		schedule.Step(d.move(fanOut{int32(d.Ranks), int32(d.Root)}, d.slice(), readyAndDone, receiversSlice)),
		d.optional(d.barrierPerPeer()))
}

func meshGather(d Data) schedule.Schedule {
	return schedule.Step(d.meshPhase(fanIn{int32(d.Ranks), int32(d.Root)}, sendersSlice))
}

// barrierPerPeer is as many barriers in series as a member has peers.
func (d Data) barrierPerPeer() schedule.Transfer {
	peers := d.Ranks - 1
	return handshake(allToAll(d.Ranks), schedule.Handshakes{SDMA: peers * readyAndDone.SDMA, RDMA: peers * readyAndDone.RDMA})
}

// RotatingMesh is the mesh with a fixed order of sums. Every slice has a part for each peer, and in each
// round every part receives from a different one.
func RotatingMesh() Algorithm {
	return define(Algorithm{
		Name: "rotating-mesh",
		ReduceScatter: func(d Data) schedule.Schedule {
			return schedule.Sequence(d.rotatingRounds(readyAndDone, -1), d.optional(d.streamed(d.barrierPerPeer(), 0)))
		},
		AllReduce: func(d Data) schedule.Schedule {
			return schedule.Sequence(
				d.copyAll(),
				schedule.Step(d.streamed(handshake(allToAll(d.Ranks), readyAndDone), forkAndJoin)),
				d.rotatingRounds(schedule.Handshakes{}, 1),
				meshAllGather(d))
		},
	})
}

func (d Data) rotatingRounds(flags schedule.Handshakes, direction int) schedule.Schedule {
	return schedule.Repeat(d.Ranks-1, schedule.Step(d.streamed(d.rotatingRound(flags, direction), forkAndJoin)))
}

// rotatingRound has a member's first part come from its neighbour in the given direction first.
func (d Data) rotatingRound(flags schedule.Handshakes, direction int) schedule.Transfer {
	parts := d.Ranks - 1
	transfer := d.move(allToAll(d.Ranks), d.slice()/schedule.Volume(parts), flags, func(hop schedule.Hop) []schedule.Chunk {
		part := mod(d.wrap(direction*(hop.From-hop.To))-1-hop.Turn, parts)
		return schedule.Parts(oneSlot(hop.To), ratio(part, parts), ratio(part+1, parts))
	})
	transfer.Peers = parts
	return adding(transfer)
}

// OneShotMesh has each member add every other's whole input to its own, or read the root's. As device tasks HCCL runs it on
// two members only; on more it is the pattern of a vector kernel.
func OneShotMesh() Algorithm {
	return define(Algorithm{
		Name: "one-shot-mesh",
		AllReduce: func(d Data) schedule.Schedule {
			read := d.streamed(adding(d.moveAll(allToAll(d.Ranks), readyAndDone)), 0)
			return schedule.Sequence(d.copyAll(), d.copyAll(), schedule.Step(read))
		},
		Reduce: func(d Data) schedule.Schedule {
			return schedule.Step(d.streamed(adding(d.moveAll(fanIn{int32(d.Ranks), int32(d.Root)}, readyAndDone)), 0))
		},
		Broadcast: func(d Data) schedule.Schedule {
			return schedule.Step(d.streamed(d.moveAll(fanOut{int32(d.Ranks), int32(d.Root)}, readyAndDone), 0))
		},
	})
}
