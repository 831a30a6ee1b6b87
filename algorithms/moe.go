package algorithms

import (
	"slices"

	"hcclsim/internal/schedule"
	"hcclsim/model"
)

// FlatMoE is a dispatch or combine kernel that works on its tokens, and writes each copy straight to its rank.
// The routing is taken as balanced.
func FlatMoE(call model.Call, ranks int, via model.Link) schedule.Schedule {
	copies := toAllPeers(ranks, schedule.Volume(call.Bytes)/schedule.Volume(ranks), via)
	return inKernelOrder(call.MoE, tokenWork(ranks, schedule.Overhead{Kernel: schedule.TokenWork}), copies)
}

// LayeredMoE is the two-level kernel on equal servers. A token crosses once to each server that has one of its
// experts, to the rank in its own position, which hands out the copies. A combine sums them there on the way back.
func LayeredMoE(call model.Call, servers, devices int) schedule.Schedule {
	ranks, kernel := servers*devices, call.MoE
	rails, meshes := make([][]int, devices), make([][]int, servers)
	for rank := range ranks {
		rails[rank%devices], meshes[rank/devices] = append(rails[rank%devices], rank), append(meshes[rank/devices], rank)
	}
	tokens := schedule.Volume(call.Bytes) / schedule.Volume(kernel.TopK)
	between := toAllPeers(servers, tokens*schedule.Volume(ReachesServer(kernel, servers)), model.NoLink)
	within := toAllPeers(devices, schedule.Volume(call.Bytes)/schedule.Volume(devices), model.NoLink)
	sameSlot := func(_, slot int) []schedule.Chunk { return schedule.Slots(slot, 1) }
	return inKernelOrder(kernel,
		tokenWork(ranks, schedule.Overhead{Kernel: schedule.TokenWork}),
		schedule.Across(schedule.NewGroups(ranks, rails), between, sameSlot),
		tokenWork(ranks, schedule.Overhead{Kernel: schedule.TokenRelay, Peers: servers - 1}),
		schedule.Across(schedule.NewGroups(ranks, meshes), within, sameSlot))
}

// ReachesServer is the chance that a given server has one of a token's experts, which are all different.
func ReachesServer(kernel model.MoEKernel, servers int) float64 {
	experts, misses := float64(kernel.Experts), 1.0
	elsewhere := experts - experts/float64(servers)
	for chosen := range min(kernel.TopK, kernel.Experts) {
		misses *= max(0, elsewhere-float64(chosen)) / (experts - float64(chosen))
	}
	return 1 - misses
}

// inKernelOrder takes the parts of a dispatch. A combine runs them backwards.
func inKernelOrder(kernel model.MoEKernel, parts ...schedule.Schedule) schedule.Schedule {
	if kernel.Combine {
		slices.Reverse(parts)
	}
	return schedule.Sequence(parts...)
}

func tokenWork(ranks int, work schedule.Overhead) schedule.Schedule {
	return schedule.Step(schedule.Transfer{Pattern: schedule.Local{Last: int32(ranks - 1)}, Overhead: work})
}

func toAllPeers(ranks int, each schedule.Volume, via model.Link) schedule.Schedule {
	if ranks == 1 {
		return schedule.Sequence()
	}
	return Mesh().AllToAll(Data{Ranks: ranks, Bytes: each * schedule.Volume(ranks)}).EachTransfer(func(transfer *schedule.Transfer) {
		transfer.Via, transfer.Overhead = via, schedule.Overhead{Kernel: schedule.BulkKernel, Peers: ranks - 1}
	})
}
