package compose

import "hcclsim/internal/schedule"

// AsKernel moves a mesh algorithm onto the vector cores, which need no streams and no staging, and wait
// for flags before each step.
func AsKernel(kind schedule.Kernel, steps schedule.Schedule) schedule.Schedule {
	return steps.Flows(func(transfer *schedule.Transfer) {
		transfer.Overhead = schedule.Overhead{Kernel: kind, Peers: transfer.Peers, Handshakes: schedule.Handshakes{SDMA: 1, RDMA: 1}}
	})
}
