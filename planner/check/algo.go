package check

import (
	"fmt"
	"slices"
	"strings"

	"hcclsim/internal/lists"
	"hcclsim/model"
	"hcclsim/model/env"
)

// checkAlgoNames tells of each name at level1 that the library obeys for no call.
func (j *job) checkAlgoNames(answers []answer) {
	const noLevel1 = "level1 chooses the algorithm between servers, so it does nothing on one server, and %s"
	runs := running(answers)
	lacksLevel1 := j.oneServer() &&
		!slices.ContainsFunc(runs, func(a answer) bool { return a.call.Op == model.AllReduce && a.run.Level1 != "" })
	v, _ := j.Lookup(env.AlgoName)
	if j.found.Verdict(env.AlgoName) == env.Refused && lacksLevel1 && strings.Contains(v.Value, "level1") {
		j.say(model.Note, env.AlgoName, "", noLevel1, j.whyOneServer())
	}
	var names []env.Algorithm
	for _, a := range runs {
		if name := a.level1(); name != env.Auto {
			names = lists.AppendNew(names, name)
		}
	}
	if names != nil && lacksLevel1 && !slices.ContainsFunc(answers, answer.feelsAlgo) {
		j.say(model.Warning, env.AlgoName, "remove it", noLevel1, j.whyOneServer())
		j.mark(env.AlgoName, env.Ignored)
		return
	}
	for _, name := range names {
		named := slices.DeleteFunc(slices.Clone(runs), func(a answer) bool { return a.level1() != name })
		refusedSomewhere := slices.ContainsFunc(answers, func(a answer) bool { return a.refusal != nil && a.level1() == name && a.feelsAlgo() })
		// An alltoall has no algorithms, so a name in its own clause does its work by turning the pipeline off.
		onlyAllToAll := !slices.ContainsFunc(named, func(a answer) bool { return a.call.Op.Plain() != model.AllToAll })
		if refusedSomewhere || onlyAllToAll && slices.ContainsFunc(named, answer.feelsAlgo) || slices.ContainsFunc(named, answer.obeysLevel1) {
			continue
		}
		if noted := slices.DeleteFunc(named, func(a answer) bool { return a.level1Note() == "" }); len(noted) > 0 {
			j.reportUnobeyed(noted)
		}
	}
}

// reportUnobeyed quotes the library on the first op's largest call. What it runs there is the evident correction.
func (j *job) reportUnobeyed(named []answer) {
	shown := named[0]
	for _, a := range named {
		if a.on == shown.on && a.call.Op == shown.call.Op {
			shown = a
		}
	}
	where := "on this topology"
	if j.request.Cluster == nil {
		where = "on any sample layout of " + j.request.Product.String()
	}
	setting := "level1:" + shown.level1().String()
	f := model.Finding{
		Severity: model.Warning, Variable: env.AlgoName, Fix: "leave it unset, or see `hcclsim plan`",
		Message: fmt.Sprintf("naming %s selects it for no call %s. %s", setting, where, shown.level1Note()),
	}
	v, _ := j.Lookup(env.AlgoName)
	mended := env.Var{Name: env.AlgoName, Value: strings.ReplaceAll(v.Value, setting, "level1:"+shown.run.Level1)}
	if _, _, err := env.Parse(j.request.Product, []env.Var{mended}); err == nil && shown.run.Level1 != "" && mended.Value != v.Value {
		f.Corrected = mended
	}
	j.report(f)
}

// level1 is what HCCL_ALGO names between servers for the call.
func (a answer) level1() env.Algorithm { return a.settings.Algo.For(a.call.Op).Level1 }

// obeysLevel1 holds unless the library has a note on the name. On one server, the name must also make a difference.
func (a answer) obeysLevel1() bool {
	return a.level1Note() == "" && (!a.on.oneServer || a.feelsAlgo())
}

// level1Note is what the library says where it does not obey that name.
func (a answer) level1Note() string {
	for _, note := range a.run.Notes {
		if strings.Contains(note, "level1:"+a.level1().String()) {
			return note
		}
	}
	return ""
}

// feelsAlgo reports whether the call would fare differently without HCCL_ALGO.
func (a answer) feelsAlgo() bool {
	unset := a.settings
	unset.Algo = env.Algo{}
	without := a.on.ask(a.call, unset)
	return (a.refusal == nil) != (without.refusal == nil) || a.run.Choice != without.run.Choice
}
