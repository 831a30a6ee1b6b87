package algorithms

import "hcclsim/internal/schedule"

// star has the root serve its peers one after another. No HCCL executor uses it.
func star() Algorithm {
	flags := readyAndDone.Plus(schedule.Handshakes{SDMA: readyAndDone.SDMA})
	return define(Algorithm{
		Name: "star",
		Broadcast: func(d Data) schedule.Schedule {
			return d.eachPeer(func(peer int) schedule.Transfer {
				return d.moveAll(senderRange(d.Ranks, d.Root, 1, peer-d.Root), flags)
			})
		},
		Gather: func(d Data) schedule.Schedule {
			return d.eachPeer(func(peer int) schedule.Transfer {
				return d.move(senderRange(d.Ranks, peer, 1, d.Root-peer), d.slice(), flags, sendersSlice)
			})
		},
	})
}

// eachPeer is a step for each member but the root, in ascending order.
func (d Data) eachPeer(transfer func(peer int) schedule.Transfer) schedule.Schedule {
	return steps(d.Ranks-1, func(peer int) schedule.Transfer {
		if peer >= d.Root {
			peer++
		}
		return transfer(peer)
	})
}
