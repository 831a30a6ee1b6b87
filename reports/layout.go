package reports

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"hcclsim/internal/lists"
	"hcclsim/model"
	"hcclsim/planner/layout"
	"hcclsim/planner/memory"
	"hcclsim/reports/chart"
)

// Layouts is the report of `layout`.
type Layouts struct {
	Inputs JobInputs       `json:"inputs"`
	Kept   []layout.Aspect `json:"kept,omitempty"` // what --keep left as it is
	*layout.Result
}

// layoutRow is an entry under the name that the report gives it.
type layoutRow struct {
	name string
	layout.Entry
}

func (r Layouts) rows() (rows []layoutRow) {
	for i, e := range r.Shortlist {
		rows = append(rows, layoutRow{strconv.Itoa(i + 1), e})
	}
	if r.Tight != nil {
		rows = append(rows, layoutRow{"tight", *r.Tight})
	}
	if !slices.ContainsFunc(rows, func(row layoutRow) bool { return row.IsPresent }) {
		rows = append(rows, layoutRow{"now", r.Present})
	}
	return rows
}

func (row layoutRow) label() string {
	if row.IsPresent && row.name != "now" {
		return row.name + " (now)"
	}
	return row.name
}

func (r Layouts) build(b builder) {
	b.title("Layouts for %s", r.Inputs.Workload)
	r.Inputs.addQuestion(b)
	kept := ""
	if len(r.Kept) > 0 {
		kept = ", keeping " + lists.And(r.Kept)
	}
	b.prose("Searched %s of %d ranks at a global batch of %d%s.", counted(r.Searched, "layout"), r.Inputs.Ranks, r.GlobalBatch, kept)
	b.leadSection("Advice")
	b.prose("%s", r.advice())
	if len(r.Shortlist) > 0 && len(r.Shortlist[0].Unmeasured) > 0 {
		b.prose("This is assumed: no measured sweep covers %s.", lists.And(r.Shortlist[0].Unmeasured))
	}
	r.addShortfall(b)
	r.addTies(b)
	b.section("Layouts")
	b.indented(2).table(r.summary())
	r.addCharts(b)
	r.addFlags(b)
	b.section("Notes")
	r.addNotes(b)
}

func (r Layouts) advice() string {
	if r.Advice == layout.NoneFits {
		return fmt.Sprintf("No layout fits on these %d ranks.", r.Inputs.Ranks)
	}
	first := r.Shortlist[0]
	name := fmt.Sprintf("layout 1 (%v)", first.Layout)
	if first.Memory.Verdict != memory.Fits {
		name += ", which may not fit"
	}
	switch {
	case r.Advice == layout.MakeRoom:
		return fmt.Sprintf("The present layout does not fit: a rank needs %s GiB. Start with %s.", gibibytes(r.Present.MemoryMiB), name)
	case r.Advice == layout.Change:
		return fmt.Sprintf("Change to %s: it should save %s of a step (%s to %s).",
			name, model.Percent(first.Gain), model.Percent(first.GainLow), model.Percent(first.GainHigh))
	case r.Advice == layout.Try:
		return fmt.Sprintf("No layout is surely faster than the present one. If you can spare a run, try %s: its estimate is %s shorter, which is within the noise.",
			name, model.Percent(first.Gain))
	case r.Present.Memory.Verdict != memory.Fits && r.Present.Anchor == nil:
		return fmt.Sprintf("Keep the present layout if it runs: no layout that surely fits promises a gain. If it runs out of memory, take %s.", name)
	}
	return "Keep the present layout: no other that fits promises a gain that a run could show."
}

func (r Layouts) addShortfall(b builder) {
	s := r.Shortfall
	if s == nil {
		return
	}
	b.prose("The leanest layout (%v; recomputing %s) needs about %s GiB of the device's %s. Weights, gradients and the optimiser take %s of that.",
		s.Leanest, s.Leanest.Recompute, gibibytes(s.NeedMiB), gibibytes(r.Present.Memory.DeviceMiB), gibibytes(s.StaticMiB))
	if s.Flag != "" {
		b.prose("With %s, a layout fits on the same ranks.", s.Flag)
	}
	if s.OnRanks != nil {
		b.prose("On %d ranks, one fits as the job is: %v; recomputing %s.", s.Ranks, s.OnRanks, s.OnRanks.Recompute)
	} else {
		b.prose("No layout was found to fit on more ranks either, at this global batch and sequence length.")
	}
	if len(r.Kept) > 0 {
		b.prose("Without --keep, more layouts are searched.")
	}
}

func (r Layouts) addTies(b builder) {
	switch {
	case r.Tied == 2:
		b.prose("Layouts 1 and 2 cannot be told apart: only runs can rank them.")
	case r.Tied > 2:
		b.prose("Layouts 1 to %d cannot be told apart: only runs can rank them.", r.Tied)
	}
}

func (r Layouts) summary() *table {
	t := newTable("layout", "tp", "pp", "vpp", "cp", "ep", "dp", "mbs", "recompute", "step", "range", "against now", "GiB", "memory", "evidence")
	rows := r.rows()
	optional := func(degree func(layout.Degrees) int, d layout.Degrees) cell {
		if slices.ContainsFunc(rows, func(row layoutRow) bool { return degree(row.Layout) > 1 }) {
			return countCell(degree(d))
		}
		return cell{}
	}
	for _, row := range rows {
		d, evidence := row.Layout, cell{}
		if len(row.Unmeasured) > 0 {
			evidence = textCell("assumed")
		}
		t.add(textCell(row.label()), countCell(d.TP), countCell(d.PP), optional(func(d layout.Degrees) int { return d.VirtualStages }, d),
			optional(func(d layout.Degrees) int { return d.CP }, d), optional(func(d layout.Degrees) int { return d.EP }, d),
			countCell(d.DP), countCell(d.MicroBatch), textCell(d.Recompute), timeCell(row.Time), rangeCell(row.Low, row.High),
			textCell(againstNow(row.Entry)), amountCell(gibibytes(row.MemoryMiB)), textCell(row.Memory.Verdict), evidence)
	}
	t.dropEmptyColumns()
	return t
}

func againstNow(e layout.Entry) string {
	switch {
	case e.IsPresent:
		return ""
	case e.WithinNoise():
		return "in the noise"
	case e.Gain > 0:
		return model.Percent(e.Gain) + " shorter"
	}
	return model.Percent(-e.Gain) + " longer"
}

func (r Layouts) addCharts(b builder) {
	steps := chart.Bars{Title: "A step under each layout, with its range", Unit: chart.Time}
	peaks := chart.Stacks{
		Title: "Peak memory of a rank, in GiB", Parts: []string{"weights, gradients, optimiser", "activations, logits", "buffers, runtime"},
		Limit: float64(r.Present.Memory.DeviceMiB) / 1024, LimitName: "the device's memory",
	}
	for _, row := range r.rows() {
		label, colour := fmt.Sprintf("%s: %v", row.label(), row.Layout), "other"
		if row.IsPresent {
			colour = "present"
		}
		steps.Rows = append(steps.Rows, chart.Bar{Label: label, Value: float64(row.Time), Low: float64(row.Low), High: float64(row.High), ColourAs: colour})
		m := row.Memory.Stages[row.Memory.Fullest]
		peaks.Rows = append(peaks.Rows, chart.Stack{Label: label, Values: []float64{
			float64(m.Weights+m.Gradients+m.Optimizer) / 1024, float64(m.Activations+m.Logits) / 1024, float64(m.Buffers+m.Runtime) / 1024,
		}})
	}
	b.chart("steps", steps)
	b.chart("memory", peaks)
}

func (r Layouts) addFlags(b builder) {
	rows := slices.DeleteFunc(r.rows(), func(row layoutRow) bool { return row.IsPresent })
	if len(rows) == 0 {
		return
	}
	b.section("Flags")
	b.prose("Add these flags after the command's own, or in place of those of the same name.")
	for _, row := range rows {
		heading := "Layout " + row.name
		if row.name == "tight" {
			heading = "The tight layout, which may run out of memory"
		}
		if len(row.Flags.Remove) > 0 {
			heading += "; remove " + lists.And(row.Flags.Remove)
		}
		b.prose("%s:", heading)
		addContinued(b.indented(2), row.Flags.Set)
	}
}

// addContinued writes a command's words on lines that a shell joins again.
func addContinued(b builder, words []string) {
	const width = 94
	line := ""
	for _, word := range words {
		if line != "" && len(line)+len(word) >= width {
			b.code(line + `\`)
			line = ""
		}
		line += word + " "
	}
	if line != "" {
		b.code(strings.TrimSpace(line))
	}
}

func (r Layouts) addNotes(b builder) {
	if a := r.Present.Anchor; a != nil {
		b.item("Note: ", "The present step is your measured one. Without it the estimate is %v, so every step is scaled by %.3g.", a.Estimated, float64(a.Measured/a.Estimated))
		addSurprise(b, a)
	}
	b.notes(r.Notes)
	rows := r.rows()
	if slices.ContainsFunc(rows, func(row layoutRow) bool { return len(row.Unmeasured) > 0 }) {
		b.item("Note: ", "No measured sweep covers context parallelism or experts, so the steps of such layouts are assumed. "+
			"One that adds cp must be 10%% faster to stand above another.")
	}
	if slices.ContainsFunc(rows, func(row layoutRow) bool { return !row.IsPresent }) {
		b.item("Note: ", "The flags are those of Megatron 0.12 and MindSpeed-LLM; an older release may lack some. "+
			"A checkpoint may need converting for other degrees or stages.")
	}
	b.notes(forecastNotes(r.Present.Forecast))
}

func (r Layouts) data() *table {
	t := newTable("layout", "is_present", "tp", "sp", "pp", "virtual_stages", "stage_layers", "cp", "ulysses", "ep", "etp", "dp", "micro_batch", "recompute", "order",
		"time_us", "low_us", "high_us", "tokens_per_s", "mfu", "gain", "gain_low", "gain_high", "memory_mib", "verdict", "evidence", "flags")
	number := func(value float64) cell { return numberCell("", value) }
	for _, row := range r.rows() {
		d := row.Layout
		t.add(textCell(row.name), boolCell(row.IsPresent), countCell(d.TP), boolCell(d.SP), countCell(d.PP), countCell(d.VirtualStages),
			textCell(strings.Trim(fmt.Sprint(d.StageLayers), "[]")), countCell(d.CP), countCell(d.Ulysses), countCell(d.EP), countCell(d.ETP), countCell(d.DP),
			countCell(d.MicroBatch), textCell(d.Recompute), textCell(d.Order), timeCell(row.Time), timeCell(row.Low), timeCell(row.High),
			number(row.TokensPerSecond), number(row.MFU), number(row.Gain), number(row.GainLow), number(row.GainHigh),
			countCell(row.MemoryMiB), textCell(row.Memory.Verdict), textCell(fmt.Sprint(row.Evidence)), textCell(editText(row.Entry)))
	}
	return t
}

// editText starts with a word, as a spreadsheet would take a flag for a formula.
func editText(e layout.Entry) string {
	var parts []string
	if len(e.Flags.Set) > 0 {
		parts = append(parts, "set "+strings.Join(e.Flags.Set, " "))
	}
	if len(e.Flags.Remove) > 0 {
		parts = append(parts, "remove "+strings.Join(e.Flags.Remove, " "))
	}
	return strings.Join(parts, "; ")
}
