package hccl950

import (
	"encoding/json"
	"fmt"
	"slices"

	"hcclsim/algorithms"
	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/model/env"
)

// revision is a generation of HCCL's example tuner plugin.
type revision struct {
	name string
	// names lists the templates that a rule can name, and is nil where any will do, with the levels joined.
	names []env.Template
	// allOps says that the selector also decides for broadcast, reduce and scatter.
	allOps bool
}

// revisions are those of August, September and about November 2026. Each loads the files of those before it.
var revisions = []revision{
	{name: "aug", names: []env.Template{mesh, oneShot, twoShot, meshConcur, env.MeshChunk, env.MeshChunkTwoShot, nhr}},
	{name: "mid"},
	{name: "late", allOps: true},
}

// ruleOps spells the ops that get rules. The alltoall gets none, because the unit of its size is in doubt.
var ruleOps = map[model.Op]string{
	model.AllReduce: "allreduce", model.AllGather: "allgather", model.ReduceScatter: "reduce_scatter",
	model.Broadcast: "broadcast", model.Reduce: "reduce", model.Scatter: "scatter",
}

// The costs of a rule that select an algorithm and that ban it.
const selects, bans = 0, -1

// anyBytes ends the last range. Every JSON reader holds it exactly.
const anyBytes = 1<<53 - 1

// mostRules is what the plugin accepts for one op.
const mostRules = 2000

type ruleFile struct {
	Version int                `json:"version"`
	Comment string             `json:"comment"`
	Ops     map[string]ruleSet `json:"op_types"`
}

type ruleSet struct {
	Rules []fileRule `json:"rules"`
}

type fileRule struct {
	Match    match        `json:"match"`
	Engine   string       `json:"engine"`
	Executor env.Executor `json:"executor"`
	Template env.Template `json:"template"`
	Cost     int          `json:"cost"`
}

type match struct {
	MinRanks   int    `json:"min_ranks"`
	MaxRanks   int    `json:"max_ranks"`
	MinServers int    `json:"min_servers,omitempty"`
	MaxServers int    `json:"max_servers,omitempty"`
	DataType   string `json:"data_type"`
	MinBytes   int64  `json:"min_bytes"`
	MaxBytes   int64  `json:"max_bytes"`
}

// Revisions implements algorithms.Tuner.
func (l *library) Revisions() []string {
	var names []string
	for _, r := range revisions {
		names = append(names, r.name)
	}
	return names
}

func revisionOf(name string) (revision, bool) {
	at := slices.IndexFunc(revisions, func(r revision) bool { return r.name == name })
	return revisions[max(at, 0)], at >= 0
}

// Tunes implements algorithms.Tuner.
func (l *library) Tunes(name string, op model.Op) bool {
	r, _ := revisionOf(name)
	return env.SelectorCovers(op) || r.allOps && ruleOps[op] != ""
}

// CanName implements algorithms.Tuner.
func (l *library) CanName(name string, op model.Op, choice algorithms.Choice) bool {
	r, _ := revisionOf(name)
	p, known := pickOf(op, choice)
	return known && r.canName(p.algorithm)
}

func (r revision) canName(a algorithm) bool {
	return a.executor != env.StrictOrdered && (r.names == nil || len(a.templates) == 1 && slices.Contains(r.names, a.templates[0]))
}

// pickOf finds the algorithm that a choice names.
func pickOf(op model.Op, choice algorithms.Choice) (pick, bool) {
	for _, e := range [...]*engine{&aicpu, &aiv, &ccuSched, &ccuMS} {
		for _, r := range e.table(op) {
			if p := (pick{e, r}); p.choice(op) == choice {
				return p, true
			}
		}
	}
	return pick{}, false
}

// WriteRules implements algorithms.Tuner.
func (l *library) WriteRules(request algorithms.RuleRequest) (algorithms.RuleFile, error) {
	r, known := revisionOf(request.Revision)
	if !known {
		return algorithms.RuleFile{}, input.Unknown("tuner revision", request.Revision, l.Revisions())
	}
	file := ruleFile{Version: 1, Comment: algorithms.RuleFileMark + " for revision " + r.name, Ops: map[string]ruleSet{}}
	unnamed := false
	for _, rule := range request.Rules {
		p, known := pickOf(rule.Op, rule.Choice)
		if !known || !l.Tunes(r.name, rule.Op) {
			return algorithms.RuleFile{}, fmt.Errorf("no rule of revision %s reaches %s", r.name, rule.Executor)
		}
		unnamed = unnamed || !r.canName(p.algorithm)
		key := ruleOps[rule.Op]
		file.Ops[key] = ruleSet{appendRule(file.Ops[key].Rules, r.write(p, l.match(rule)))}
		if len(file.Ops[key].Rules) > mostRules {
			return algorithms.RuleFile{}, &input.Error{
				Problem: fmt.Sprintf("the plugin takes at most %d rules for %s", mostRules, rule.Op), Fix: "plan fewer sizes",
			}
		}
	}
	text, err := json.MarshalIndent(file, "", "  ")
	return algorithms.RuleFile{Text: append(text, '\n'), Vars: pluginVars(request), Notes: r.notes(unnamed)}, err
}

// write selects the algorithm. Where the revision has no name for it, the rule bans flat NHR instead: on
// several levels that leaves HCCL's cost model only those that it cannot name.
func (r revision) write(p pick, m match) fileRule {
	if !r.canName(p.algorithm) {
		return fileRule{Match: m, Engine: aicpu.name, Executor: env.Sole, Template: nhr, Cost: bans}
	}
	rule := fileRule{Match: m, Engine: p.name, Executor: p.executor, Cost: selects}
	for _, name := range p.templates {
		rule.Template += name
	}
	return rule
}

func (l *library) match(rule algorithms.Rule) match {
	m := match{
		MinRanks: l.ranks, MaxRanks: l.ranks, MinServers: l.servers, MaxServers: l.servers,
		DataType: rule.DType.String(), MaxBytes: l.inputBytes(rule, rule.To),
	}
	if rule.From > 0 {
		m.MinBytes = l.inputBytes(rule, rule.From-1) + 1
	}
	if rule.DType == model.BF16 {
		m.DataType = "bfp16" // the plugin does not know bf16
	}
	return m
}

// inputBytes turns the upper end of a range into the plugin's size, the input buffer. That is the
// largest buffer in every op but the allgather.
func (l *library) inputBytes(rule algorithms.Rule, size model.Bytes) int64 {
	call := model.Call{Op: rule.Op, Bytes: size, DType: rule.DType}
	switch {
	case size == algorithms.AnySize:
		return anyBytes
	case rule.Op == model.AllGather:
		return int64(call.Share(l.ranks))
	default:
		return int64(call.Buffer(l.ranks))
	}
}

// appendRule drops a range that rounding has emptied, and joins one to an equal neighbour.
func appendRule(rules []fileRule, next fileRule) []fileRule {
	if next.Match.MinBytes > next.Match.MaxBytes {
		return rules
	}
	if last := len(rules) - 1; last >= 0 {
		joined := next
		joined.Match.MinBytes = rules[last].Match.MinBytes
		grown := rules[last]
		if grown.Match.MaxBytes = next.Match.MaxBytes; grown == joined {
			return append(rules[:last], joined)
		}
	}
	return append(rules, next)
}

// pluginLibrary stands for the library that the user builds.
const pluginLibrary = "/path/to/tuner_plugin.so"

// pluginVars has the variables of every generation, since a release ignores those of the others.
func pluginVars(request algorithms.RuleRequest) []env.Var {
	vars := []env.Var{
		{Name: env.SelectorName, Value: "1"},
		{Name: env.PluginName, Value: pluginLibrary}, {Name: env.RulesName, Value: request.Path},
		{Name: env.LatePluginName, Value: pluginLibrary}, {Name: env.LateRulesName, Value: request.Path},
	}
	// hccl_test would otherwise choose CCU_SCHED, where rules for the AI CPU may not apply.
	mode := env.Effective{Settings: request.Fixed, Product: model.Ascend950DT}.Expansion()
	return append(vars, env.Var{Name: env.ModeName, Value: mode})
}

func (r revision) notes(unnamed bool) []string {
	notes := []string{
		"Build HCCL's example tuner plugin, put its path in place of " + pluginLibrary + ", and leave " + env.AlgoName + " unset.",
		"Every node needs the same library and file: ranks do not compare their choices, and may deadlock.",
		"The rules hold for this number of ranks and this data type. For other calls the plugin leaves HCCL's own cost model to decide, which may differ from the default.",
	}
	if unnamed {
		notes = append(notes, "Revision "+r.name+" cannot name some of the algorithms. There a rule of cost -1 bans flat NHR, and HCCL's cost model picks among the rest.")
	}
	return notes
}
