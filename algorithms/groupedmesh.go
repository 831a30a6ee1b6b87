package algorithms

import (
	"hcclsim/internal/schedule"
	"hcclsim/model"
)

// GroupedMesh is HCCL's grouped full-mesh alltoall. Inside its group a rank serves a few peers at a
// time; beside that it serves the ranks outside over RoCE, one at a time.
type GroupedMesh struct {
	Groups *Superpods
	Blocks Blocks
	Buffer model.Bytes
	Uneven bool // the call is alltoallv or alltoallvc
	// Alignment is that of the user's blocks, if it is poor. Measured on A2, the reads then lose what unaligned mesh
	// writes do, while the staged and pairwise executors lose nothing.
	Alignment model.Bytes
}

const (
	groupedPeers = 8
	// Above this size of block the next round is staged during the present one, in the buffer's other half.
	groupedLargeBlock = model.MiB
)

func (g GroupedMesh) large() bool { return g.Blocks.Largest > groupedLargeBlock }

// InsideChunk is the most that one pass moves for a peer inside the group.
func (g GroupedMesh) InsideChunk() model.Bytes {
	chunk := g.Buffer / model.Bytes(min(groupedPeers, g.Groups.largest))
	if g.Uneven || g.large() {
		chunk /= 2
	}
	return chunk.RoundDown(16 * model.KiB)
}

// AllToAll builds the schedule.
func (g GroupedMesh) AllToAll() schedule.Schedule {
	ownBlock := everyRankWorks(g.Blocks.Mean, 1)
	passes := max(1, int(g.Blocks.Largest.CeilDiv(g.InsideChunk())))
	chunk := g.Blocks.Mean / schedule.Volume(passes)
	if len(g.Groups.homes) > g.Groups.largest {
		inside := schedule.InPasses(passes, 0, 1, g.pass(chunk))
		return schedule.Beside(schedule.Sequence(schedule.Step(ownBlock), inside), g.outside())
	}
	// With no peers outside, the main stream copies the own block during the first reads.
	edge := ratio(1, passes)
	return schedule.Sequence(
		schedule.InPasses(1, 0, edge, g.pass(chunk, ownBlock)),
		schedule.InPasses(passes-1, edge, 1, g.pass(chunk)))
}

func (g GroupedMesh) blockForReceiver(hop schedule.Hop) []schedule.Chunk {
	return oneSlot(hop.From*len(g.Groups.homes) + hop.To)
}

// pass moves a chunk between all the ranks of a group. The work in first runs beside its first round.
func (g GroupedMesh) pass(chunk schedule.Volume, first ...schedule.Transfer) schedule.Schedule {
	others := g.Groups.largest - 1
	width := min(groupedPeers, others)
	var steps []schedule.Schedule
	for served := 0; served < others; served += groupedPeers {
		peers := min(groupedPeers, others-served)
		stage := g.stage(served, chunk)
		if !g.large() {
			steps = append(steps, schedule.Step(stage))
		} else if served == 0 {
			steps = append(steps, schedule.Step(spreadOver(width, stage)))
		}
		read := schedule.Transfer{Pattern: g.round(served), Bytes: chunk, Payload: g.blockForReceiver, Overhead: groupedRound(peers)}
		read.Alignment, read.Pushed = g.Alignment, g.Alignment != 0
		if g.large() {
			read.Streams += width
		}
		transfers := []schedule.Transfer{read}
		if g.large() && served+groupedPeers < others {
			// The next round's copies are forked while the reads run, and joined after them.
			next := g.stage(served+groupedPeers, chunk)
			next.Beside, next.Copies = next.Copies-1, 1
			transfers[0].Syncs += width
			transfers[0].Beside += (syncsPerStream - 1) * width
			transfers = append(transfers, next)
		}
		if served == 0 {
			transfers = append(transfers, first...)
		}
		if len(transfers) > 1 {
			transfers[0].Streams -= len(transfers) - 1 // each local transfer counts one
		}
		steps = append(steps, schedule.Step(transfers...))
	}
	if others == 0 {
		return schedule.Step(first...)
	}
	return schedule.Sequence(steps...)
}

// round pairs each rank with the peers that follow the nearest served ones, half on either side.
func (g GroupedMesh) round(served int) neighbours {
	return neighbours{g.Groups, int32(served/2 + 1), int32((served + groupedPeers) / 2)}
}

// stage copies the chunks for a round's peers into the buffer.
func (g GroupedMesh) stage(served int, chunk schedule.Volume) schedule.Transfer {
	peers := min(groupedPeers, g.Groups.largest-1-served)
	if g.Groups.equal {
		return everyRankWorks(chunk*schedule.Volume(peers), peers)
	}
	return schedule.Transfer{Pattern: sendersOf{g.round(served)}, Bytes: chunk, Overhead: schedule.Overhead{Copies: peers}}
}

// groupedRound forks and joins a stream for each peer twice: for the ready flags, then for the reads and their flags.
// The peers before a rank take the first half of its streams, so its first stream waits for the middle one of its peer.
func groupedRound(peers int) schedule.Overhead {
	overhead := schedule.Overhead{Handshakes: readyAndDone, Copies: 1, Peers: peers, Streams: peers + 1}
	inSeries := (peers/2 + 1) + 2 + peers // posts up to the middle stream, its wait and its post, and all the joins
	return withSyncs(overhead, meshForks*peers, meshForks*inSeries)
}

// spreadOver gives each of a local transfer's copies a stream. They share the memory, and the first half end early enough
// to be joined while the others still run.
func spreadOver(streams int, copies schedule.Transfer) schedule.Transfer {
	copies.Beside, copies.Copies = copies.Copies-1, 1
	copies.Overhead = withSyncs(copies.Overhead, streams, 3+(streams+1)/2)
	return copies
}

func (g GroupedMesh) outside() schedule.Schedule {
	ranks := len(g.Groups.homes)
	var patterns []schedule.Pattern
	if g.Groups.equal {
		for nth := range ranks - g.Groups.largest {
			patterns = append(patterns, outsider{g.Groups, int32(nth)})
		}
	} else {
		patterns = meetings(ranks, g.Groups)
	}
	// A control stream, itself forked from the main one, forks and joins the working stream for each peer.
	control := everyRankWorks(0, 0)
	control.Overhead = forked(schedule.Overhead{Streams: 2}, 1, 1)
	steps := append(make([]schedule.Schedule, 0, 1+len(patterns)), schedule.Step(control))
	for _, pattern := range patterns {
		write := schedule.Transfer{
			Pattern: pattern, Bytes: g.Blocks.Mean, Payload: g.blockForReceiver, Via: model.RoCE,
			Overhead: forked(schedule.Overhead{Handshakes: confirmed, Copies: 1, Pushed: true}, 1, 1),
		}
		steps = append(steps, throughBuffer(write, g.Blocks.chunks(1, g.Buffer/2), g.Groups.equal))
	}
	return schedule.Sequence(steps...)
}
