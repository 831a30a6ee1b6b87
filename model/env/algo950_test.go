package env

import (
	"strings"
	"testing"

	"hcclsim/model"
)

func inspect950(algo string) Inspection {
	return Inspect(model.Ascend950DT, []Var{{AlgoName, algo}, {SelectorName, "1"}})
}

func TestAlgo950Filters(t *testing.T) {
	for value, want := range map[string][2]bool{ // whether allreduce may run sole{nhr}, and parallel{mesh,nhr}
		"nhr":                                  {true, false},
		"AllReduce:Parallel{Mesh, NHR}":        {false, true},
		"allreduce:not(nhr)":                   {false, true},
		"not(parallel{mesh,nhr})":              {true, false},
		"parallel{level1=nhr}":                 {false, true},
		"parallel{mesh,not(nhr)}":              {false, false},
		"sole{not(mesh)}":                      {true, false},
		"allgather:mesh":                       {true, true},
		"allreduce:nhr;parallel{mesh,nhr}":     {false, true},
		"parallel{mesh,nhr};allreduce:nhr;":    {true, false},
		"allreduce:nhr;reducescatter:mesh2die": {true, false},
	} {
		in := inspect950(value)
		clause := in.Effective.Selector.Clauses[model.AllReduce]
		got := [2]bool{clause.Admits(Sole, []Template{NHRTemplate}), clause.Admits(Parallel, []Template{Mesh, NHRTemplate})}
		if got != want || in.Findings != nil {
			t.Errorf("%s: got %v, want %v; %v", value, got, want, in.Findings)
		}
		if again, _, err := Parse(model.Ascend950DT, in.Effective.Settings.Vars()); err != nil || again != in.Effective.Settings {
			t.Errorf("%s does not survive printing as %v: %v", value, in.Effective.Settings.Vars(), err)
		}
	}
}

func TestAlgo950FailsSilently(t *testing.T) {
	for value, want := range map[string]string{
		"level0:NA;level1:ring": "earlier products", "ring": "template", "reduce_scatter:mesh": "reducescatter",
		"parallel": "no templates", "parallel{mesh,nhr": "}", "concurr{mesh,nhr}": "concur", "parallel{}": "template",
		"sole{mesh,nhr}": "more than one", "sequence{mesh,level0=nhr}": "one template", "sequence{nhr,nhr,nhr,nhr,nhr}": "one template",
	} {
		in := inspect950(value)
		if in.Verdict(AlgoName) != Ignored || !strings.Contains(in.Findings[0].Message+fixInWords(in.Findings[0]), want) {
			t.Errorf("%s: got %+v, want a warning with %q", value, in.Findings, want)
		}
	}
}

func TestTheSelectorMustBeOn(t *testing.T) {
	for _, v := range []Var{{AlgoName, "nhr"}, {PluginName, "/opt/tuner.so"}, {RulesName, "rules.json"}} {
		in := Inspect(model.Ascend950PR, []Var{v})
		if in.Verdict(v.Name) != Ignored || in.Effective.Settings != (Settings{}) {
			t.Errorf("%v alone: %+v", v, in.Findings)
		}
	}
	all := []Var{{SelectorName, "1"}, {PluginName, "a.so"}, {RulesName, "r.json"}, {LatePluginName, "a.so"}, {LateRulesName, "r.json"}}
	if in := Inspect(model.Ascend950PR, all); in.Findings != nil {
		t.Errorf("got %+v", in.Findings)
	}
	if in := Inspect(model.A3, all); in.Verdict(PluginName) != Ignored || in.Effective.Settings != (Settings{}) {
		t.Errorf("on a3: %+v", in.Findings)
	}
}
