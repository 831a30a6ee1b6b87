package algorithms

import "hcclsim/internal/schedule"

// OrderedPipeline is Pipeline with a fixed order of sums. In each stage a server collects one server's slices unreduced and
// sums them in a tree, while the last stage's sums go straight to their owners, who add them up at the end.
func OrderedPipeline(servers, devices int) Algorithm {
	return define(Algorithm{
		Name: "fixed-order pipeline",
		ReduceScatter: func(d Data) schedule.Schedule {
			return pipeline{d, servers, devices}.orderedReduce(d.ownSlice())
		},
		AllReduce: func(d Data) schedule.Schedule {
			p := pipeline{d, servers, devices}
			// Every stage of the allgather also forks the streams of the sums.
			side := devices - 1 + sumTree(devices, 0).Streams
			return schedule.Sequence(p.orderedReduce(), p.gather(-1, ringOnMain(side)))
		},
	})
}

// orderedReduce runs the transfers of atFirst beside its first stage.
func (p pipeline) orderedReduce(atFirst ...schedule.Transfer) schedule.Schedule {
	peers := p.devices - 1
	inServer := everyPeer{int32(p.Ranks), int32(p.devices)}
	ready := handshake(inServer, oneFlag)
	ready.Peers = peers
	var parts []schedule.Schedule
	for number := range p.servers {
		if number < p.servers-1 {
			parts = append(parts, schedule.Step(withForks(ready, crossedFork(peers))))
		}
		writes := pushed(p.move(inServer, p.slice(), oneFlag, func(hop schedule.Hop) []schedule.Chunk {
			return oneSlot(p.serversOn(hop.To, number+1))
		}))
		writes.Adds, writes.Peers = true, peers
		others := atFirst
		if number > 0 {
			onward := p.move(rotation(p.Ranks, number*p.devices), p.slice(), confirmed, receiversSlice)
			onward.Adds = true
			others = []schedule.Transfer{within(onward, mainFork(peers).syncs)}
		}
		sums := onOwnStream(sumTree(p.devices, p.slice()))
		sums.Streams += p.devices // those of the mesh are kept
		parts = append(parts, alongside(withForks(writes, crossedFork(peers)), others...), schedule.Step(sums))
	}
	return schedule.Sequence(append(parts, schedule.Step(localSums(p.slice(), p.servers-1)))...)
}
