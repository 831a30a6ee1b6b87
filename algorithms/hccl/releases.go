package hccl

import (
	"fmt"
	"slices"
	"strings"

	"hcclsim/model"
)

// rules is all that differs between the known releases. The tables are built from it.
type rules struct {
	a3 a3Rules
	a2 a2Rules
}

type a3Rules struct {
	// midCount says that the MidCount allreduce and allgather exist. The allreduce starts at midCountFrom.
	midCount     bool
	midCountFrom model.Bytes
	// midCountSparesAHC keeps the MidCount allreduce, which would fail, from unequal superpods with AHC named.
	midCountSparesAHC bool
	// pairExecutors says that two superpods of one server run MidCount in place of the flat small-message
	// executors, and the alltoall pipeline.
	pairExecutors bool
	// flatReduceScatterUpTo is the largest share that runs flat over RoCE, or zero.
	flatReduceScatterUpTo model.Bytes
	blockPipelines        bool
	regrouping            bool // unequal servers form logical rings (ARS)
	strict                bool // strict order has executors, and refusals
	strictOnRecut         bool // recut superpods count as equal for strict order

	broadcastKernelRanks    int // the most ranks of one server
	broadcastKernelAcross   bool
	allToAllKernelOnUnequal bool
}

type a2Rules struct {
	smallInAnyOrder  bool // the small-message executors across servers also run without determinism
	midDeterministic bool // a deterministic allreduce across servers has an executor of its own
	// orderedPipelinesUnasked says that the deterministic pipelines run without being named.
	orderedPipelinesUnasked bool

	strictRanks     int  // the fewest ranks on which strict order has its own executors
	strictNeedsMesh bool // strict order is refused with one rank per server
	// strictSparesSmall leaves a small allreduce in one server to the deterministic executor.
	strictSparesSmall bool

	allToAllPipelineUnasked bool
	continuousAllToAllV     bool
	allToAllKernelAlone     bool // the staged kernel also runs with one rank per server
}

// rulesOf starts from the oldest known release, and applies what each later one changed.
func rulesOf(release model.Release) *rules {
	r := &rules{
		a3: a3Rules{flatReduceScatterUpTo: 16 * kib, broadcastKernelRanks: 8},
		a2: a2Rules{strictRanks: 2, strictNeedsMesh: true, strictSparesSmall: true},
	}
	a3, a2 := &r.a3, &r.a2
	if !release.Before(model.CANN90) {
		a3.midCount, a3.midCountFrom, a3.flatReduceScatterUpTo = true, 64*kib, 0
		a3.regrouping, a3.strict = true, true
		a3.broadcastKernelRanks, a3.allToAllKernelOnUnequal = 16, true
		a2.smallInAnyOrder, a2.midDeterministic, a2.orderedPipelinesUnasked = true, true, true
		a2.strictNeedsMesh, a2.strictSparesSmall, a2.allToAllKernelAlone = false, false, true
	}
	if !release.Before(model.CANN91) {
		a2.continuousAllToAllV, a2.strictNeedsMesh = true, true
	}
	if !release.Before(model.CANN92) {
		a3.midCountFrom, a3.midCountSparesAHC, a3.pairExecutors = 0, true, true
		a3.blockPipelines, a3.strictOnRecut, a3.broadcastKernelAcross = true, true, true
		a2.strictRanks, a2.strictNeedsMesh, a2.allToAllPipelineUnasked = 3, false, true
	}
	return r
}

// knownDifferences were read in the A3 source of two releases that have no rules here.
var knownDifferences = []struct {
	release string
	matters func(*query) bool
	words   string
}{
	{"8.1", onUnequalSuperpods, "unequal superpods are not recut: allreduce runs AHC unasked, and the other ops run flat"},
	{"8.2", onUnequalSuperpods, "unequal superpods are not recut: allreduce, allgather and reducescatter run AHC unasked"},
	{"8.1", reduceScatterAcrossSuperpods, "a small reducescatter across superpods does not run flat"},
	{"8.2", reduceScatterAcrossSuperpods, "a small reducescatter across superpods does not run flat"},
	{"8.1", acrossSuperpods.holds, "an unset level2 is H-D_R, or ring on 3, 5, 6 or 7 superpods"},
	{"8.1", withinSuperpod.holds, "the small-message executors have other limits"},
	{"8.1", when(aivMode, severalServers).holds, "AIV allreduce, allgather and reducescatter run only in one server"},
}

func onUnequalSuperpods(q *query) bool           { return !q.layout.equalPods }
func reduceScatterAcrossSuperpods(q *query) bool { return q.op == model.ReduceScatter && q.pods > 1 }

// releaseNote warns that the release named has no rules of its own.
func (q *query) releaseNote() string {
	if !q.release.Named() || q.release == q.Release() {
		return ""
	}
	var differences []string
	for _, known := range knownDifferences {
		if q.product.superpods && known.release == q.release.String() && known.matters(q) {
			differences = append(differences, known.words)
		}
	}
	note := fmt.Sprintf("hcclsim has no rules for CANN %s, and follows those of %s", q.release, q.Release())
	if differences == nil {
		return note + "; what differs here is not known"
	}
	return fmt.Sprintf("%s; but in %s %s", note, q.release, strings.Join(differences, "; "))
}

// affected says in which releases a call does not run, as in "in CANN 9.0, 9.1 and 9.2, but not in 8.5".
func affected(failing []model.Release) string {
	known := model.Releases()
	if len(failing) == len(known) {
		return fmt.Sprintf("in CANN %s to %s", known[0], known[len(known)-1])
	}
	running := slices.DeleteFunc(known, func(r model.Release) bool { return slices.Contains(failing, r) })
	return fmt.Sprintf("in CANN %s, but not in %s", listed(failing, "and"), listed(running, "or"))
}

func listed(releases []model.Release, conjunction string) string {
	text := releases[0].String()
	for i, release := range releases[1:] {
		if i == len(releases)-2 {
			text += " " + conjunction + " " + release.String()
		} else {
			text += ", " + release.String()
		}
	}
	return text
}
