package retry

import (
	"fmt"

	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/topology"
)

// Job is what retry depends on, and neither the topology nor the variables tell.
type Job struct {
	InPlace, GraphMode bool
	// DifferentOps says that ranks can be in different ops of the communicator when a link fails.
	DifferentOps  bool
	Communicators int // 0 if not known
	// These come from a rank table.
	WithoutHostIP []string
	WithoutBackup int
}

// Unmet is a precondition of retry that does not hold.
type Unmet struct {
	Name    string `json:"name"`
	Blocks  bool   `json:"blocks"` // otherwise retry still runs
	Message string `json:"message"`
	Fix     string `json:"fix"`
}

const advisedCommunicators = 5

// reach is how far a communicator extends.
type reach struct{ servers, superpods bool }

func reachOf(group *topology.Group) reach {
	first, last := group.Place(0), group.Place(group.Ranks()-1)
	return reach{servers: first.Server != last.Server, superpods: first.Superpod != last.Superpod}
}

// levels are those to enable: the one that covers the communicator, and L1 too if HCCS is at stake.
func (r reach) levels(hccs bool) env.Retry {
	return env.Retry{L1: !r.superpods || hccs, L2: r.superpods}
}

func preconditions(group *topology.Group, r Request) []Unmet {
	unmet := []Unmet{}
	add := func(applies bool, u Unmet) {
		if applies {
			unmet = append(unmet, u)
		}
	}
	const blocks, advises = true, false
	a3, spans, on, mode := group.Product() == model.A3, reachOf(group), r.Settings.Retry, r.Settings.Mode
	onAICPU := mode == env.DefaultMode || mode == env.AICPU || mode == env.AICPUCacheDisable
	add(!a3, Unmet{"product", blocks, fmt.Sprintf("only a3 has operator retry, and this is %v", group.Product()), "rely on checkpoints"})
	add(!spans.servers, Unmet{"scope", blocks, "a communicator inside one server is never retried", "ask about a group that spans servers"})
	add(a3 && onAICPU && spans.servers && !on.L1 && (!on.L2 || !spans.superpods), Unmet{
		"level", blocks, "HCCL_OP_RETRY_ENABLE does not cover this communicator", "set L1:1 within a superpod, or L2:1 across superpods",
	})
	add(a3 && !onAICPU, Unmet{
		"expansion-mode", blocks, fmt.Sprintf("retry needs AI CPU expansion, and the mode is %v", mode), "unset HCCL_OP_EXPANSION_MODE",
	})
	add(r.Job.InPlace, Unmet{"in-place", blocks, "an in-place op overwrites the input that a re-run needs", "give the op an output buffer of its own"})
	add(r.Call.ZeroCopy && r.Call.Op.Reduces(), Unmet{"zero-copy", blocks, "a zero-copy reduction overwrites the input that a re-run needs", "turn zero-copy off"})
	add(r.Job.GraphMode, Unmet{"graph-mode", blocks, "in graph mode the op works on its input directly, so it cannot run again", "run in single-op mode"})
	if missing := r.Job.WithoutHostIP; len(missing) > 0 {
		add(a3, Unmet{"host_ip", blocks, fmt.Sprintf("the rank table lacks host_ip on %d of its servers, first on %s", len(missing), missing[0]), "add it to every server"})
	}
	add(r.Job.DifferentOps, Unmet{"same-op", blocks, "ranks that stop in different ops cannot be retried", "keep the communicator's ranks in step"})
	add(r.Job.Communicators > advisedCommunicators, Unmet{
		"communicators", advises, fmt.Sprintf("%d communicators have retry, and HCCL's guide advises at most %d", r.Job.Communicators, advisedCommunicators),
		"enable it for fewer, with hccl_retry_enable in each one's hccl_config",
	})
	add(a3 && spans.superpods && on.L1 && !on.L2, Unmet{"failover", advises, "only L2 allows a move to the other die's NIC", "set L2:1"})
	add(a3 && spans.superpods && r.Job.WithoutBackup > 0, Unmet{
		"backup_device_ip", advises, fmt.Sprintf("the rank table lacks backup_device_ip on %d of its devices, so no failover is counted on", r.Job.WithoutBackup),
		"give each die the other die's address",
	})
	return unmet
}
