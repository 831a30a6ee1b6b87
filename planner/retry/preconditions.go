package retry

import (
	"cmp"
	"fmt"

	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/predict"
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
	// Name is product, scope, level, expansion-mode, in-place, zero-copy, graph-mode, host_ip, same-op, communicators,
	// failover, backup_device_ip or backup-nic.
	Name    string `json:"name"`
	Blocks  bool   `json:"blocks"` // otherwise retry still runs
	Message string `json:"message"`
	Fix     string `json:"fix"`
}

func (u Unmet) String() string { return u.Message + "; " + u.Fix + "." }

const advisedCommunicators = 5

// levelsFor are those to enable: the one that covers the communicator, and L1 too if HCCS is at stake.
func levelsFor(group *topology.Group, hccs bool) env.Retry {
	across := group.Layout().SpansSuperpods()
	return env.Retry{L1: !across || hccs, L2: across}
}

// libraryPreconditions asks the library whether retry is active for the call. If not, it asks again with one thing
// changed at a time, to learn which of them stand in the way.
func libraryPreconditions(p *predict.Predictor, group *topology.Group, r Request) ([]Unmet, error) {
	run, err := p.Run(r.Call, r.Settings)
	if err != nil || run.Retries {
		return []Unmet{}, err
	}
	usual, both := model.Call{Op: model.AllReduce, Bytes: model.MiB, DType: model.FP16}, env.Retry{L1: true, L2: true}
	if best, _ := p.Run(usual, env.Settings{Retry: both}); !best.Retries { // a refusal counts as no retry
		message := cmp.Or(best.NoRetry, fmt.Sprintf("%v has no operator retry", group.Product()))
		if group.Product() == model.A3 {
			return []Unmet{{"scope", true, message, "ask about a group that spans servers"}}, nil
		}
		return []Unmet{{"product", true, message, "rely on checkpoints"}}, nil
	}
	var unmet []Unmet
	if given, _ := p.Run(usual, env.Settings{Retry: r.Settings.Retry}); !given.Retries {
		message := cmp.Or(given.NoRetry, env.RetryName+" enables no level")
		unmet = append(unmet, Unmet{"level", true, message, "set L1:1 within a superpod, or L2:1 across superpods"})
	}
	r.Settings.Retry = both
	if enabled, _ := p.Run(r.Call, r.Settings); enabled.NoRetry != "" || unmet == nil {
		fix := "unset " + env.ModeName
		if r.Settings.Mode = env.DefaultMode; !retries(p, r) {
			fix = "use a type and a reduction that the AI CPU expands, such as a sum of fp32"
		}
		unmet = append(unmet, Unmet{"expansion-mode", true, cmp.Or(enabled.NoRetry, run.NoRetry), fix})
	}
	return unmet, nil
}

func retries(p *predict.Predictor, r Request) bool {
	run, err := p.Run(r.Call, r.Settings)
	return err == nil && run.Retries
}

// jobPreconditions are those that the library cannot know of, as they lie in the job or its rank table.
func jobPreconditions(group *topology.Group, r Request) []Unmet {
	var unmet []Unmet
	add := func(applies bool, u Unmet) {
		if applies {
			unmet = append(unmet, u)
		}
	}
	const blocks, advises = true, false
	a3, acrossSuperpods, on := group.Product() == model.A3, group.Layout().SpansSuperpods(), r.Settings.Retry
	add(r.Job.InPlace, Unmet{"in-place", blocks, "an in-place op overwrites the input that a re-run needs", "give the op an output buffer of its own"})
	add(r.Call.ZeroCopy && r.Call.Op.Reduces(), Unmet{
		"zero-copy", blocks, "a zero-copy reduction overwrites the input that a re-run needs", "turn zero-copy off",
	})
	add(r.Job.GraphMode, Unmet{
		"graph-mode", blocks, "in graph mode the op works on its input directly, so it cannot run again", "run in single-op mode",
	})
	if missing := r.Job.WithoutHostIP; len(missing) > 0 {
		add(a3, Unmet{
			"host_ip", blocks, fmt.Sprintf("the rank table lacks host_ip on %d of its servers, first on %s", len(missing), missing[0]),
			"add it to every server",
		})
	}
	add(r.Job.DifferentOps, Unmet{"same-op", blocks, "ranks that stop in different ops cannot be retried", "keep the communicator's ranks in step"})
	add(r.Job.Communicators > advisedCommunicators, Unmet{
		"communicators", advises,
		fmt.Sprintf("%d communicators have retry, and HCCL's guide advises at most %d", r.Job.Communicators, advisedCommunicators),
		"enable it for fewer, with hccl_retry_enable in each one's hccl_config, if your code creates them (torch_npu " +
			env.FirstTorchNPU("hccl_retry_enable") + " or later)",
	})
	add(a3 && acrossSuperpods && on.L1 && !on.L2, Unmet{"failover", advises, "only L2 allows a move to the other die's NIC", "set L2:1"})
	add(a3 && acrossSuperpods && r.Job.WithoutBackup > 0, Unmet{
		"backup_device_ip", advises,
		fmt.Sprintf("the rank table lacks backup_device_ip on %d of its devices, so no failover is counted on", r.Job.WithoutBackup),
		"give each die the other die's address",
	})
	return unmet
}
