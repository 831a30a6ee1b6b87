package compose

import "hcclsim/internal/schedule"

// AsKernel moves a mesh algorithm onto the vector cores, which need no streams and no staging, and wait
// for some rounds of flags before each step.
func AsKernel(kind schedule.Kernel, rounds int, steps schedule.Schedule) schedule.Schedule {
	return steps.Transfers(func(leg *schedule.Leg) {
		leg.Effort = schedule.Effort{Kernel: kind, Peers: leg.Peers, Handshakes: schedule.Handshakes{SDMA: rounds, RDMA: rounds}}
	})
}
