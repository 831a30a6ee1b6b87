package predict

import "hcclsim/model"

// launch is what starting a call depends on, beside the costs.
type launch struct {
	driver         model.Driver
	op             model.Op // in its plain form
	tasks, streams int
	ranks, servers int
	// captured says that the host recorded the call once, and now launches only the graph. The device's start-up
	// remains: the tasks' under host expansion, the kernel's under AIV, and the AI CPU's, which expands every replay.
	captured bool
}

// time is what a stopwatch of the given kind shows for a call whose steps take execution.
func (l launch) time(execution model.Time, costs *model.Costs, timing model.Timing) model.Time {
	if l.driver == model.NoDriver {
		return execution
	}
	device := l.onDevice(execution, costs)
	if timing == model.Device {
		return device
	}
	queued := max(device, l.hostPeriod(costs))
	if timing == model.Queued {
		return queued
	}
	return max(queued, l.synced(execution, costs))
}

// synced is a call with none before it, so that nothing hides its start-up, the issue of its tasks or the skew.
func (l launch) synced(execution model.Time, costs *model.Costs) model.Time {
	var issue model.Time
	if l.issuesTasks() {
		issue = model.Time(l.tasks) * costs.ExposedTask
	}
	// A rank issues its tasks while it waits for the other servers.
	skew := skewOf(l.ranks, l.servers, costs)
	alone := execution + l.startUp(costs) + costs.HostSync + skew.Ranks + max(issue, skew.Servers)
	// HostSync stands for a graph's own launch. Only these two ops take a list of tensors, one for each rank.
	if l.captured || l.op != model.AllGather && l.op != model.ReduceScatter {
		return alone
	}
	// The host issues a reducescatter's copies before the call, and an allgather's while it runs.
	copies := model.Time(l.ranks) * costs.HostTensor
	if l.op == model.ReduceScatter {
		copies += execution
	}
	return max(alone, copies)
}

// drift is the skew of calls that run back to back. Measurements show none in AIV kernels, or at the root of a
// broadcast, which only sends. In a graph no host starts a call.
func (l launch) drift(execution model.Time, costs *model.Costs) model.Time {
	onlySends := l.op == model.Broadcast || l.op == model.Scatter || l.op == model.SendRecv
	if l.driver == model.VectorDriver || l.captured || onlySends {
		return 0
	}
	return skewOf(l.ranks, l.servers, costs).BackToBack(execution)
}

// issuesTasks reports whether something hands the tasks to the device one by one, each time that the call runs.
func (l launch) issuesTasks() bool {
	return l.driver != model.VectorDriver && (l.driver != model.HostDriver || !l.captured)
}

// capturedShare is how much of a time rests on a start-up that was measured only without capture.
func (l launch) capturedShare(times Times, costs *model.Costs) float64 {
	if !l.captured || l.driver == model.NoDriver || times.Total == 0 {
		return 0
	}
	return min(1, float64(l.startUp(costs)/times.Total))
}

// hostShare is how much of a time would change on a slower host. A floor that is nearly reached counts too.
func (l launch) hostShare(times Times, costs *model.Costs, timing model.Timing) float64 {
	switch {
	case l.driver == model.NoDriver || timing == model.Device || times.Total == 0:
		return 0
	case timing == model.Queued:
		nearness := float64(l.hostPeriod(costs) / times.Total)
		return nearness * nearness
	default:
		return float64(1 - times.Execution/times.Total)
	}
}

func (l launch) startUp(costs *model.Costs) model.Time {
	switch {
	case l.driver == model.AICPUDriver:
		return costs.AICPULaunch
	case l.driver == model.VectorDriver && l.servers > 1:
		return costs.VectorLaunch + costs.VectorHop
	case l.driver == model.VectorDriver:
		return costs.VectorLaunch
	default:
		return costs.HostLaunch
	}
}

// onDevice adds the start-up, or the wait for the last server, during which a rank starts up.
func (l launch) onDevice(execution model.Time, costs *model.Costs) model.Time {
	return max(execution+max(l.exposedStartUp(execution, costs), l.drift(execution, costs)), l.expansion(costs))
}

// exposedStartUp is what the call before does not hide. The AI CPU starts on a call while that one still runs,
// if it has arrived by then. Calls arrive AICPUHidden apart, give or take the rank's jitter.
func (l launch) exposedStartUp(execution model.Time, costs *model.Costs) model.Time {
	startUp := l.startUp(costs)
	if l.driver != model.AICPUDriver || costs.AICPUHidden == 0 {
		return startUp
	}
	idle := costs.AICPUHidden - execution
	return max(0, expectedExcess(idle, costs.RankJitter)-expectedExcess(idle-startUp, costs.RankJitter))
}

// expansion is the least time in which the AI CPU issues the call. Measurements show it in allreduce and
// broadcast, which PyTorch runs in place, and not in allgather or reducescatter with as many tasks.
func (l launch) expansion(costs *model.Costs) model.Time {
	if l.driver != model.AICPUDriver || costs.AICPUTask == 0 || l.op != model.AllReduce && l.op != model.Broadcast {
		return 0
	}
	return costs.AICPULaunch + model.Time(l.tasks)*costs.AICPUTask
}

// setsPace reports whether the launch takes longer than the steps, so that quicker steps would gain little.
func (l launch) setsPace(execution model.Time, costs *model.Costs) bool {
	if l.driver == model.NoDriver {
		return false
	}
	if l.driver == model.AICPUDriver && (execution < costs.AICPUHidden || l.onDevice(execution, costs) == l.expansion(costs)) {
		return true
	}
	return l.exposedStartUp(execution, costs) > execution
}

// hostPeriod is the shortest period at which the host can issue the call.
func (l launch) hostPeriod(costs *model.Costs) model.Time {
	if l.captured {
		return 0
	}
	if l.driver != model.HostDriver {
		return costs.HostPeriod
	}
	task := costs.HostTask
	if l.op == model.AllToAll {
		task += costs.HostAllToAll
	}
	return max(costs.HostPeriod, model.Time(l.tasks)*task+model.Time(max(0, l.streams-1))*costs.HostStream)
}
