package predict

import (
	"fmt"
	"math"

	"hcclsim/algorithms"
	"hcclsim/internal/engine"
	"hcclsim/internal/schedule"
	"hcclsim/model"
	"hcclsim/model/env"
)

// runMoE is Run for a MoE dispatch or combine kernel. Of the settings, only A2's switch to the layered form changes it.
func (p *Predictor) runMoE(call model.Call, settings env.Settings) (algorithms.Run, error) {
	kernel, layout := call.MoE, p.group.Layout()
	name, steps := kernel.Form.String(), func() schedule.Schedule { return algorithms.FlatMoE(call, p.Ranks(), model.NoLink) }
	var notes []string
	switch overRoCE := p.spansServers() && p.group.Product().Family() == model.FamilyA2; {
	// DeepEP's normal mode has no flat form across A2's servers.
	case overRoCE && layout.EqualServers() && (kernel.Layered || settings.IntraPair || kernel.Form == model.NormalMoE):
		servers := len(layout.Servers())
		name, steps = name+" layered", func() schedule.Schedule { return algorithms.LayeredMoE(call, servers, p.Ranks()/servers) }
	case overRoCE: // as in HCCL's flat executors, one pair that needs RoCE puts all on it
		steps = func() schedule.Schedule { return algorithms.FlatMoE(call, p.Ranks(), model.RoCE) }
	case kernel.Layered && p.spansServers():
		notes = []string{"the layered MoE kernels are modelled only on A2, so this one is timed as flat"}
	}
	return algorithms.Run{
		Choice: algorithms.Choice{Executor: "MoE " + name + " " + kernel.Role(), Short: "MoE " + name, Driver: model.VectorDriver},
		Loops:  1, Variant: fmt.Sprint(kernel), Notes: notes, Schedule: steps,
	}, validate(call, p.Ranks())
}

// moeCostModel prices the steps of one MoE kernel.
type moeCostModel struct {
	libraryCostModel
	call *model.Call
}

func (t moeCostModel) Price(transfer *schedule.Transfer, path engine.Path) engine.Price {
	costs, kernel := &t.costs.MoE, t.call.MoE
	switch {
	case transfer.Kernel == schedule.TokenRelay && kernel.Combine:
		// The copies are summed once, as in the flat form. The second level handles only each server's sum.
		servers := transfer.Peers + 1
		sums := float64(servers) * algorithms.ReachesServer(kernel, servers) / float64(kernel.TopK)
		return engine.Price{Wait: costs.Relay + model.Time(sums)*t.pass(costs.RelayRate)}
	case transfer.Kernel == schedule.TokenRelay:
		return engine.Price{Wait: costs.Relay + t.pass(costs.RelayRate)}
	case transfer.Kernel == schedule.TokenWork && kernel.Combine:
		return engine.Price{Wait: costs.Combine + model.Time(t.copies())*costs.Token + t.pass(costs.CombineRate)}
	case transfer.Kernel == schedule.TokenWork:
		fixed := costs.Dispatch + model.Time(kernel.Experts)*costs.Expert
		return engine.Price{Wait: fixed + model.Time(t.copies())*costs.Token + t.pass(costs.DispatchRate)}
	}
	// One round of flags tells each rank that its tokens have arrived.
	doubled := math.Log2(float64(transfer.Peers + 1))
	price := engine.Price{Wait: t.latency(path) + model.Time(doubled)*t.costs.VectorFlag}
	if kernel.Form == model.NormalMoE {
		price.Slowdown = doubled * costs.NormalPeers
	}
	return price
}

// copies is a rank's tokens times the experts of each.
func (t moeCostModel) copies() float64 {
	return float64(t.call.Bytes) / float64(t.call.DType.Size()) / float64(t.call.MoE.Hidden)
}

// pass is the time to read every copy and write it again: 16 bits wide on the model's side, and as sent on the other.
func (t moeCostModel) pass(rate model.Rate) model.Time {
	if rate == 0 {
		return 0
	}
	unquantised := 2 * t.copies() * float64(t.call.MoE.Hidden)
	return model.Time((unquantised+float64(t.call.Bytes))/2/float64(rate)) * model.Second
}
