package algorithms

import (
	"math/bits"

	"hcclsim/internal/schedule"
)

// A3's reducescatters and broadcast of small data. Their first flow is a write, so that the user's input
// need not be staged, and they include their copies.

// StagedHalving is recursive halving on a power of two, farthest partner first.
func StagedHalving() Algorithm {
	return define(Algorithm{Name: "halving", ReduceScatter: func(d Data) schedule.Schedule {
		halve := steps(d.depth(), func(step int) schedule.Transfer {
			count := d.Ranks >> (step + 1)
			kept := func(hop schedule.Hop) []schedule.Chunk { return schedule.Slots(hop.To/count*count, count) }
			transfer := adding(d.move(swap{int32(d.Ranks), int32(count)}, d.slices(count), confirmed, kept))
			if step == 0 {
				return pushed(transfer)
			}
			return doneBeside(transfer, step > 1)
		})
		// The last step's closing flag goes beside the copy out.
		return schedule.Sequence(schedule.Step(LocalCopy(d.Ranks, d.Bytes/2, 1)), halve,
			schedule.Step(withSideStream(rejoined(LocalCopy(d.Ranks, d.slice(), 1), 1, 1))))
	}})
}

// doneBeside is a read whose closing flag is left to a side stream, which sends it beside the next read's
// opening flag. With afterAnother, this read forks and joins that stream for the one before.
func doneBeside(read schedule.Transfer, afterAnother bool) schedule.Transfer {
	read.Handshakes.SDMA--
	read.Beside += 2
	if afterAnother {
		return withSideStream(rejoined(read, 1, 1))
	}
	return read
}

func withSideStream(transfer schedule.Transfer) schedule.Transfer {
	transfer.Streams = 2
	return transfer
}

// StagedSummingMesh has every member write each slice to its owner, on a stream for each peer. The owner then sums
// them in a tree, with a stream for each sum of a round, and the last sum lands in the user's output.
func StagedSummingMesh() Algorithm {
	return define(Algorithm{Name: "fixed-order mesh", ReduceScatter: summingReduceScatter})
}

func summingReduceScatter(d Data) schedule.Schedule {
	ranks, peers := int32(d.Ranks), d.Ranks-1
	// The main stream serves the last peer, whose flags meet that peer's first side stream. So in each of two
	// rounds the path takes all of the main stream's posts, a flag, that side stream's post, and all the waits.
	ready := handshake(rotation(d.Ranks, 1), oneFlag)
	ready.Syncs, ready.Beside = 2*(peers-1)+1, 2*(peers-1)-1+2*(peers-1)
	done := handshake(rotation(d.Ranks, 1), oneFlag)
	done.Syncs, done.Beside = peers+1, peers-1+2*(peers-1)

	// The first side stream writes after a post and a wait, while the main stream still releases the others.
	write := func(near, far int32, syncs int) schedule.Transfer {
		transfer := d.move(distances{ranks, near, far}, d.slice(), schedule.Handshakes{}, receiversSlice)
		transfer.Adds, transfer.Pushed, transfer.Peers, transfer.Syncs = true, true, int(far-near+1), syncs
		return transfer
	}
	writes := []schedule.Transfer{write(ranks-1, ranks-1, peers), d.sliceCopy()}
	if peers > 1 {
		early := write(1, ranks-2, 2)
		early.Beside = peers - 2
		writes = append(writes, early)
	}
	parts := []schedule.Schedule{schedule.Step(ready), schedule.Step(writes...), schedule.Step(done)}
	// The slices beyond a power of two are added first.
	for left := d.Ranks; left > 1; {
		sums := left - 1<<(bits.Len(uint(left-1))-1)
		round := LocalCopy(d.Ranks, d.slices(sums), 1)
		round.Peers = sums
		if sums > 1 {
			round = rejoined(round, sums-1, 1)
		}
		parts, left = append(parts, schedule.Step(round)), left-sums
	}
	return schedule.Sequence(parts...)
}

// StagedBinomial broadcasts down a binomial tree. The root stages its data beside the first step. Those who
// have the data before the last step copy them out beside it, and the others read into the user's buffer.
func StagedBinomial() Algorithm {
	return define(Algorithm{Name: "doubling", Broadcast: func(d Data) schedule.Schedule {
		lastStep := d.depth() - 1
		parts := make([]schedule.Schedule, d.depth())
		for step := range parts {
			send := d.moveAll(d.tree(step, 1), confirmed)
			send.Beside = -2 // a member has one task of each flag
			switch step {
			case 0:
				send.Beside += 4 // the fork and join pass while the root waits for flags
				parts[step] = schedule.Step(pushed(send), d.atRoot(LocalCopy(d.Ranks, d.Bytes, 1)))
			case lastStep:
				copyOut := LocalCopy(d.Ranks, d.Bytes, 1)
				copyOut.Pattern, copyOut.Beside = sendersOf{senderRange(d.Ranks, d.Root+1, 1<<step-1, 1)}, -1 // not the root's task
				parts[step] = schedule.Step(releasing(send, 1), copyOut)
			default:
				parts[step] = schedule.Step(send)
			}
		}
		return schedule.Sequence(parts...)
	}})
}
