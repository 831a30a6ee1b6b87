// Package nccl says what NCCL v2.30 runs on nodes of NVIDIA GPUs: Ring or Tree, under LL, LL128 or Simple.
// NCCL's own cost model decides only the choice. NVLS, CollNet and PAT are not modelled.
package nccl

import (
	"fmt"
	"slices"

	"hcclsim/algorithms"
	"hcclsim/internal/input"
	"hcclsim/internal/schedule"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/topology"
)

type library struct {
	graph
	gpu                  gpu
	ringPaths, treePaths *algorithms.Paths
}

// New returns NCCL on a group of ranks.
func New(group *topology.Group) (algorithms.Library, error) {
	device, ok := gpus[group.Product()]
	if !ok {
		return nil, &input.Error{Problem: fmt.Sprintf("NCCL does not run on %v", group.Product()), Fix: "choose an NVIDIA product"}
	}
	layout := group.Layout()
	if !layout.EqualServers() {
		return nil, &input.Error{Problem: "NCCL on nodes with different numbers of GPUs is not modelled", Fix: "use the same number of each node"}
	}
	nodes := layout.RanksPerServer()
	l := &library{graph: search(device, len(nodes), nodes[0], group.Cluster()), gpu: device}
	// Channels that share their links act as one, so only the distinct ways through a node are replayed.
	ways, _ := group.Cluster().NICs()
	if l.nodes == 1 {
		ways = l.perNode
	}
	l.treePaths = algorithms.NewPaths(l.nodes, spreadOrders(l.perNode, min(ways, l.perNode, l.paths)))
	if l.ringPaths = l.treePaths; l.nodes == 1 && device.mesh {
		l.ringPaths = algorithms.NewPaths(1, everyRing(l.perNode))
	}
	return l, nil
}

// tuned reports whether NCCL chooses an algorithm and a protocol for the op.
func tuned(op model.Op) bool {
	return slices.Contains([]model.Op{model.AllReduce, model.AllGather, model.ReduceScatter, model.Broadcast, model.Reduce}, op)
}

// Terms implements algorithms.Library. NCCL pipelines its chunks, and has no loops.
func (l *library) Terms() algorithms.Terms {
	return algorithms.Terms{Name: "NCCL", Choosers: []string{env.NCCLAlgoName, env.NCCLProtoName}}
}

// Run implements algorithms.Library.
func (l *library) Run(call model.Call, settings env.Settings) (algorithms.Run, error) {
	run := algorithms.Run{Choice: algorithms.Choice{Driver: model.GPUDriver}, Loops: 1}
	switch {
	case call.Op == model.AllGatherV || call.Op == model.ReduceScatterV:
		return run, &input.Error{Problem: "NCCL has no " + call.Op.String(), Fix: "pad the counts, and use " + call.Op.Plain().String()}
	case l.ranks() == 1:
		run.Reason = "a single rank only copies its input to its output"
		run.Schedule = func() schedule.Schedule {
			return l.started(model.Simple, schedule.Step(algorithms.LocalCopy(1, schedule.Volume(call.Buffer(1)), 1)).Named("copy"))
		}
	case !tuned(call.Op):
		run.Executor, run.Reason = "SendRecv/Simple", "NCCL runs this op as grouped sends, with no choice of algorithm"
		run.Schedule = func() schedule.Schedule { return l.grouped(call) }
	default:
		chosen, estimate, err := l.choose(call.Op, call.Buffer(l.ranks()), settings.NCCL)
		if err != nil {
			return run, err
		}
		run.Variant = fmt.Sprint(int64(settings.NCCL.BuffSize))
		run.Executor, run.Notes = chosen.String(), l.rivals(call.Op, settings.NCCL.Algo)
		run.Reason = fmt.Sprintf("of what is allowed, it has the least time by NCCL's own estimate (%v)", estimate)
		run.Schedule = func() schedule.Schedule { return l.collective(chosen, call, settings.NCCL.BuffSize) }
	}
	return run, nil
}

func (l *library) choose(op model.Op, size model.Bytes, allowed env.NCCL) (best method, least model.Time, err error) {
	for _, m := range methodsFor(op) {
		if allowed.Algo.Allows(op, m.algorithm) && allowed.Proto.Allows(op, m.protocol.String()) {
			if estimate := l.estimate(m, op, size); best == (method{}) || estimate < least {
				best, least = m, estimate
			}
		}
	}
	if best == (method{}) {
		return best, 0, &input.Error{
			Problem: fmt.Sprintf("NCCL_ALGO and NCCL_PROTO leave %v neither Ring nor, for allreduce, Tree; NCCL fails unless it can run another, and no other is modelled", op),
			Fix:     `allow Ring, as in NCCL_ALGO="Ring;allreduce:Tree"`,
		}
	}
	return best, least, nil
}

// rivals names the algorithms that NCCL may prefer here, but that are not modelled.
func (l *library) rivals(op model.Op, allowed env.Allowed) []string {
	const instead = ", which is not modelled; this is what it runs without that"
	switchReduces := l.gpu.hopper && !l.gpu.mesh && l.perNode > 2
	switch {
	case op.Rooted():
		return nil
	case switchReduces && l.nodes == 1 && allowed.Allows(op, "NVLS"):
		return []string{"on an NVSwitch NCCL may use NVLS" + instead + " (NCCL_NVLS_ENABLE=0)"}
	case switchReduces && op == model.AllReduce && allowed.Allows(op, "NVLSTree"):
		return []string{"on an NVSwitch NCCL may use NVLSTree" + instead + " (NCCL_NVLS_ENABLE=0)"}
	case l.perNode == 1 && op != model.AllReduce && allowed.Allows(op, "PAT"):
		return []string{"with one GPU a node NCCL may use PAT" + instead}
	case l.nodes > 1 && allowed.Allows(op, "CollNetDirect"):
		return []string{"where CollNet is enabled NCCL may use it" + instead}
	}
	return nil
}
