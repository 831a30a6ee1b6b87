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
		return q.groupedMesh().AllToAll().Named("grouped full mesh")
	},
}

func (q *query) groupedMesh() algorithms.GroupedMesh {
	groups := q.parts.pods
	switch {
	case q.noHCCS || !q.product.superpods:
		groups = q.parts.servers
	case q.layout.equalServers && !q.layout.equalPods && !q.uncut:
		groups = q.parts.recutPods
	}
	grouped := algorithms.GroupedMesh{Groups: groups(), Blocks: q.blocks(), Buffer: q.buffSize, Uneven: q.op != model.AllToAll}
	if alignment := q.share & -q.share; alignment < slotAlignment {
		grouped.Alignment = alignment
	}
	return grouped
}

func (q *query) blocks() algorithms.Blocks {
	return algorithms.Blocks{Mean: schedule.Volume(q.bytes) / schedule.Volume(q.ranks), Largest: q.share}
}

var symmetricAllToAll = executor{
	name: "RunAlltoAllFullMeshSymmetricMemory", always: mesh,
	loop: func(q *query, p part) schedule.Schedule {
		return q.phase(model.AllToAll, algorithms.Mesh(), q.flatAxis(), p.Bytes)
	},
	outline: "the alltoall on symmetric memory is modelled as one mesh phase without staging",
}

const relayPhase = "L1 overlapped with L0"

func (q *query) relay(via model.Link) algorithms.Relay {
	return algorithms.Relay{Servers: q.servers, Devices: q.ranksPerServer, Block: q.blocks().Mean, Via: via}
}

var twoLevelAllToAll = executor{
	name: "RunAlltoAllVTwoLevelPipeline", pipelined: true,
	// One server's blocks must fit into half of the buffer, unless everything fits at once.
	limit: func(q *query) model.Bytes {
		if q.bytes <= q.buffSize {
			return q.buffSize
		}
		return q.buffSize / model.Bytes(2*q.ranksPerServer)
	},
	whole: func(q *query, l loops) schedule.Schedule {
		relay := q.relay(q.level1Axis().Via)
		if q.bytes <= q.buffSize {
			return q.afterCounts(relay.TwoLevel().Named(relayPhase))
		}
		return q.afterCounts(l.Each(func(p part) schedule.Schedule {
			chunk := relay
			chunk.Block *= p.Share / schedule.Volume(q.share)
			return chunk.PingPong(q.buffSize / 2)
		}).Named(relayPhase))
	},
}

// relayAllToAll is the continuous pipeline, between A2's servers or A3's pair of superpods.
var relayAllToAll = executor{
	always: pipeline, limit: continuousChunk,
	whole: func(q *query, l loops) schedule.Schedule {
		relay := q.relay(overRoCEIf(q.product.superpods || q.serversOverRoCE()))
		return relay.Continuous(l.Limit, l.Total).Named(relayPhase)
	},
}

// continuousChunk is a slot of the buffer. There is one for each rank, and on two servers a second to alternate
// with. The buffer also holds the counts, so a slot is always less than an even share.
func continuousChunk(q *query) model.Bytes {
	slots := model.Bytes(q.ranks)
	if q.servers == 2 {
		slots *= 2
	}
	return max((q.buffSize/slots - 1).RoundDown(slotAlignment), sliceAlignment)
}

var pairwiseAllToAll = executor{
	name: "RunAlltoAllVFullMesh", always: pairwise, limit: wholeBuffer,
	whole: func(q *query, _ loops) schedule.Schedule {
		on, n := q.flatAxis(), schedule.Volume(q.bytes)
		body := algorithms.Pairwise().AllToAll(algorithms.Data{Ranks: q.ranks, Bytes: n})
		steps := q.grid().OnShares(body, on).Named(on.Name + " pairwise alltoall")
		if q.bytes > q.buffSize {
			return q.afterCounts(algorithms.Buffered(steps, q.blocks(), q.buffSize))
		}
		return q.afterCounts(schedule.Sequence(q.copyIn(n), steps, q.copyOut(n)))
	},
}

var stagedAllToAll = executor{
	name: "RunAlltoAllVStaged", always: pairwise,
	loop: func(q *query, _ part) schedule.Schedule {
		mesh, n := q.ranksPerServer, schedule.Volume(q.bytes)
		if q.wiring == fourRings {
			mesh /= 2 // each half of a 910 server is a mesh of its own
		}
		between := q.exchangeBetweenMeshes(mesh, n, mesh)
		if q.bytes > q.buffSize {
			both := schedule.Sequence(q.regroupInMesh(algorithms.Pairwise(), mesh, n), between)
			return q.afterCounts(algorithms.Buffered(both, q.blocks(), q.buffSize))
		}
		steps := schedule.Sequence(q.copyIn(n), q.regroupInMesh(algorithms.StagedMesh(), mesh, n))
		if mesh < q.ranks { // a lone mesh reads straight into the output
			steps = schedule.Sequence(steps, between, q.copyOut(n))
		}
		return q.afterCounts(steps)
	},
}

// regroupInMesh hands each rank the blocks of its mesh, of that many ranks, for the ranks with its own place in theirs.
func (q *query) regroupInMesh(algorithm algorithms.Algorithm, mesh int, n schedule.Volume) schedule.Schedule {
	on, meshes := q.level0Axis(), q.ranks/mesh
	on.Size = mesh
	body := algorithm.AllToAll(algorithms.Data{Ranks: mesh, Bytes: n, Pieces: meshes})
	return q.grid().Place(body, on, func(first, slot int) []schedule.Chunk {
		sender, index := first+slot/mesh, slot%mesh
		pieces := make([]schedule.Chunk, meshes)
		for nth := range pieces {
			pieces[nth] = schedule.Whole(sender*q.ranks + nth*mesh + index)
		}
		return pieces
	}).Named("L0 " + algorithm.Name + " alltoall")
}

// exchangeBetweenMeshes delivers the regrouped blocks, a mesh's worth at a time, in so many copies.
func (q *query) exchangeBetweenMeshes(mesh int, n schedule.Volume, copies int) schedule.Schedule {
	on, meshes := q.level1Axis(), q.ranks/mesh
	on.Size, on.Stride = meshes, mesh
	body := algorithms.Pairwise().AllToAll(algorithms.Data{Ranks: meshes, Bytes: n, Pieces: copies})
	return q.grid().Place(body, on, func(index, slot int) []schedule.Chunk {
		first, receiver := slot/meshes*mesh, slot%meshes*mesh+index
		pieces := make([]schedule.Chunk, mesh)
		for sender := range pieces {
			pieces[sender] = schedule.Whole((first+sender)*q.ranks + receiver)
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
	counts := algorithms.NHR().AllGather(algorithms.Data{Ranks: q.ranks, Bytes: schedule.Volume(bytesPerPeer * q.ranks * q.ranks)})
	counts = counts.EachTransfer(func(transfer *schedule.Transfer) { transfer.Payload = nil })
	return schedule.Sequence(q.grid().OnShares(counts, q.flatAxis()).Named("allgather of counts"), exchange)
}
