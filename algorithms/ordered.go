package algorithms

import (
	"math/bits"

	"hcclsim/internal/schedule"
)

// The order-preserving reduce-scatters. Slices arrive unreduced, each in a slot of its own, and their
// owner sums them in a fixed tree.

// OrderedRounds is the part inside a group of ranks. There is a round for the slices of each group of the call,
// and a stream of its own sums one round's slices while the next round's arrive.
type OrderedRounds struct {
	Data // of one round
	// Batch is how many distances, from 0, a member writes to at once. Without one it writes to all its peers, in their order.
	Batch int
}

// OrderedMesh is a single round and its sums.
func OrderedMesh(batch int) Algorithm {
	return define(Algorithm{Name: "fixed-order mesh", ReduceScatter: func(d Data) schedule.Schedule {
		rounds := OrderedRounds{d, batch}
		return schedule.Sequence(rounds.First(), rounds.LastSums())
	}})
}

// First is the first round, which has nothing to sum yet.
func (o OrderedRounds) First() schedule.Schedule {
	idle := everyRankWorks(0, 0)
	idle.Streams = sumTree(o.Ranks, 0).Streams
	return o.round(idle)
}

// Later is any other round.
func (o OrderedRounds) Later() schedule.Schedule { return o.round(sumTree(o.Ranks, o.slice())) }

// LastSums follows the last round.
func (o OrderedRounds) LastSums() schedule.Schedule {
	if o.Ranks == 1 {
		return schedule.Schedule{}
	}
	return schedule.Step(onOwnStream(sumTree(o.Ranks, o.slice())))
}

// round copies the member's own slice and writes the others. The sums are shared out evenly among the batches.
func (o OrderedRounds) round(sums schedule.Transfer) schedule.Schedule {
	if o.Ranks == 1 {
		return o.copySlice()
	}
	batches := o.batches()
	sums.Bytes /= schedule.Volume(len(batches))
	parts := []schedule.Schedule{schedule.Step(withForks(o.ownSlice(), mainFork(1)))}
	for _, writes := range batches {
		parts = append(parts, schedule.Step(writes, sums))
		sums.Overhead = schedule.Overhead{Streams: sums.Streams}
	}
	return schedule.Sequence(parts...)
}

func (o OrderedRounds) batches() []schedule.Transfer {
	write := func(pattern schedule.Pattern, peers int, ready, copies fork) schedule.Transfer {
		return withForks(o.toOwners(pattern, schedule.Overhead{Handshakes: readyAndDone, Peers: peers}), ready, copies)
	}
	if o.Batch == 0 {
		return []schedule.Transfer{write(allToAll(o.Ranks), o.Ranks-1, crossedFork(o.Ranks-2), straightFork(o.Ranks-2))}
	}
	var transfers []schedule.Transfer
	streams := straightFork(min(o.Ranks, o.Batch) - 1)
	for from := 0; from < o.Ranks; from += o.Batch {
		near, far := max(1, from), min(from+o.Batch, o.Ranks)-1
		transfers = append(transfers, write(distances{int32(o.Ranks), int32(near), int32(far)}, far-near+1, streams, streams))
	}
	return transfers
}

// OrderedExchange has every rank exchange with the others in ascending order, one at a time.
func OrderedExchange() Algorithm {
	return define(Algorithm{Name: "fixed-order pairwise", ReduceScatter: func(d Data) schedule.Schedule {
		parts := []schedule.Schedule{d.copySlice()}
		for _, pattern := range meetings(d.Ranks, nil) {
			parts = append(parts, schedule.Step(d.toOwners(pattern, schedule.Overhead{Handshakes: confirmed})))
		}
		return schedule.Sequence(append(parts, schedule.Step(sumTree(d.Ranks, d.slice())))...)
	}})
}

func (d Data) toOwners(pattern schedule.Pattern, overhead schedule.Overhead) schedule.Transfer {
	overhead.Copies, overhead.Pushed = 1, true
	return schedule.Transfer{Pattern: pattern, Bytes: d.slice(), Payload: receiversSlice, Adds: true, Overhead: overhead}
}

// sumTree adds up that many slices. Each level leaves the next lower power of two, and shares its sums among up to four streams.
func sumTree(slices int, slice schedule.Volume) schedule.Transfer {
	const mostStreams = 4
	transfer := everyRankWorks(slice*schedule.Volume(slices-1), 0)
	for slices > 1 {
		left := 1 << (bits.Len(uint(slices-1)) - 1)
		sums := slices - left
		streams := min(sums, mostStreams)
		inSeries := (sums + streams - 1) / streams
		transfer.Copies += inSeries
		transfer.Beside += sums - inSeries
		transfer, slices = withForks(transfer, straightFork(streams-1)), left
	}
	return transfer
}

// onOwnStream has the main stream hand the work to another, and wait for it.
func onOwnStream(transfer schedule.Transfer) schedule.Transfer {
	transfer.Syncs += crossedFork(1).syncs
	return transfer
}

// distances is every rank sending to those near..far places ahead of it.
type distances struct{ ranks, near, far int32 }

func (p distances) Sends(rank int32, out []schedule.Send) []schedule.Send {
	for by := p.near; by <= p.far; by++ {
		out = append(out, schedule.Send{To: ahead(rank, by, p.ranks), Share: 1})
	}
	return out
}

func (p distances) Period(ranks int32) int32 { return periodIf(p.ranks == ranks, 1, ranks) }

// Shuffle is every rank passing bytes to the next. It stands for an exchange that only reorders
// slices in memory, so it names no payload.
func Shuffle(ranks int, bytes schedule.Volume) schedule.Transfer {
	return schedule.Transfer{
		Pattern: rotation(ranks, 1), Bytes: bytes,
		Overhead: schedule.Overhead{Handshakes: confirmed, Copies: 1},
	}
}
