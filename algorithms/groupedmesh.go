package algorithms

import (
	"hcclsim/internal/schedule"
	"hcclsim/model"
)

// GroupedMesh is HCCL's grouped full-mesh alltoall. Inside its group a rank serves a few peers at a
// time; beside that it serves the ranks outside over RoCE, one at a time.
type GroupedMesh struct {
	Groups *Superpods
	Block  model.Bytes // what a rank has for one peer
	Buffer model.Bytes
	Uneven bool // the call is alltoallv or alltoallvc
}

const (
	groupedPeers = 8
	// Above this size of block the next round is staged during the present one, in the buffer's other half.
	groupedLargeBlock = model.MiB
)

// InsideChunk is the most that one pass moves for a peer inside the group.
func (g GroupedMesh) InsideChunk() model.Bytes {
	chunk := g.Buffer / model.Bytes(min(groupedPeers, g.Groups.largest))
	if g.Uneven || g.Block > groupedLargeBlock {
		chunk /= 2
	}
	return chunk.RoundDown(16 * model.KiB)
}

// AllToAll builds the schedule.
func (g GroupedMesh) AllToAll() schedule.Schedule {
	ranks := len(g.Groups.homes)
	cargo := func(hop schedule.Hop) []schedule.Piece { return schedule.Slots(hop.From*ranks+hop.To, 1) }
	ownBlock := schedule.Step(LocalCopy(ranks, schedule.Volume(g.Block), 1))
	return schedule.Beside(schedule.Sequence(ownBlock, g.inside(cargo)), g.outside(cargo))
}

func (g GroupedMesh) inside(cargo schedule.Cargo) schedule.Schedule {
	ranks, others := len(g.Groups.homes), g.Groups.largest-1
	passes := max(1, g.Block.CeilDiv(g.InsideChunk()))
	chunk := schedule.Volume(g.Block) / schedule.Volume(passes)
	var ahead schedule.Schedule
	var rounds []schedule.Schedule
	for served := 0; served < others; served += groupedPeers {
		peers := min(groupedPeers, others-served)
		stage := schedule.Step(LocalCopy(ranks, chunk*schedule.Volume(peers), peers))
		if g.Block <= groupedLargeBlock {
			rounds = append(rounds, stage)
		} else if served == 0 {
			ahead = stage
		}
		rounds = append(rounds, schedule.Step(schedule.Leg{
			Pattern: neighbours{g.Groups, int32(served/2 + 1), int32((served + groupedPeers) / 2)},
			Bytes:   chunk, Cargo: cargo, Effort: meshEffort(peers),
		}))
	}
	return schedule.Sequence(ahead, schedule.Chunks(int(passes), 0, 1, schedule.Sequence(rounds...)))
}

func (g GroupedMesh) outside(cargo schedule.Cargo) schedule.Schedule {
	ranks := len(g.Groups.homes)
	var patterns []schedule.Pattern
	if g.Groups.equal {
		for nth := range ranks - g.Groups.largest {
			patterns = append(patterns, outsider{g.Groups, int32(nth)})
		}
	} else {
		patterns = meetings(ranks, g.Groups)
	}
	steps := make([]schedule.Schedule, len(patterns))
	for i, pattern := range patterns {
		steps[i] = throughBuffer(g.Buffer/2, schedule.Leg{
			Pattern: pattern, Bytes: schedule.Volume(g.Block), Cargo: cargo, Via: model.RoCE,
			Effort: forked(schedule.Effort{Handshakes: confirmed, Copies: 1}, 1, 1),
		}, g.Groups.equal)
	}
	return schedule.Sequence(steps...)
}
