package compose

import "hcclsim/internal/schedule"

// AsKernel moves a mesh algorithm onto the vector cores, which need no streams and no staging, and wait
// for some rounds of flags before each step.
func AsKernel(kind schedule.Kernel, rounds int, steps schedule.Schedule) schedule.Schedule {
	return steps.Flows(func(transfer *schedule.Transfer) {
		transfer.Overhead = schedule.Overhead{Kernel: kind, Peers: transfer.Peers, Handshakes: schedule.Handshakes{SDMA: rounds, RDMA: rounds}}
	})
}
