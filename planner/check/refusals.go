package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"hcclsim/internal/lists"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/impact"
)

// topologyField stands in a finding for the variable, where no variable is to blame.
const topologyField = "--topo"

// RefusedCall is a call that the library refuses on the topology, or that fails once it has started.
type RefusedCall struct {
	Op       model.Op    `json:"op"`
	Bytes    model.Bytes `json:"bytes"`
	Variable string      `json:"variable,omitempty"` // without which it runs
	Reason   string      `json:"reason"`
}

// failure is the refused calls of one layout that have one variable to blame, or none.
type failure struct {
	on       *layout
	variable string
	answers  []answer
}

func (j *job) failures(answers []answer) []failure {
	var failures []failure
	for _, a := range answers {
		if a.refusal == nil {
			continue
		}
		variable := j.blame(a)
		i := slices.IndexFunc(failures, func(f failure) bool { return f.on == a.on && f.variable == variable })
		if i < 0 {
			i, failures = len(failures), append(failures, failure{on: a.on, variable: variable})
		}
		failures[i].answers = append(failures[i].answers, a)
	}
	return failures
}

// blame names the variable without which a refused call runs. It is empty if the call fails with none set, too.
// Where several are each enough to stop the call, they are dropped in turn until it runs.
func (j *job) blame(a answer) string {
	vars := a.settings.Vars()
	runsWith := func(kept []env.Var) bool {
		return a.on.ask(a.call, env.Inspect(j.request.Product, kept).Effective.Settings).refusal == nil
	}
	if !runsWith(nil) {
		return ""
	}
	for i, v := range vars {
		if runsWith(slices.Concat(vars[:i], vars[i+1:])) {
			return v.Name
		}
	}
	for i, v := range vars {
		if runsWith(vars[i+1:]) {
			return v.Name
		}
	}
	return ""
}

// String lists the calls, op by op, each list with the library's reason.
func (f failure) String() string {
	var reasons []string
	calls := map[string][]string{}
	for rest := f.answers; len(rest) > 0; {
		count := slices.IndexFunc(rest, func(a answer) bool { return a.call.Op != rest[0].call.Op })
		if count < 0 {
			count = len(rest)
		}
		reason := rest[0].refusal.Problem
		reasons, calls[reason] = lists.AppendNew(reasons, reason), append(calls[reason], sizesOf(rest[0].call, rest[count-1].call))
		rest = rest[count:]
	}
	for i, reason := range reasons {
		reasons[i] = fmt.Sprintf("%s would fail: %s", strings.Join(calls[reason], ", "), reason)
	}
	return fmt.Sprintf("on %s, %s", f.on.name, strings.Join(reasons, ". And "))
}

func sizesOf(first, last model.Call) string {
	switch {
	case first.Bytes == last.Bytes:
		return fmt.Sprintf("%v of %v", first.Op, first.Bytes)
	case first.Bytes == impact.Smallest && last.Bytes == impact.Largest:
		return first.Op.String()
	}
	return fmt.Sprintf("%v of %v to %v", first.Op, first.Bytes, last.Bytes)
}

// checkRefusals reports the typical calls, and the workload's own, that would not run.
func (j *job) checkRefusals(typical, own []answer) {
	if j.request.Cluster == nil {
		j.warnOfSamples(typical)
		return
	}
	j.condition("Every op was tried on all the ranks, as a sum of fp16 from %v to %v.", impact.Smallest, impact.Largest)
	for _, f := range j.failures(typical) {
		// An op that the hardware lacks is no fault of the launch, unless it is the one that every job makes.
		severity := model.Error
		if f.variable == "" && !slices.ContainsFunc(f.answers, func(a answer) bool { return a.call.Op == model.AllReduce }) {
			severity = model.Warning
		}
		j.reportFailure(severity, f)
		for _, a := range f.answers {
			j.summary.Refused = append(j.summary.Refused, RefusedCall{a.call.Op, a.call.Bytes, f.variable, a.refusal.Problem})
		}
	}
	for _, f := range j.failures(own) {
		j.reportFailure(model.Error, f)
	}
}

func (j *job) reportFailure(severity model.Severity, f failure) {
	j.say(severity, cmp.Or(f.variable, topologyField), f.answers[0].refusal.Fix, "%v", f)
	j.mark(f.variable, env.Refused)
}

// warnOfSamples shows, for each variable, the first sample layout on which it stops a call. None is known to be the job's.
func (j *job) warnOfSamples(answers []answer) {
	if j.effective.Settings == (env.Settings{}) {
		return
	}
	// Nearly every script sets the buffer, and a refusal that it causes shows on the samples.
	if slices.ContainsFunc(j.effective.Settings.Vars(), func(v env.Var) bool { return v.Name != env.BuffSizeName }) {
		j.condition("Whether HCCL refuses a call under these settings depends on the layout, and was not checked: give --topo.")
	}
	told := []string{""}
	for _, f := range j.failures(answers) {
		if slices.Contains(told, f.variable) {
			continue
		}
		severity := model.Warning
		if told = append(told, f.variable); f.on.unequal {
			severity = model.Note
		}
		j.say(severity, f.variable, "give --topo to see what holds on your layout", "%v", f)
	}
}

// noteOtherReductions tells of the reductions that the settings stop although a sum of fp16 runs.
func (j *job) noteOtherReductions(typical []answer) {
	i := slices.IndexFunc(typical, func(a answer) bool {
		return a.refusal == nil && a.call.Op == model.AllReduce && a.call.Bytes == model.MiB
	})
	if i < 0 {
		return
	}
	sum := typical[i]
	var kinds, reasons []string
	try := func(kind string, call model.Call) {
		if a := sum.on.ask(call, sum.settings); a.refusal != nil && j.blame(a) != "" {
			kinds, reasons = append(kinds, kind), lists.AppendNew(reasons, a.refusal.Problem)
		}
	}
	for _, dtype := range slices.DeleteFunc(model.DTypes(), model.DType.Float8) {
		try(dtype.String(), model.Call{Op: model.AllReduce, Bytes: model.MiB, DType: dtype})
	}
	for _, reduction := range []model.Reduction{model.Prod, model.Max, model.Min} {
		try(reduction.String(), model.Call{Op: model.AllReduce, Bytes: model.MiB, DType: model.FP16, Reduction: reduction})
	}
	if kinds != nil {
		j.condition("On %s, an allreduce with %s would fail: %s.", sum.on.name, strings.Join(kinds, " or "), strings.Join(reasons, "; "))
	}
}
