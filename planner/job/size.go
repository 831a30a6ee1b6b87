package job

import (
	"fmt"
	"slices"

	"hcclsim/internal/input"
	"hcclsim/scenarios/workload"
	"hcclsim/topology"
)

// CheckSize holds a job's ranks against the cluster's. A described job must fill the cluster, since a mismatch is most likely a
// mistake in one of the two files. A profile may show only a part of its job: it then takes the first ranks, as the note says.
func CheckSize(w workload.Workload, cluster *topology.Cluster) (note string, err error) {
	switch ranks := cluster.Ranks(); {
	case w.Ranks == ranks:
		return "", nil
	case w.FirstRanks && w.Ranks < ranks:
		return fmt.Sprintf("The job has %d ranks, which are taken as the first of the cluster's %d.", w.Ranks, ranks), nil
	case w.Ranks > ranks && profiled(w):
		return "", &input.Error{
			Problem: fmt.Sprintf("the job has %d ranks, and the cluster only %d", w.Ranks, ranks), Fix: "choose a larger --topo",
		}
	case !profiled(w):
		topo := "of only the job's servers"
		if w.Ranks > ranks {
			topo = fmt.Sprintf("with %d ranks", w.Ranks)
		}
		return "", &input.Error{
			Problem: fmt.Sprintf("the job has %d ranks, and the topology has %d", w.Ranks, ranks),
			Fix:     fmt.Sprintf("give a --topo %s, or change the job's nodes, DP or `ranks` to make %d", topo, ranks),
		}
	default:
		return fmt.Sprintf("The profile shows %d ranks, which are taken as the first of the cluster's %d.", w.Ranks, ranks), nil
	}
}

func profiled(w workload.Workload) bool {
	return slices.ContainsFunc(w.Communicators, func(c workload.Communicator) bool {
		return slices.ContainsFunc(c.Traffic, func(t workload.Traffic) bool { return t.Observed != nil })
	})
}
