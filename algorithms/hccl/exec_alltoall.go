package hccl

import (
	"hcclsim/algorithms"
	"hcclsim/internal/schedule"
	"hcclsim/model"
)

// groupedAllToAll cuts blocks into chunks itself; its limit only counts its passes.
var groupedAllToAll = executor{
	name: "RunAlltoAllDirectFullmesh", always: mesh,
	limit: func(q *query) model.Bytes { return q.groupedMesh().InsideChunk() },
	whole: func(q *query, _ loops) schedule.Schedule {
		return pushed(q.unaligned(q.groupedMesh().AllToAll())).Named("grouped full mesh")
	},
}

func (q *query) groupedMesh() algorithms.GroupedMesh {
	groups := q.parts.pods
	if q.noHCCS {
		groups = q.parts.servers
	}
	return algorithms.GroupedMesh{Groups: groups(), Block: q.c, Buffer: q.B, Uneven: q.op != model.AllToAll}
}

var symmetricAllToAll = executor{
	name: "RunAlltoAllFullMeshSymmetricMemory", always: mesh,
	loop: func(q *query, p part) schedule.Schedule {
		return q.phase(model.AllToAll, algorithms.Mesh(), q.flatAxis(), p.n)
	},
	outline: "the alltoall on symmetric memory is modelled as one mesh phase without staging",
}

var twoLevelAllToAll = executor{
	name: "RunAlltoAllVTwoLevelPipeline", pipelined: true, limit: relayLimit,
	whole: func(q *query, l loops) schedule.Schedule {
		stages := q.each(l, pipelineLoop)
		if q.n > q.B {
			// The ping-pong form writes a whole half buffer, however little of it is used.
			stages = stages.EachLeg(func(leg *schedule.Leg) {
				if leg.Cargo != nil && q.leavesServer(leg) {
					leg.Bytes = schedule.Volume(q.B / 2)
				}
			})
		}
		return q.afterCounts(stages)
	},
}

var relayAllToAll = executor{
	always: pipeline, limit: relayLimit, loop: pipelineLoop,
	outline: "this alltoall pipeline is modelled as A2's two-level one, without its padded writes",
}

// relayLimit fits one server's blocks into half of the buffer, unless everything fits at once.
func relayLimit(q *query) model.Bytes {
	if q.n <= q.B {
		return q.B
	}
	return q.B / model.Bytes(2*q.r)
}

var pairwiseAllToAll = executor{
	name: "RunAlltoAllVFullMesh", always: pairwise, limit: wholeBuffer,
	whole: func(q *query, _ loops) schedule.Schedule {
		return q.afterCounts(algorithms.Buffered(q.phase(model.AllToAll, algorithms.Pairwise(), q.flatAxis(), q.part(schedule.Volume(q.c)).n), q.B))
	},
}

var stagedAllToAll = executor{
	name: "RunAlltoAllVStaged", always: pairwise,
	loop: func(q *query, p part) schedule.Schedule {
		inServer := algorithms.Buffered(q.regroupInServer(algorithms.Pairwise(), p), q.B)
		if q.n <= q.B {
			// As in a pairwise step, a barrier follows each transfer.
			regroup := q.regroupInServer(algorithms.Mesh(), p).EachLeg(func(leg *schedule.Leg) {
				leg.Handshakes = leg.Handshakes.Plus(leg.Handshakes)
			})
			inServer = schedule.Sequence(q.localCopy("copy in", p.n, q.N), q.unaligned(regroup))
		}
		return q.afterCounts(schedule.Sequence(inServer, algorithms.Buffered(q.exchangeBetweenServers(p), q.B)))
	},
}

// regroupInServer hands each rank its server's blocks for the ranks with its own local index.
func (q *query) regroupInServer(algorithm algorithms.Algorithm, p part) schedule.Schedule {
	body := algorithm.AllToAll(algorithms.Data{Ranks: q.r, Bytes: p.n, Pieces: q.S})
	return q.grid().Place(body, q.level0Axis(), func(first, slot int) []schedule.Piece {
		sender, index := first+slot/q.r, slot%q.r
		pieces := make([]schedule.Piece, q.S)
		for server := range pieces {
			pieces[server] = schedule.Whole(sender*q.N + server*q.r + index)
		}
		return pieces
	}).Named("L0 " + algorithm.Name + " alltoall")
}

// exchangeBetweenServers delivers the regrouped blocks, a server's worth at a time.
func (q *query) exchangeBetweenServers(p part) schedule.Schedule {
	body := algorithms.Pairwise().AllToAll(algorithms.Data{Ranks: q.S, Bytes: p.n})
	return q.grid().Place(body, q.level1Axis(), func(index, slot int) []schedule.Piece {
		server, receiver := slot/q.S, slot%q.S*q.r+index
		pieces := make([]schedule.Piece, q.r)
		for sender := range pieces {
			pieces[sender] = schedule.Whole((server*q.r+sender)*q.N + receiver)
		}
		return pieces
	}).Named("L1 pairwise alltoall")
}

// afterCounts puts before an alltoallv the allgather through which ranks learn each other's counts and offsets.
func (q *query) afterCounts(exchange schedule.Schedule) schedule.Schedule {
	if q.op != model.AllToAllV {
		return exchange
	}
	const bytesPerPeer = 32
	counts := algorithms.NHR().AllGather(algorithms.Data{Ranks: q.N, Bytes: schedule.Volume(bytesPerPeer * q.N * q.N)})
	counts = counts.EachLeg(func(leg *schedule.Leg) { leg.Cargo = nil })
	return schedule.Sequence(counts.Named("allgather of counts"), exchange)
}
