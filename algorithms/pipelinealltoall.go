package algorithms

import "hcclsim/internal/schedule"

// allToAll sends each server its blocks in turn, while those that came in the last stage are shared out.
func (p pipeline) allToAll() schedule.Schedule {
	forServer := func(hop schedule.Hop) []schedule.Piece {
		return schedule.Slots(hop.From*p.Ranks+hop.To-hop.To%p.devices, p.devices)
	}
	parts := make([]schedule.Schedule, p.servers)
	for number := range parts {
		legs := p.inServer(asRead, func(hop schedule.Hop) []schedule.Piece {
			return oneSlot(p.serversOn(hop.From, -number)*p.Ranks + hop.To)
		})
		if number < p.servers-1 {
			onward := p.betweenServers(number+1, confirmed.Plus(readyAndDone), forServer)
			onward.Bytes = p.slices(p.devices)
			legs = append(legs, onward)
		}
		parts[number] = schedule.Step(append(legs, LocalCopy(p.Ranks, p.slice(), p.pieces()))...)
	}
	return schedule.Sequence(parts...)
}
