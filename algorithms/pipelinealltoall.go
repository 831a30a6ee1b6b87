package algorithms

import (
	"hcclsim/internal/schedule"
	"hcclsim/model"
)

// Relay is the alltoall pipelines. In stage t a rank sends its counterpart in the server t+1 further on all its
// blocks for that server, while it shares out the blocks that came in the stage before: in stage 0, its own.
type Relay struct {
	Servers, Devices int
	Block            schedule.Volume // the mean of what a rank has for one peer
	Via              model.Link      // between servers
}

func (p pipeline) allToAll() schedule.Schedule {
	return Relay{Servers: p.servers, Devices: p.devices, Block: p.slice()}.TwoLevel()
}

func (r Relay) ranks() int { return r.Servers * r.Devices }

// onward is a stage's transfer between servers.
func (r Relay) onward(stage int, overhead schedule.Overhead) schedule.Transfer {
	overhead.Pushed = r.Via == model.RoCE
	return schedule.Transfer{
		Pattern: rotation(r.ranks(), (stage+1)*r.Devices), Bytes: r.Block * schedule.Volume(r.Devices), Via: r.Via, Overhead: overhead,
		Payload: func(hop schedule.Hop) []schedule.Chunk {
			return schedule.Slots(hop.From*r.ranks()+hop.To-hop.To%r.Devices, r.Devices)
		},
	}
}

// shareOut is a stage's transfer inside each server, with a side stream for each flow.
func (r Relay) shareOut(stage int, flags schedule.Handshakes) schedule.Transfer {
	peers := r.Devices - 1
	return schedule.Transfer{
		Pattern: everyPeer{int32(r.ranks()), int32(r.Devices)}, Bytes: r.Block,
		Overhead: forked(schedule.Overhead{Handshakes: flags, Copies: 1, Peers: peers}, peers, 1),
		Payload: func(hop schedule.Hop) []schedule.Chunk {
			return oneSlot(mod(hop.From-stage*r.Devices, r.ranks())*r.ranks() + hop.To)
		},
	}
}

// copies moves so many blocks through a rank's memory.
func (r Relay) copies(blocks, copies int) schedule.Transfer {
	return everyRankWorks(r.Block*schedule.Volume(blocks), copies)
}

// meanwhile is copies on the main stream, between forking and joining the side streams. Their transfers count those tasks.
func (r Relay) meanwhile(blocks, copies, sideStreams int) schedule.Transfer {
	transfer := r.copies(blocks, copies)
	transfer.Overhead = withSyncs(transfer.Overhead, 0, 2*sideStreams)
	return transfer
}

// TwoLevel is the form for a call that fits the buffer. A server's blocks are staged in one copy, a stage ahead.
func (r Relay) TwoLevel() schedule.Schedule {
	stages := r.twoLevelStages(func(stage int) (blocks, copies int) {
		switch stage {
		case 0:
			return 2 * r.Devices, 2 // the own server's blocks, and the next stage's
		case r.Servers - 1:
			return 2, 2 // the block that came last, and the rank's own
		default:
			return 1 + r.Devices, 2 // the block that came, and the next stage's
		}
	})
	return schedule.Sequence(schedule.Step(r.copies(r.Devices, 1)), stages)
}

// PingPong is one chunk of TwoLevel for a call that exceeds the buffer. Blocks are staged one by one, and
// each flow between servers moves half the buffer, however little of it is used.
func (r Relay) PingPong(halfBuffer model.Bytes) schedule.Schedule {
	stages := r.twoLevelStages(func(stage int) (blocks, copies int) {
		blocks = r.Devices + min(stage, 1) // a server's, and the one that came for the rank itself
		return blocks, blocks
	})
	return stages.EachTransfer(func(transfer *schedule.Transfer) {
		if _, leavesServer := transfer.Pattern.(shift); leavesServer {
			transfer.Bytes = schedule.Volume(halfBuffer)
		}
	})
}

func (r Relay) twoLevelStages(local func(stage int) (blocks, copies int)) schedule.Schedule {
	peers := r.Devices - 1
	stages := make([]schedule.Schedule, r.Servers)
	for stage := range stages {
		blocks, copies := local(stage)
		transfers := []schedule.Transfer{r.meanwhile(blocks, copies, peers)}
		if peers > 0 {
			transfers = append(transfers, r.shareOut(stage, readyAndDone))
		}
		if stage < r.Servers-1 {
			// A barrier follows the flow. Its stream is forked first, and joined before the others.
			overhead := schedule.Overhead{Handshakes: confirmed.Plus(readyAndDone), Copies: 1}
			transfers = append(transfers, r.onward(stage, withSyncs(overhead, 1, syncsPerStream+peers)))
		}
		stages[stage] = schedule.Step(transfers...)
	}
	return schedule.Sequence(stages...)
}

// Continuous is the form for alltoallv. It moves each block on its own, in chunks that are the given part of it, and
// then the rest. A chunk's last stage, which only shares out, is merged with the next chunk's first.
func (r Relay) Continuous(chunk, block model.Bytes) schedule.Schedule {
	chunk = min(chunk, block)
	if chunk == 0 { // empty blocks still take one pass
		chunk, block = 1, 1
	}
	full, rest := int(block/chunk), block%chunk
	at := func(bytes model.Bytes) float64 { return float64(bytes) / float64(block) }
	cut := func(bytes model.Bytes) Relay {
		part := r
		part.Block *= schedule.Volume(at(bytes))
		return part
	}
	parts := []schedule.Schedule{
		schedule.Step(cut(chunk).copies(r.Devices, r.Devices)),
		schedule.InPasses(1, 0, at(chunk), cut(chunk).continuousChunk(0)),
		schedule.InPasses(full-1, at(chunk), at(block-rest), cut(chunk).continuousChunk(1)),
	}
	last := chunk
	if rest > 0 {
		last = rest
		parts = append(parts, schedule.InPasses(1, at(block-rest), 1, cut(rest).continuousChunk(float64(chunk)/float64(rest))))
	}
	return schedule.Sequence(append(parts, schedule.InPasses(1, at(block-last), 1, cut(last).continuousEnd()))...)
}

// continuousChunk is all stages but the last. The chunk before was that many times as large, or 0 if there was none.
func (r Relay) continuousChunk(before float64) schedule.Schedule {
	peers := r.Devices - 1
	var steps []schedule.Schedule
	for stage := range r.Servers - 1 {
		inside, blocks := r.shareOut(stage, oneFlag), r.continuousCopies(stage)
		local := r.meanwhile(blocks, blocks, r.Devices)
		if stage == 0 {
			inside.Pushed = true
		}
		if stage == 0 && before > 0 {
			own, late := inside.Payload, r.shareOut(r.Servers-1, oneFlag).Payload
			inside.Payload = func(hop schedule.Hop) []schedule.Chunk {
				return append(own(hop), schedule.Parts(late(hop), -before, 0)...)
			}
			inside.Bytes *= schedule.Volume(1 + before)
			inside.Copies++
			// The copies of that last stage, and this chunk's first staging, which ran a stage earlier.
			ending := r.continuousCopies(r.Servers - 1)
			local.Bytes += r.Block * (schedule.Volume(before)*schedule.Volume(ending) + schedule.Volume(r.Devices))
			local.Copies += ending + r.Devices
		}
		// The stream between servers is forked and joined last.
		onward := r.onward(stage, withSyncs(schedule.Overhead{Handshakes: confirmed, Copies: r.Devices}, 1, peers+syncsPerStream))
		steps = append(steps, r.ready(), schedule.Step(local, inside, onward))
	}
	return schedule.Sequence(steps...)
}

func (r Relay) continuousEnd() schedule.Schedule {
	last := r.Servers - 1
	blocks := r.continuousCopies(last)
	return schedule.Sequence(r.ready(), schedule.Step(r.meanwhile(blocks, blocks, r.Devices-1), r.shareOut(last, oneFlag)))
}

// continuousCopies counts the blocks that the main stream copies during a stage.
func (r Relay) continuousCopies(stage int) int {
	blocks := 1 // the one for the rank itself
	if stage == 1 {
		blocks += r.Devices - 1 // those that its server's others wrote in stage 0
	}
	if stage < r.Servers-2 {
		blocks += r.Devices // those to send in the next stage
	}
	return blocks
}

// ready is a flag to each of a server's others, in a fork and join of its own.
func (r Relay) ready() schedule.Schedule {
	flags := r.shareOut(0, oneFlag)
	flags.Bytes, flags.Payload, flags.Copies = 0, nil, 0
	return schedule.Step(flags)
}
