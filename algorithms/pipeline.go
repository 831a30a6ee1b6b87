package algorithms

import "hcclsim/internal/schedule"

// Pipeline is A2's overlap of a ring between servers with the mesh inside each. Members are numbered server
// by server, and Data.Ranks must be servers*devices. It includes the local copies that go with its stages.
func Pipeline(servers, devices int) Algorithm {
	on := func(build func(pipeline) schedule.Schedule) form {
		return func(d Data) schedule.Schedule { return build(pipeline{d, servers, devices}) }
	}
	return define(Algorithm{
		Name: "pipeline",
		ReduceScatter: on(func(p pipeline) schedule.Schedule {
			return schedule.Sequence(p.reduce(ringOnSide(devices), crossedFork(devices-1), readyAndDone), p.copySlice())
		}),
		AllGather: on(func(p pipeline) schedule.Schedule {
			return schedule.Sequence(p.copySlice(), p.gather(1, ringOnSide(devices)))
		}),
		AllReduce: on(func(p pipeline) schedule.Schedule {
			streams := ringOnMain(devices)
			return schedule.Sequence(p.reduce(streams, streams.fork, schedule.Handshakes{}), p.gather(-1, streams))
		}),
		AllToAll: on(pipeline.allToAll),
	})
}

type pipeline struct {
	Data
	servers, devices int
}

// stage is the number of the stage that a flow belongs to.
type stage func(schedule.Hop) int

func everyStageFrom(first int) stage { return func(hop schedule.Hop) int { return first + hop.Turn } }

func onlyStage(number int) stage { return func(schedule.Hop) int { return number } }

// serversOn is the member with the same place in the server that many further on.
func (p pipeline) serversOn(member, servers int) int { return p.wrap(member + servers*p.devices) }

func asRead(transfer schedule.Transfer) schedule.Transfer { return transfer }

func asAddingWrite(transfer schedule.Transfer) schedule.Transfer { return pushed(adding(transfer)) }

// stageStreams is the fork of one stage, as the mesh meets it, and how many of its syncs lie in series with the ring.
type stageStreams struct {
	fork
	ringSyncs int
}

// ringOnSide gives the ring the first side stream, which is started first and waited for first, and the mesh the others.
func ringOnSide(side int) stageStreams { return stageStreams{shiftedFork(side), side + 3} }

// ringOnMain keeps the ring on the main stream. The mesh leaves the last side streams idle.
func ringOnMain(side int) stageStreams { return stageStreams{shiftedFork(side), mainFork(side).syncs} }

// inside is a stage's transfer in the server. A member that is alone there still forks.
func (p pipeline) inside(streams fork, edit func(schedule.Transfer) schedule.Transfer, payload schedule.Payload) schedule.Transfer {
	if p.devices == 1 {
		return withForks(LocalCopy(p.Ranks, 0, 0), streams)
	}
	transfer := p.move(everyPeer{int32(p.Ranks), int32(p.devices)}, p.slice(), readyAndDone, payload)
	transfer.Peers = p.devices - 1
	return withForks(edit(transfer), streams)
}

// onward is a stage's step of the ring between the servers.
func (p pipeline) onward(streams stageStreams, by int, flags schedule.Handshakes, payload schedule.Payload) schedule.Transfer {
	return within(p.move(rotation(p.Ranks, by*p.devices), p.slice(), flags, payload), streams.ringSyncs)
}

// gather passes slices round the servers in the given direction, and shares each out as it arrives.
func (p pipeline) gather(direction int, streams stageStreams) schedule.Schedule {
	payload := func(at stage) schedule.Payload {
		return func(hop schedule.Hop) []schedule.Chunk { return oneSlot(p.serversOn(hop.From, -direction*at(hop))) }
	}
	inside := func(at stage) schedule.Transfer { return p.inside(streams.fork, asRead, payload(at)) }
	both := func(at stage, flags schedule.Handshakes) schedule.Schedule {
		return schedule.Sequence(alongside(inside(at), p.onward(streams, direction, flags, payload(at))), p.copySlice())
	}
	last := schedule.Sequence(schedule.Step(inside(onlyStage(p.servers-1))), p.copySlice())
	if p.servers == 1 {
		return last
	}
	return schedule.Sequence(
		schedule.Repeat(p.servers-2, both(everyStageFrom(0), confirmed)),
		both(onlyStage(p.servers-2), confirmed.Plus(readyAndDone)),
		last)
}

// reduce sums one server's slices inside each server in every stage, while the last stage's sums move on.
// The first stage has no ring, and a fork of its own. The ring ends with the closing flags.
func (p pipeline) reduce(streams stageStreams, firstFork fork, closing schedule.Handshakes) schedule.Schedule {
	inside := func(at stage, f fork) schedule.Transfer {
		return p.inside(f, asAddingWrite, func(hop schedule.Hop) []schedule.Chunk { return oneSlot(p.serversOn(hop.To, at(hop)+1)) })
	}
	both := func(at stage, flags schedule.Handshakes) schedule.Schedule {
		onward := p.onward(streams, -1, flags, func(hop schedule.Hop) []schedule.Chunk { return oneSlot(p.serversOn(hop.From, at(hop))) })
		return schedule.Sequence(p.copySlice(), alongside(inside(at, streams.fork), adding(onward)))
	}
	first := schedule.Sequence(p.copySlice(), schedule.Step(inside(onlyStage(0), firstFork)))
	if p.servers == 1 {
		return first
	}
	return schedule.Sequence(
		first,
		schedule.Repeat(p.servers-2, both(everyStageFrom(1), confirmed)),
		both(onlyStage(p.servers-1), confirmed.Plus(closing)))
}
