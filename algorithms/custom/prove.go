package custom

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"hcclsim/internal/input"
	"hcclsim/internal/schedule"
	"hcclsim/internal/schedule/verify"
	"hcclsim/model"
)

var flawFixes = map[verify.Flaw]string{
	verify.Missing:  "send it what is missing, and set `reduce: true` where it must add rather than overwrite",
	verify.Doubled:  "send each contribution once, and leave out `reduce: true` where the slice already holds the receiver's",
	verify.Deadlock: "a step sends only what its ranks held before it, so receive the slice in an earlier step",
	verify.Race:     "give the two transfers different steps",
}

// prove runs the checker, and tells its finding in the file's terms.
func (a *Algorithm) prove(e *expansion) error {
	// An expansion's slices have one byte each.
	goal := verify.GoalOf(model.Call{Op: e.op, Bytes: model.Bytes(e.ranks), DType: model.Int8, Root: e.root}, e.ranks)
	err := verify.CheckWithin(e.schedule, goal, verify.Limits{Held: mostHeld, Moved: mostMoved})
	flaw, found := errors.AsType[*verify.Error](err)
	switch {
	case err == nil:
		return nil
	case !found:
		return a.source.Errorf(e.op.String(), "use fewer ranks or parts", "is too large to prove on %d ranks", e.ranks)
	}
	path, when := e.op.String(), "after the last step"
	if !a.source.Has(path) { // an allreduce made of the other two
		path = model.AllGather.String()
	}
	if flaw.Step > 0 {
		t := e.turns[flaw.Step-1]
		path, when = t.culprit(flaw), fmt.Sprintf("in step %d", flaw.Step)
		if t.step.repeat.expression != nil {
			when += fmt.Sprintf(" (k = %d)", t.k)
		}
	}
	problem := fmt.Sprintf("%v on %d ranks is wrong %s, at rank %d, slice %d: %v: %s",
		e.op, e.ranks, when, flaw.Rank, flaw.Slot, flaw.Flaw, strings.ReplaceAll(flaw.Detail, "the slot", "the slice"))
	return a.source.At(&input.Error{Problem: problem + cycleOf(flaw.Cycle), Fix: flawFixes[flaw.Flaw]}, path)
}

// culprit is the path of the transfer that moves the flaw's slice from or to its rank.
func (t turn) culprit(flaw *verify.Error) string {
	for _, f := range slices.Backward(t.flows) {
		concerned := int(f.to) == flaw.Rank
		if flaw.Flaw == verify.Deadlock {
			concerned = int(f.from) == flaw.Rank || concerned && f.kind == add
		}
		if concerned && slices.ContainsFunc(f.chunks, func(chunk schedule.Chunk) bool { return chunk.Slot == flaw.Slot }) {
			return t.step.rules[f.rule].path
		}
	}
	return t.step.path
}

func cycleOf(ranks []int) string {
	if ranks == nil {
		return ""
	}
	const longest = 8
	var names []string
	for _, rank := range ranks[:min(len(ranks), longest)] {
		names = append(names, strconv.Itoa(rank))
	}
	if len(ranks) > longest {
		names = append(names, "...")
	}
	return ", and ranks wait for each other in the circle " + strings.Join(append(names, names[0]), " -> ")
}
