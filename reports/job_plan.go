package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"hcclsim/internal/lists"
	"hcclsim/model"
	"hcclsim/planner/algo"
	"hcclsim/planner/forecast"
	"hcclsim/planner/job"
	"hcclsim/planner/predict"
	"hcclsim/reports/chart"
)

// JobPlan is the report of `plan --workload`.
type JobPlan struct {
	Inputs JobInputs `json:"inputs"`
	*job.Plan
	Step   *forecast.Effect `json:"step,omitempty"`    // what the plan does to a training step
	NoStep string           `json:"no_step,omitempty"` // why the step is not estimated
}

// build ends with the settings to deploy, which the page shows first.
func (r JobPlan) build(b builder) {
	b.title("HCCL plan for %s", r.Inputs.Workload)
	r.Inputs.addQuestion(b)
	b.warnings(r.Warnings)
	b.leadSection("What it is worth")
	r.addStep(b)
	b.section("What it changes")
	r.addSummary(b)
	r.addCharts(b)
	b.section("Why")
	r.addReasons(b)
	b.only(webPage).section("Assumptions")
	b.notes(r.Notes)
	addEvidence(b, weakestOf(r.Communicators,
		func(g job.GroupPlan) predict.Evidence { return g.Now.Evidence.Weaker(g.Planned.Evidence) }), r.Caveats)
	b.leadSection("What to set")
	r.addSettings(b)
}

func (r JobPlan) addSummary(b builder) {
	rows := newTable("communicator", "ranks", "buffer MiB", "memory MiB", "mode", "now", "planned", "gain", "evidence")
	for _, g := range r.Communicators {
		now, planned := g.Now, g.Planned
		rows.add(
			textCell(g.Name), countCell(g.Size), amountCell(becomes(now.BufferMB, planned.BufferMB)),
			amountCell(becomes(now.MemoryMiB, planned.MemoryMiB)),
			textCell(cmp.Or(planned.Mode, "default")), timeCell(now.Total), timeCell(planned.Total),
			shareCell(g.Gain), textCell(orDash(string(planned.Evidence))),
		)
	}
	b.table(rows)
	b.gap()
	b.prose("Communication per step: %s, a gain of %s; never hidden behind compute: %s. Buffers per rank: %s MiB.",
		becomes(r.Now.Total, r.Planned.Total), model.Percent(r.Gain),
		becomes(r.Now.NeverHidden, r.Planned.NeverHidden), becomes(r.Now.MemoryMiB, r.Planned.MemoryMiB))
}

func (r JobPlan) addReasons(b builder) {
	for _, g := range r.Communicators {
		if sentences := append(algorithmReasons(g.Ops), g.Reasons...); len(sentences) > 0 {
			b.item(g.Name+": ", "%s", strings.Join(sentences, " "))
		}
	}
}

func algorithmReasons(ops []algo.Advice) []string {
	var sentences []string
	for _, advice := range ops {
		if advice.Verdict == algo.Set {
			sentences = append(sentences, fmt.Sprintf("Naming its algorithm saves %s of %v, and at least %s under other likely costs.",
				model.Percent(advice.Deployed.Gain), advice.Op, model.Percent(advice.LeastGain)))
		}
	}
	for _, reason := range []struct {
		verdicts []algo.Verdict
		text     string
	}{
		{[]algo.Verdict{algo.Ignored}, "HCCL ignores HCCL_ALGO here for %s."},
		{[]algo.Verdict{algo.DefaultBest}, "The default algorithm is best for %s."},
		{[]algo.Verdict{algo.SmallGain, algo.Lopsided, algo.Coupled}, "No algorithm gains enough for %s."},
		{[]algo.Verdict{algo.Unsafe}, "For %s, the fastest algorithm fails on some release of CANN; name yours with --cann."},
		{[]algo.Verdict{algo.Uncertain}, "For %s, another algorithm's gain is within the uncertainty of the costs."},
	} {
		var names []string
		for _, advice := range ops {
			if slices.Contains(reason.verdicts, advice.Verdict) {
				names = append(names, advice.Op.String())
			}
		}
		if names != nil {
			sentences = append(sentences, fmt.Sprintf(reason.text, lists.And(names)))
		}
	}
	return sentences
}

func (r JobPlan) addSettings(b builder) {
	if len(r.Env)+len(r.Unset) == 0 {
		b.prose("For the whole job, set no variable.")
	} else {
		b.prose("For the whole job:")
	}
	for _, name := range r.Unset {
		b.code("unset " + name)
	}
	b.exports(r.Env)
	if len(r.Flags) > 0 {
		r.addFlags(b)
	}
	if r.Route == job.OwnGroups {
		r.addPython(b)
	}
}

func (r JobPlan) addFlags(b builder) {
	b.gap()
	b.prose("For single communicators, give MindSpeed these flags on every node:")
	b.code(r.flagLine())
	b.gap()
	if r.Needs != "" {
		b.item("Note: ", "this needs %s or later. An earlier release does not take all of it.", r.Needs)
	}
	if slices.ContainsFunc(r.Flags, func(f job.Flag) bool { return f.Name == job.AdaptiveFlag }) {
		b.item("Note: ", "the sizes apply only beside the adaptive flag, which resizes groups that are not named; so unchanged ones are named too. "+
			"This was read from MindSpeed's source, and is untested.")
	}
}

func (r JobPlan) flagLine() string {
	var words []string
	for _, flag := range r.Flags {
		words = append(words, flag.String())
	}
	return strings.Join(words, " ")
}

func (r JobPlan) addPython(b builder) {
	configured := slices.DeleteFunc(slices.Clone(r.Communicators), func(g job.GroupPlan) bool { return g.Config == nil })
	if len(configured) == 0 {
		return
	}
	b.gap()
	b.prose("For single communicators, pass these where your code calls new_group or init_process_group, alike on every rank:")
	for _, line := range pgOptions(configured) {
		b.code(line)
	}
	b.gap()
	b.item("Note: ", "this needs %s or later. An earlier release skips a key that it lacks, silently.", r.Needs)
}

// pgOptions is Python. Go's ASCII quoting is valid there too, so a group's name stays a string.
func pgOptions(groups []job.GroupPlan) []string {
	lines := []string{"HCCL_CONFIGS = {"}
	for _, g := range groups {
		lines = append(lines, fmt.Sprintf("    %s: %s,", strconv.QuoteToASCII(g.Name), pythonConfig(g.Config)))
	}
	return append(lines,
		"}",
		"def pg_options(name):  # as in new_group(ranks, pg_options=pg_options("+strconv.QuoteToASCII(groups[0].Name)+"))",
		"    import torch_npu",
		"    options = torch_npu._C._distributed_c10d.ProcessGroupHCCL.Options()",
		"    options.hccl_config = HCCL_CONFIGS.get(name, {})",
		"    return options",
	)
}

func pythonConfig(config *job.Config) string {
	if config == nil {
		return ""
	}
	var items []string
	if config.BufferMB > 0 {
		items = append(items, fmt.Sprintf(`"hccl_buffer_size": %d`, config.BufferMB))
	}
	if config.Algo != "" {
		items = append(items, `"hccl_algo": `+strconv.QuoteToASCII(config.Algo))
	}
	if config.Mode > 0 {
		items = append(items, fmt.Sprintf(`"hccl_op_expansion_mode": %d`, config.Mode))
	}
	return "{" + strings.Join(items, ", ") + "}"
}

func (r JobPlan) data() *table {
	rows := newTable(
		"communicator", "size", "stride", "now_buffsize_mb", "now_memory_mib", "now_total_us", "now_never_hidden_us",
		"buffsize_mb", "memory_mib", "total_us", "never_hidden_us", "algo", "expansion_mode", "evidence", "pg_options", "env", "flags",
	)
	for _, g := range r.Communicators {
		row := []cell{textCell(g.Name), countCell(g.Size), countCell(g.Stride)}
		for _, setup := range []job.Setup{g.Now, g.Planned} {
			row = append(row, countCell(setup.BufferMB), countCell(setup.MemoryMiB), timeCell(setup.Total), timeCell(setup.NeverHidden))
		}
		rows.add(append(row, textCell(g.Planned.Algo), textCell(g.Planned.Mode), textCell(g.Planned.Evidence),
			textCell(pythonConfig(g.Config)), textCell(assignments(r.Env)), textCell(r.flagLine()))...)
	}
	return rows
}

func (r JobPlan) addCharts(b builder) {
	times, memory := chart.Bars{Title: "Communication per step", Unit: chart.Time}, chart.Bars{Title: "Buffers per rank", Unit: chart.Bytes}
	for _, g := range r.Communicators {
		for i, setup := range []job.Setup{g.Now, g.Planned} {
			when := [...]string{"now", "planned"}[i]
			if setup.Total > 0 {
				times.Rows = append(times.Rows, sumBar(g.Name+", "+when, when, setup.Sum))
			}
			memory.Rows = append(memory.Rows,
				chart.Bar{Label: g.Name + ", " + when, Value: float64(model.FromMiBs(setup.MemoryMiB)), ColourAs: when})
		}
	}
	b.chart("time", times)
	b.chart("memory", memory)
}
