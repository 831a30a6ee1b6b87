package algorithms

import "hcclsim/internal/schedule"

// fork is one start and join of side streams. The main stream posts to each in turn, and later waits for each in turn.
// How many of those posts and waits lie in series depends on which streams of two peers meet.
type fork struct{ side, syncs int }

// crossedFork has the first side stream meet its peer's last: all the posts, the streams' own two tasks, and all the waits.
func crossedFork(side int) fork { return newFork(side, 2*side+2) }

// shiftedFork is crossed too, but one end is a place nearer, as the main stream or another job takes that place.
func shiftedFork(side int) fork { return newFork(side, max(2*side+1, 4)) }

// straightFork has each stream meet the same one of its peer, or none. The main stream's work is then the longest way.
func straightFork(side int) fork { return newFork(side, max(2*side, side+3)) }

// mainFork is what a fork adds to work on the main stream.
func mainFork(side int) fork { return newFork(side, 2*side) }

func newFork(side, syncs int) fork {
	if side <= 0 {
		return fork{}
	}
	return fork{side, syncs}
}

// withForks runs a transfer within the forks, one after another.
func withForks(transfer schedule.Transfer, forks ...fork) schedule.Transfer {
	const tasksPerStream = 4 // a post and a wait, each way
	for _, f := range forks {
		transfer.Syncs += f.syncs
		transfer.Beside += tasksPerStream*f.side - f.syncs
		transfer.Streams = max(transfer.Streams, f.side+1)
	}
	return transfer
}

// alongside is a step of a forked transfer and others, which run on streams that it has forked.
func alongside(main schedule.Transfer, others ...schedule.Transfer) schedule.Schedule {
	main.Streams = max(1, main.Streams-len(others))
	return schedule.Step(append([]schedule.Transfer{main}, others...)...)
}

// within has a transfer wait for a fork. Another transfer of the same step counts that fork's tasks.
func within(transfer schedule.Transfer, syncs int) schedule.Transfer {
	transfer.Syncs += syncs
	transfer.Beside -= syncs
	return transfer
}
