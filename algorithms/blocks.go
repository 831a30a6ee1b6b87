package algorithms

import (
	"hcclsim/internal/schedule"
	"hcclsim/model"
)

// What HCCL's alltoalls share.

// Blocks are the sizes of what a rank has for each peer in an alltoall. With uneven counts schedule.Weigh sizes
// the transfers, the largest block decides how they are cut, and staging copies go by the mean.
type Blocks struct {
	Mean    schedule.Volume
	Largest model.Bytes
}

// chunks is the number of passes that count blocks need through a buffer.
func (b Blocks) chunks(count int, buffer model.Bytes) int {
	return max(1, int((b.Largest * model.Bytes(count)).CeilDiv(buffer)))
}

// Buffered sends each step of a pairwise alltoall through a staging buffer, a chunk at a time. A transfer
// carries as many blocks as it has copies.
func Buffered(s schedule.Schedule, blocks Blocks, buffer model.Bytes) schedule.Schedule {
	return s.EachStep(func(legs []schedule.Leg) schedule.Schedule {
		if len(legs) != 1 || legs[0].Cargo == nil {
			return schedule.Step(legs...)
		}
		return throughBuffer(legs[0], blocks.chunks(legs[0].Copies, buffer), true)
	})
}

// throughBuffer is, for each chunk of a leg in which every sender also receives: copies that pack its blocks
// into the buffer, one transfer, and copies that unpack them, in series.
func throughBuffer(leg schedule.Leg, chunks int, everyRankSends bool) schedule.Schedule {
	leg.Bytes /= schedule.Volume(chunks)
	work := everyRankWorks(leg.Bytes, (leg.Copies+chunks-1)/chunks)
	leg.Copies, leg.Alignment = 1, 0 // each chunk starts at the head of the buffer
	if !everyRankSends {
		work.Pattern = sendersOf{leg.Pattern}
	}
	staging := schedule.Step(work)
	return schedule.Chunks(chunks, 0, 1, schedule.Sequence(staging, schedule.Step(leg), staging))
}

// sendersOf is local work on the ranks that send in a pattern, as much as they send.
type sendersOf struct{ schedule.Pattern }

func (s sendersOf) Sends(rank int32, out []schedule.Send) []schedule.Send {
	known := len(out)
	out = s.Pattern.Sends(rank, out)
	if len(out) == known {
		return out
	}
	work := schedule.Send{To: rank}
	for _, send := range out[known:] {
		work.Share += send.Share
	}
	return append(out[:known], work)
}

func (s sendersOf) Period(ranks int32) int32 { return schedule.PeriodOf(s.Pattern, ranks) }

// syncsPerStream is a post and a wait to fork a stream, and the same to join it.
const syncsPerStream = 4

// withSyncs adds the tasks that fork and join so many streams, of which inSeries delay the leg.
func withSyncs(effort schedule.Effort, streams, inSeries int) schedule.Effort {
	effort.Syncs += inSeries
	effort.Beside += syncsPerStream*streams - inSeries
	return effort
}
