package hccl

import (
	"fmt"

	"hcclsim/algorithms"
	"hcclsim/model"
	"hcclsim/model/env"
)

// notes tells the user where HCCL does something other than what was asked for.
func (q *query) notes(run executor, choice algorithms.Choice) []string {
	var notes []string
	add := func(holds bool, note string) {
		if holds && note != "" {
			notes = append(notes, note)
		}
	}
	add(q.standIn == nil, q.levelNote(run, 1, q.named.Level1, choice.Level1))
	add(true, q.levelNote(run, 2, q.named.Level2, choice.Level2))
	add(q.aiv && !run.kernel && q.ranks > 1, "AIV does not cover this call, so HCCL falls back to "+choice.Driver.String())
	add(q.call.ZeroCopy && !q.zeroCopy,
		"zero-copy has no effect: it needs A3, AI CPU expansion, and equal servers of several ranks")
	add(true, q.recutNote())
	add(run.aicpu && q.product.driver(q) != model.AICPUDriver, "HCCL expands "+run.name+" on the AI CPU, whatever HCCL_OP_EXPANSION_MODE says")
	add(q.op == model.ReduceScatterV && !q.inline && !q.product.superpods,
		"HCCL has an executor for this reduction, but its API may refuse the call first")
	add(true, q.releaseNote())
	add(true, run.outline)
	return notes
}

// recutNote says what becomes of unequal superpods, which decides the links that a call may use.
func (q *query) recutNote() string {
	switch {
	case !q.layout.equalServers || q.layout.equalPods || q.op.Plain() == model.SendRecv || q.op == model.Gather:
		return ""
	case !q.uncut:
		return fmt.Sprintf("HCCL recuts the unequal superpods into %d of %d server(s), joined by RoCE", q.pods, q.serversPerPod)
	case !isAHC(q.named.Level1) || !q.is(model.AllReduce, model.AllGather, model.ReduceScatter):
		return "once AHC is named, HCCL leaves the unequal superpods uncut for every op"
	default:
		return ""
	}
}

func (q *query) levelNote(run executor, level int, named env.Algorithm, runs string) string {
	if named == auto || named == env.Null {
		return ""
	}
	setting := fmt.Sprintf("level%d:%s", level, named)
	switch {
	case level == 1 && runs == "" && (run.pipelined && named == pipeline || run.always == named || isAHC(named) && q.level1 == ahc):
		return ""
	case level == 1 && q.pair() && q.level1 == mesh && !q.isCollective() && (named == nb || named == nhrV1):
		return "HCCL does not run " + setting + " here, but naming it turns the alltoall pipeline off"
	case runs == "":
		return fmt.Sprintf("HCCL ignores %s: this call has no level %d", setting, level)
	case run.always != auto && runs == named.String():
		return fmt.Sprintf("%s makes no difference: %s always runs %s", setting, run.name, runs)
	case run.always != auto && q.isCollective():
		return fmt.Sprintf("HCCL ignores %s: it picks %s here, which always runs %s", setting, run.name, runs)
	case runs == named.String() || isAHC(named) && runs == ahc.String():
		return ""
	case level == 2 && q.level1 == ahc:
		return fmt.Sprintf("HCCL ignores %s: AHC covers both levels", setting)
	default:
		return fmt.Sprintf("HCCL replaces %s with %s for this %s", setting, runs, q.op)
	}
}
