package algorithms

import "hcclsim/internal/schedule"

// Pipeline is A2's overlap of a ring between servers with the mesh inside each. Members are numbered server
// by server, and Data.Ranks must be servers*devices. It includes the local copies that go with its stages.
func Pipeline(servers, devices int) Algorithm {
	on := func(build func(pipeline) schedule.Schedule) form {
		return func(d Data) schedule.Schedule { return build(pipeline{d, servers, devices}) }
	}
	return define(Algorithm{
		Name:          "pipeline",
		ReduceScatter: on(func(p pipeline) schedule.Schedule { return schedule.Sequence(p.reduce(), p.copySlice()) }),
		AllGather:     on(func(p pipeline) schedule.Schedule { return schedule.Sequence(p.copySlice(), p.gather(1)) }),
		AllReduce:     on(func(p pipeline) schedule.Schedule { return schedule.Sequence(p.reduce(), p.gather(-1)) }),
		AllToAll:      on(pipeline.allToAll),
	})
}

type pipeline struct {
	Data
	servers, devices int
}

// stage is the number of the stage that a transfer belongs to.
type stage func(schedule.Hop) int

func everyStageFrom(first int) stage { return func(hop schedule.Hop) int { return first + hop.Turn } }

func onlyStage(number int) stage { return func(schedule.Hop) int { return number } }

// serversOn is the member with the same place in the server that many further on.
func (p pipeline) serversOn(member, servers int) int { return p.wrap(member + servers*p.devices) }

// inServer is the legs in which each member sends a slice to its server's others: none if it is alone.
func (p pipeline) inServer(edit func(schedule.Leg) schedule.Leg, cargo schedule.Cargo) []schedule.Leg {
	if p.devices == 1 {
		return nil
	}
	leg := p.move(everyPeer{int32(p.Ranks), int32(p.devices)}, p.slice(), readyAndDone, cargo)
	leg.Peers = p.devices - 1
	leg.Effort = forked(leg.Effort, leg.Peers, 1)
	return []schedule.Leg{edit(leg)}
}

func asRead(leg schedule.Leg) schedule.Leg { return leg }

func asAddingWrite(leg schedule.Leg) schedule.Leg { return pushed(adding(leg)) }

func (p pipeline) betweenServers(by int, flags schedule.Handshakes, cargo schedule.Cargo) schedule.Leg {
	leg := p.move(rotation(p.Ranks, by*p.devices), p.slice(), flags, cargo)
	leg.Effort = forked(leg.Effort, 1, 1)
	return leg
}

// gather passes slices round the servers in the given direction, and shares each out as it arrives.
func (p pipeline) gather(direction int) schedule.Schedule {
	cargo := func(at stage) schedule.Cargo {
		return func(hop schedule.Hop) []schedule.Piece { return oneSlot(p.serversOn(hop.From, -direction*at(hop))) }
	}
	both := func(at stage, flags schedule.Handshakes) schedule.Schedule {
		legs := append(p.inServer(asRead, cargo(at)), p.betweenServers(direction, flags, cargo(at)))
		return schedule.Sequence(schedule.Step(legs...), p.copySlice())
	}
	last := schedule.Sequence(schedule.Step(p.inServer(asRead, cargo(onlyStage(p.servers-1)))...), p.copySlice())
	if p.servers == 1 {
		return last
	}
	return schedule.Sequence(
		schedule.Repeat(p.servers-2, both(everyStageFrom(0), confirmed)),
		both(onlyStage(p.servers-2), confirmed.Plus(readyAndDone)),
		last)
}

// reduce sums one server's slices inside each server in every stage, while the last stage's sums move on.
func (p pipeline) reduce() schedule.Schedule {
	inside := func(at stage) []schedule.Leg {
		return p.inServer(asAddingWrite, func(hop schedule.Hop) []schedule.Piece { return oneSlot(p.serversOn(hop.To, at(hop)+1)) })
	}
	both := func(at stage, flags schedule.Handshakes) schedule.Schedule {
		onward := p.betweenServers(-1, flags, func(hop schedule.Hop) []schedule.Piece { return oneSlot(p.serversOn(hop.From, at(hop))) })
		return schedule.Sequence(p.copySlice(), schedule.Step(append(inside(at), adding(onward))...))
	}
	first := schedule.Sequence(p.copySlice(), schedule.Step(inside(onlyStage(0))...))
	if p.servers == 1 {
		return first
	}
	return schedule.Sequence(
		first,
		schedule.Repeat(p.servers-2, both(everyStageFrom(1), confirmed)),
		both(onlyStage(p.servers-1), confirmed.Plus(readyAndDone)))
}
