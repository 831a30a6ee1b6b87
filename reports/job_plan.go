package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"hcclsim/internal/lists"
	"hcclsim/planner/algo"
	"hcclsim/planner/job"
	"hcclsim/reports/chart"
)

// JobPlan is the report of `plan --workload`.
type JobPlan struct {
	Inputs JobInputs `json:"inputs"`
	*job.Plan
}

// print ends with the settings to deploy, where a reader's eye comes to rest.
func (r JobPlan) print(p *page) {
	r.Inputs.print(p)
	p.blank()
	r.printSummary(p)
	p.blank()
	r.printReasons(p)
	printWarnings(p, r.Warnings)
	printNotes(p, r.Notes)
	caveats(p, r.Caveats)
	p.blank()
	r.printSettings(p)
}

func (r JobPlan) printSummary(p *page) {
	var rows [][]string
	for _, g := range r.Communicators {
		now, planned := g.Now, g.Planned
		rows = append(rows, []string{
			g.Name, strconv.Itoa(g.Size), becomes(now.BufferMB, planned.BufferMB), becomes(now.MemoryMiB, planned.MemoryMiB),
			cmp.Or(planned.Mode, "default"), now.Total.String(), planned.Total.String(), percent(g.Gain), orDash(string(planned.Evidence)),
		})
	}
	p.table("", []column{
		text("communicator"), number("ranks"), number("buffer"), number("MiB"), text("mode"), number("now"), number("planned"), number("gain"), text("evidence"),
	}, rows)
	p.blank()
	p.prose("Communication per step: %s, a gain of %s; never hidden: %s. Neither is a step time. Buffers per rank: %s MiB.",
		becomes(r.Now.Total, r.Planned.Total), percent(r.Gain),
		becomes(r.Now.NeverHidden, r.Planned.NeverHidden), becomes(r.Now.MemoryMiB, r.Planned.MemoryMiB))
}

func (r JobPlan) printReasons(p *page) {
	for _, g := range r.Communicators {
		if sentences := append(algorithmReasons(g.Ops), g.Reasons...); len(sentences) > 0 {
			p.item(g.Name+": ", "%s", strings.Join(sentences, " "))
		}
	}
}

func algorithmReasons(ops []algo.Advice) []string {
	var sentences []string
	for _, advice := range ops {
		if advice.Verdict == algo.Set {
			sentences = append(sentences, fmt.Sprintf("Naming its algorithm saves %s of %v, and at least %s under other likely costs.",
				percent(advice.Deployed.Gain), advice.Op, percent(advice.LeastGain)))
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

func (r JobPlan) printSettings(p *page) {
	if len(r.Env)+len(r.Unset) == 0 {
		p.prose("For the whole job, set no variable.")
	} else {
		p.prose("For the whole job:")
	}
	for _, name := range r.Unset {
		p.line("unset " + name)
	}
	printExports(p, r.Env)
	configured := slices.DeleteFunc(slices.Clone(r.Communicators), func(g job.GroupPlan) bool { return g.Config == nil })
	if len(configured) == 0 {
		return
	}
	p.blank()
	p.prose("For single communicators, pass these to new_group or init_process_group, alike on every rank:")
	for _, line := range pgOptions(configured) {
		p.line(line)
	}
	if slices.ContainsFunc(configured, func(g job.GroupPlan) bool { return g.Config.Algo != "" }) {
		p.blank()
		p.item("Note: ", "hccl_algo is in torch_npu's source but not in its guide, and a release that lacks it skips it silently. Check in a profile.")
	}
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

func (r JobPlan) records() [][]string {
	records := [][]string{{
		"communicator", "size", "stride", "now_buffsize_mb", "now_memory_mib", "now_total_us", "now_never_hidden_us",
		"buffsize_mb", "memory_mib", "total_us", "never_hidden_us", "algo", "expansion_mode", "evidence", "pg_options", "env",
	}}
	for _, g := range r.Communicators {
		record := []string{g.Name, strconv.Itoa(g.Size), strconv.Itoa(g.Stride)}
		for _, setup := range []job.Setup{g.Now, g.Planned} {
			record = append(record, strconv.Itoa(setup.BufferMB), strconv.Itoa(setup.MemoryMiB), exact(setup.Total), exact(setup.NeverHidden))
		}
		records = append(records, append(record, g.Planned.Algo, g.Planned.Mode, string(g.Planned.Evidence), pythonConfig(g.Config), assignments(r.Env)))
	}
	return records
}

func (r JobPlan) compose(d *document) {
	d.title("HCCL plan for %s", r.Inputs.Workload)
	p := d.page()
	r.Inputs.print(p)
	printWarnings(p, r.Warnings)
	d.heading("What to set")
	r.printSettings(p)
	d.heading("What it changes")
	r.printSummary(p)
	times, memory := chart.Bars{Title: "Communication per step", Unit: chart.Time}, chart.Bars{Title: "Buffers per rank", Unit: chart.Bytes}
	for _, g := range r.Communicators {
		for i, setup := range []job.Setup{g.Now, g.Planned} {
			when := [...]string{"now", "planned"}[i]
			if setup.Total > 0 {
				times.Rows = append(times.Rows, sumBar(g.Name+", "+when, when, setup.Sum))
			}
			memory.Rows = append(memory.Rows, chart.Bar{Label: g.Name + ", " + when, Value: float64(setup.MemoryMiB << 20), ColourAs: when})
		}
	}
	d.chart("time", times)
	d.chart("memory", memory)
	d.heading("Why")
	r.printReasons(p)
	d.heading("Assumptions")
	printNotes(p, r.Notes)
	caveats(p, r.Caveats)
}
