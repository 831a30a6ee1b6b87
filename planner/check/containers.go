package check

import (
	"fmt"
	"slices"
	"strings"

	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/scenarios/script"
)

const sameAlgorithm = "ranks that differ in it can pick different algorithms for one call"

// agreements are the variables that all ranks must share, each with the value that is compared.
var agreements = []struct {
	name, why string
	value     func(*job) string
}{
	{env.BuffSizeName, "the ranks of a communicator must agree", func(j *job) string { return fmt.Sprint(int64(j.effective.Buffer())) }},
	{env.RetryName, "link setup can time out unless all ranks agree", func(j *job) string { return fmt.Sprint(j.effective.Retry) }},
	{env.AlgoName, sameAlgorithm, func(j *job) string { return j.effective.Algo.String() }},
	{env.ModeName, sameAlgorithm, func(j *job) string { return j.effective.Expansion() }},
	{env.DeterminismName, sameAlgorithm, func(j *job) string { return j.effective.Determinism.String() }},
	{env.NoInterHCCSName, sameAlgorithm, func(j *job) string { return fmt.Sprint(j.effective.NoInterHCCS) }},
	{env.NPUPortsName, "it must be set on all ranks or on none", func(j *job) string {
		_, set := j.Lookup(env.NPUPortsName)
		return fmt.Sprint(set)
	}},
}

// compareContainers finds the settings that differ between the containers of one Kubernetes object.
func compareContainers(jobs []*job) {
	first := map[string]*job{}
	for _, j := range jobs {
		if j.Kind != script.Container || j.isSidecar() {
			continue
		}
		if leader, ok := first[j.Group]; ok {
			compare(leader, j, model.Error, func(j *job) string { return j.Name }, "")
		} else {
			first[j.Group] = j
		}
	}
}

func (j *job) isSidecar() bool {
	isRole := func(role string) bool { return strings.Contains(j.Name, role) }
	return len(hcclVars(j.Job)) == 0 && !slices.ContainsFunc([]string{"leader", "master", "worker"}, isRole)
}

// compare reports what two parts of one job must share, and do not. whyOneJob leads in to the reason.
func compare(a, b *job, severity model.Severity, name func(*job) string, whyOneJob string) {
	for _, rule := range agreements {
		if a.unknownOrRefused(rule.name) || b.unknownOrRefused(rule.name) || rule.value(a) == rule.value(b) {
			continue
		}
		here, there := a, b
		if _, set := a.Lookup(rule.name); !set {
			here, there = b, a
		}
		mine, _ := here.Lookup(rule.name)
		theirs := "unset in " + name(there)
		if v, set := there.Lookup(rule.name); set {
			theirs = fmt.Sprintf("%s in %s (line %d)", v.Value, name(there), v.Line)
		}
		here.say(severity, rule.name, fmt.Sprintf("give %s the same value, %q", name(there), mine.Value), "is %s in %s but %s; %s%s",
			mine.Value, name(here), theirs, whyOneJob, rule.why)
	}
}
