package hccl

import (
	"fmt"
	"slices"

	"hcclsim/model"
	"hcclsim/model/env"
)

// Sizes, to keep the tables short.
const (
	kib = model.KiB
	mib = model.MiB
	gib = model.GiB
)

// largestBuffer keeps ranks x buffer from overflowing. It is as large as the largest call.
const largestBuffer = 16 * model.TiB

// query is one call with everything that the selection tables test.
type query struct {
	*library
	call     model.Call
	settings env.Settings
	op       model.Op

	// The ranks form a grid of ranksPerServer x serversPerPod x pods. Where equal servers form unequal superpods,
	// the last two are those of the equal parts that HCCL cuts them into, unless uncut is set.
	// Unequal servers form no grid, and are never recut.
	ranksPerServer, serversPerPod, pods int
	servers, ranks                      int // in all

	bytes    model.Bytes // one rank's largest buffer
	share    model.Bytes // one rank's share of it
	buffSize model.Bytes // the staging buffer

	wiring         wiring
	named          env.Levels    // what HCCL_ALGO says for the op
	level1, level2 env.Algorithm // what runs; an executor may narrow them
	driver         model.Driver  // unless the executor is a vector-core kernel

	aiv       bool // HCCL_OP_EXPANSION_MODE=AIV
	inline    bool // the copy engine can do the reduction
	nicReduce bool // so can the NIC
	noHCCS    bool // servers of a superpod talk over RoCE
	retry     bool // op retry is really active
	zeroCopy  bool
	uncut     bool // the superpods are unequal and AHC is named, so HCCL leaves them as they are
	// graphMode says that a captured call runs as in graph mode: on user memory, and without loops.
	graphMode bool
	regrouped bool // the executor has formed a grid other than the layout's

	standIn *standIn // nil unless another algorithm runs in place of level1's

	noRetry string // why op retry is not active, if it was asked for
}

func (l *library) ask(call model.Call, settings env.Settings) (*query, error) {
	layout := &l.layout
	q := &query{
		library: l, call: call, settings: settings, op: call.Op,
		ranksPerServer: layout.serverRanks[0], serversPerPod: layout.recut(), servers: len(layout.serverRanks), ranks: layout.ranks,
		bytes: call.Buffer(layout.ranks), share: call.Share(layout.ranks), buffSize: min(settings.Buffer(), largestBuffer),
		wiring: l.product.level0(layout), named: settings.Algo.For(call.Op),
		aiv:    l.product.aiv && settings.Mode == env.AIV,
		inline: l.product.inline(call),
	}
	q.pods = q.servers / q.serversPerPod
	q.nicReduce = q.inline && l.product.nicReduces && l.devices.InfNaN
	q.driver = l.product.driver(q)
	if l.product.superpods {
		onAICPU := q.driver == model.AICPUDriver && !q.aiv
		q.noHCCS = settings.NoInterHCCS && q.servers > 1
		q.zeroCopy = call.ZeroCopy && onAICPU && q.ranksPerServer > 1 && layout.equalServers
		q.graphMode = call.Captured && !q.hostMode() && !q.zeroCopy &&
			(q.is(model.AllGather, model.AllToAll) || q.op == model.Broadcast && !q.aiv)
		q.uncut = layout.equalServers && !layout.equalPods && namesAHC(settings.Algo)
	}
	if settings.Retry.L1 || settings.Retry.L2 {
		q.noRetry = q.retryObstacle()
		q.retry = q.noRetry == ""
	}
	return q, q.setLevels()
}

// retryObstacle is what keeps op retry off although HCCL_OP_RETRY_ENABLE asks for it, if anything does.
func (q *query) retryObstacle() string {
	switch {
	case !q.product.superpods:
		return "only A3 has operator retry"
	case q.servers == 1:
		return "the group lies in one server"
	case q.aiv || q.hostMode():
		return fmt.Sprintf("retry needs AI CPU expansion, and HCCL_OP_EXPANSION_MODE is %s", q.settings.Mode)
	case q.driver != model.AICPUDriver:
		return fmt.Sprintf("retry needs AI CPU expansion, and HCCL expands %s of %s on the host", q.call.Reduction, q.call.DType)
	case !q.settings.Retry.L1 && q.pods == 1:
		return "the group lies in one superpod, and L1 is not enabled"
	default:
		return ""
	}
}

func namesAHC(algo env.Algo) bool {
	return slices.ContainsFunc([]model.Op{model.AllReduce, model.AllGather, model.ReduceScatter},
		func(op model.Op) bool { return isAHC(algo.For(op).Level1) })
}

func isAHC(a env.Algorithm) bool { return a == env.AHC || a == env.AHCBroke }

// times is count sizes, as in a limit of 1 MiB for each rank.
func times(count int, size model.Bytes) model.Bytes { return model.Bytes(count) * size }

func (q *query) hostMode() bool { return q.settings.Mode == env.Host }

func (q *query) aicpuMode() bool {
	return q.settings.Mode == env.AICPU || q.settings.Mode == env.AICPUCacheDisable
}

func (q *query) detFalse() bool { return q.settings.Determinism == env.AnyOrder }
func (q *query) detTrue() bool  { return q.settings.Determinism == env.Deterministic }
func (q *query) detOn() bool    { return !q.detFalse() }
func (q *query) strict() bool   { return q.settings.Determinism == env.Strict }

// pair is the layout of two superpods with one server each.
func (q *query) pair() bool { return q.pods == 2 && q.serversPerPod == 1 }

// oneSuperpod is several servers that HCCS joins.
func (q *query) oneSuperpod() bool { return q.pods == 1 && q.servers > 1 && !q.noHCCS }

// overRoCE reports whether, on A3, some servers can reach each other only through their NICs.
func (q *query) overRoCE() bool { return q.pods > 1 || q.noHCCS }

func (q *query) is(ops ...model.Op) bool { return slices.Contains(ops, q.op) }

// isCollective excludes the alltoall and point-to-point families, which have no levels to lose.
func (q *query) isCollective() bool {
	return q.op.Plain() != model.AllToAll && q.op.Plain() != model.SendRecv && q.op != model.Gather
}
