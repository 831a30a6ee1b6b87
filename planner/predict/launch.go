package predict

import "hcclsim/model"

// launch is what starting a call depends on, beside the costs.
type launch struct {
	driver         model.Driver
	tasks, streams int
	tensors        int // that a caller may pass as a list, one for each rank
	spansServers   bool
	allToAll       bool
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
	// With no call before it, nothing hides the start-up or the issue of the tasks.
	exposed := l.startUp(costs) + costs.HostSync
	if l.issuesTasks() {
		exposed += model.Time(l.tasks) * costs.ExposedTask
	}
	if l.captured { // HostSync stands for the graph's own launch
		return max(queued, execution+exposed)
	}
	return max(queued, execution+exposed, model.Time(l.tensors)*costs.HostTensor)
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
	case l.driver == model.VectorDriver && l.spansServers:
		return costs.VectorLaunch + costs.VectorHop
	case l.driver == model.VectorDriver:
		return costs.VectorLaunch
	default:
		return costs.HostLaunch
	}
}

// onDevice adds the start-up. The AI CPU expands a call while the one before still runs, so long calls hide it.
func (l launch) onDevice(execution model.Time, costs *model.Costs) model.Time {
	started := execution + l.startUp(costs)
	if l.driver == model.AICPUDriver && costs.AICPUHidden > 0 {
		return max(execution, min(started, costs.AICPUHidden))
	}
	return started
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
	if l.allToAll {
		task += costs.HostAllToAll
	}
	return max(costs.HostPeriod, model.Time(l.tasks)*task+model.Time(max(0, l.streams-1))*costs.HostStream)
}
