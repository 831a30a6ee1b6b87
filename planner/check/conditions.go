package check

import (
	"cmp"
	"slices"
	"strconv"

	"hcclsim/model"
	"hcclsim/model/env"
)

// Timer is a limit on how long a job waits.
type Timer struct {
	Name    string     `json:"name"`
	Bounds  string     `json:"bounds"`     // what it limits
	Expires model.Time `json:"expires_us"` // 0 for never
}

func (j *job) listTimers() {
	e := j.effective
	waits := []Timer{{env.ExecName, "a peer inside a collective", e.Exec()}}
	if e.AIVExec() > 0 {
		waits = append(waits, Timer{env.ExecName + " (AIV)", "a peer inside an AIV kernel", e.AIVExec()})
	}
	hccls := len(waits)
	if e.Event() > 0 {
		waits = append(waits, Timer{env.EventName, "torch_npu's wait for a collective", e.Event()})
	}
	waits = j.withTimer(waits, "ACL_DEVICE_SYNC_TIMEOUT", "a device synchronisation", 0)
	if j.isVLLM() {
		waits = j.withTimer(waits, "VLLM_EXECUTE_MODEL_TIMEOUT_SECONDS", "a step of vLLM's workers", 300)
	}
	j.summary.Timers = append([]Timer{
		{env.ConnectName, "a peer at link setup, and 20 s to report", e.ConnectFailure()},
		{"HCCL_RDMA_TIMEOUT", "all resends of a lost RoCE packet (about)", e.RDMA.GiveUp()},
	}, waits...)

	running := slices.DeleteFunc(slices.Clone(waits), func(t Timer) bool { return t.Expires == 0 })
	switch {
	case j.unknownOrRefused(env.ExecName):
		j.condition("Which timeout fires first is not known, because %s is not.", env.ExecName)
	case len(running) == 0:
		j.condition("No timeout ends a collective whose peer never comes.")
	default:
		first := slices.MinFunc(running, func(a, b Timer) int { return cmp.Compare(a.Expires, b.Expires) })
		lost := ""
		if slices.Index(waits, first) >= hccls {
			lost = ", so HCCL's own error is lost"
		}
		j.condition("If a peer stalls, %s fires first, at %s%s.", first.Name, env.Seconds(first.Expires), lost)
	}
}

// withTimer adds another component's timer, if it is known. fallback is its default in seconds, or 0.
func (j *job) withTimer(timers []Timer, name, bounds string, fallback int) []Timer {
	seconds := fallback
	if v, set := j.Lookup(name); set {
		seconds, _ = strconv.Atoi(v.Value)
	} else {
		bounds += " (its usual default)"
	}
	if seconds <= 0 {
		return timers
	}
	return append(timers, Timer{name, bounds, model.Time(seconds) * model.Second})
}

func (j *job) listConditions() {
	if _, set := j.Lookup(env.ConnectName); !set && !j.isServer() && j.whySeveralNodes() != "" {
		j.condition("Ranks must reach their first collective within %s of each other; the vendor advises 1200 for training.",
			env.Seconds(j.effective.Connect))
	}
	switch mode := j.effective.Mode; {
	case mode == env.AIV && !j.isServer():
		j.condition("AIV is for inference on symmetric layouts, must not run on two communicators at once, and does not cross superpods.%s",
			aivCores[j.request.Product.Family()])
	case mode == env.AICPU, mode == env.AICPUCacheDisable:
		j.condition("Under AI CPU expansion, more than 6 graphs running at once on a device can block communication.")
	}
	if j.effective.Determinism == env.Deterministic {
		j.condition("%s=true repeats a result for the same shape. For the same result across batch sizes, use strict.", env.DeterminismName)
	}
	if _, set := j.Lookup(env.NPUPortsName); !set && j.command.mentions("verl.") {
		j.condition("If the trainer and the rollout engine share an NPU, both bind port 16666: set HCCL_HOST_SOCKET_PORT_RANGE and %s to auto.", env.NPUPortsName)
	}
}

var aivCores = map[model.Family]string{
	model.FamilyA2: " Where vector cores are rationed, it wants 24 for reductions and 16 for other ops.",
	model.FamilyA3: " Where vector cores are rationed, N ranks want N for broadcast and max(2, ceil(N / 20)) for other ops," +
		" an even number for allreduce, alltoall and deterministic reducescatter.",
}
