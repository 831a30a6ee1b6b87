package algorithms

import (
	"hcclsim/internal/schedule"
	"hcclsim/model"
	"math"
)

// What HCCL's alltoalls share.

// Blocks are the sizes of what a rank has for each peer in an alltoall. With uneven counts schedule.Weigh sizes
// the flows, the largest block decides how they are cut, and staging copies go by the mean.
type Blocks struct {
	Mean    schedule.Volume
	Largest model.Bytes
}

// chunks is the number of passes that count blocks need through a buffer.
func (b Blocks) chunks(count int, buffer model.Bytes) int {
	return max(1, int((b.Largest * model.Bytes(count)).CeilDiv(buffer)))
}

// Buffered sends each step of a pairwise alltoall through a staging buffer, a chunk at a time. A flow
// carries as many blocks as it has copies.
func Buffered(s schedule.Schedule, blocks Blocks, buffer model.Bytes) schedule.Schedule {
	return s.EachStep(func(transfers []schedule.Transfer) schedule.Schedule {
		if len(transfers) != 1 || transfers[0].Payload == nil {
			return schedule.Step(transfers...)
		}
		return throughBuffer(transfers[0], blocks.chunks(transfers[0].Copies, buffer), true)
	})
}

// throughBuffer is, for each chunk of a transfer in which every sender also receives: copies that pack its blocks
// into the buffer, one flow, and copies that unpack them, in series.
func throughBuffer(transfer schedule.Transfer, chunks int, everyRankSends bool) schedule.Schedule {
	transfer.Bytes /= schedule.Volume(chunks)
	work := everyRankWorks(transfer.Bytes, (transfer.Copies+chunks-1)/chunks)
	transfer.Copies, transfer.Alignment = 1, 0 // each chunk starts at the head of the buffer
	if !everyRankSends {
		work.Pattern = sendersOf{transfer.Pattern}
	}
	staging := schedule.Step(work)
	return schedule.InPasses(chunks, 0, 1, schedule.Sequence(staging, schedule.Step(transfer), staging))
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

func (s sendersOf) Senders() (first, end int32) {
	if narrow, ok := s.Pattern.(schedule.Narrow); ok {
		return narrow.Senders()
	}
	return 0, math.MaxInt32
}

// syncsPerStream is a post and a wait to fork a stream, and the same to join it.
const syncsPerStream = 4

// withSyncs adds the tasks that fork and join so many streams, of which inSeries delay the transfer.
func withSyncs(overhead schedule.Overhead, streams, inSeries int) schedule.Overhead {
	overhead.Syncs += inSeries
	overhead.Beside += syncsPerStream*streams - inSeries
	return overhead
}
