package predict

import (
	"hcclsim/algorithms"
	"hcclsim/internal/schedule"
	"hcclsim/model"
)

// RunKernel is Run for a MoE dispatch or combine kernel, which writes to all its peers at once from the
// vector cores. No setting changes it, and no fit covers it, so its evidence is always Assumed.
// It takes the routing as balanced; a call with counts is timed as if every rank sent as much as the busiest.
func (p *Predictor) RunKernel(call model.Call) (algorithms.Run, error) {
	if p.groupClasses != nil {
		return p.onEveryGroupClass(func(alone *Predictor) (algorithms.Run, error) { return alone.RunKernel(call) })
	}
	run, err := p.runBare("direct", model.Call{Op: model.AllToAll, Bytes: call.Buffer(p.Ranks()), DType: call.DType})
	if err != nil {
		return run, err
	}
	// One round of flags tells each rank that its tokens have arrived.
	overhead := schedule.Overhead{Kernel: schedule.BulkKernel, Peers: p.Ranks() - 1, Handshakes: schedule.Handshakes{SDMA: 1, RDMA: 1}}
	steps := run.Schedule().EachTransfer(func(transfer *schedule.Transfer) { transfer.Overhead = overhead })
	run.Choice = algorithms.Choice{Executor: "MoE kernel", Driver: model.VectorDriver}
	run.Schedule = func() schedule.Schedule { return steps }
	return run, nil
}
