package algorithms

import (
	"hcclsim/internal/schedule"
	"hcclsim/model"
)

// BlockPipeline passes equal blocks through two stages, the first stage of each block beside the second
// stage of the one before. Both stages are written for one block.
func BlockPipeline(blocks int, first, second schedule.Schedule) schedule.Schedule {
	width := 1 / float64(blocks)
	nextBlock := func(slot int) []schedule.Chunk { return []schedule.Chunk{{Slot: slot, From: 1, To: 2}} }
	return schedule.Sequence(
		schedule.InPasses(1, 0, width, first),
		schedule.InPasses(blocks-1, 0, 1-width, schedule.Beside(first.On(nextBlock), second)),
		schedule.InPasses(1, 1-width, 1, second))
}

// SuperpodRing is an allgather or reduce-scatter in one stage for each superpod. In a stage, inner runs
// inside every superpod on one superpod's shares, while each rank passes a share on to the next superpod.
func SuperpodRing(op model.Op, superpods *schedule.Groups, count int, share schedule.Volume, inner schedule.Schedule) schedule.Schedule {
	size := superpods.Size()
	ranks := count * size
	behind := func(rank, pods int) []schedule.Chunk { return schedule.Slots((rank+ranks-pods*size)%ranks, 1) }
	stages := make([]schedule.Schedule, count)
	for stage := range stages {
		pass := schedule.Transfer{
			Pattern: rotation(ranks, size), Bytes: share, Via: model.RoCE,
			Payload:  func(hop schedule.Hop) []schedule.Chunk { return behind(hop.From, stage) },
			Overhead: schedule.Overhead{Handshakes: confirmed, Copies: 1},
		}
		inside := func(lag int) schedule.Schedule {
			return schedule.Across(superpods, inner, func(pod, slot int) []schedule.Chunk { return behind(pod*size+slot, lag) })
		}
		switch {
		case op == model.AllGather && stage == count-1:
			stages[stage] = inside(stage)
		case op == model.AllGather:
			stages[stage] = schedule.Beside(inside(stage), schedule.Step(pass))
		case stage == 0:
			stages[stage] = inside(1)
		default:
			pass.Adds = true
			pass.Handshakes = pass.Handshakes.Plus(readyAndDone)
			stages[stage] = schedule.Sequence(schedule.Beside(inside(stage+1), schedule.Step(pass)), schedule.Step(localSums(share, 1)))
		}
	}
	return schedule.Sequence(stages...)
}
