package reports

import (
	"fmt"
	"strings"

	"hcclsim/internal/lists"
	"hcclsim/model"
	"hcclsim/planner/forecast"
	"hcclsim/planner/memory"
	"hcclsim/planner/step"
	"hcclsim/reports/chart"
)

// addForecast gives the answer in two sentences, and then what the time and the memory are made of.
func addForecast(b builder, f *forecast.Forecast) {
	b.leadSection("Summary")
	b.item("Step:   ", "%v (%v to %v); %.0f tokens/s; MFU %s.", f.Time, f.Low, f.High, f.TokensPerSecond, model.Percent(f.MFU))
	b.item("Memory: ", "%s", memoryVerdict(f.Memory))
	addAnchor(b, f.Anchor)
	b.gap()
	addStepParts(b, f.Step)
	b.gap()
	addStageMemory(b, f.Memory)
	b.gap()
	b.notes(forecastNotes(f))
}

func addAnchor(b builder, a *step.Anchor) {
	if a == nil {
		return
	}
	b.prose("The step is your measured one. Without it the estimate is %v, so every part is scaled by %.3g.", a.Estimated, float64(a.Measured/a.Estimated))
	addSurprise(b, a)
}

func addSurprise(b builder, a *step.Anchor) {
	if a.Surprising {
		b.item("Warning: ", "the measured step is far outside the estimate's range, so do not trust the parts. "+
			"Check its unit, the chip, and that it is a step of this job after warm-up.")
	}
}

func gibibytes(mib int) string { return fmt.Sprintf("%.1f", float64(mib)/1024) }

func memoryVerdict(m forecast.Memory) string {
	peak, who := m.Stages[m.Fullest], "A rank"
	if len(m.Stages) > 1 {
		who = fmt.Sprintf("A rank of stage %d", m.Fullest)
	}
	text := fmt.Sprintf("%s. %s needs %s GiB (%s to %s)", m.Verdict, who, gibibytes(peak.Total), gibibytes(peak.Low), gibibytes(peak.High))
	if m.DeviceMiB > 0 {
		text += fmt.Sprintf(" of the device's %v", model.Bytes(m.DeviceMiB)*model.MiB)
	}
	if len(m.Savers) > 0 {
		text += fmt.Sprintf(", less the saving of %s, which is not modelled", lists.And(m.Savers))
	}
	if m.Verdict == memory.Tight {
		text += ", so only a run can tell"
	}
	return text + "."
}

func addStepParts(b builder, s step.Step) {
	rows, bars := newTable("part of the step", "time", "share"), chart.Bars{Title: "Where a step's time goes", Unit: chart.Time}
	add := func(name, kind string, time model.Time) {
		if time > 0 {
			rows.add(textCell(name), timeCell(time), shareCell(float64(time/s.Time)))
			bars.Rows = append(bars.Rows, chart.Bar{Label: name, Value: float64(time), ColourAs: kind})
		}
	}
	add("compute", "work", s.Parts.Compute)
	for _, c := range s.Parts.Communicators {
		add("exposed communication, "+c.Name, "communication", c.Time)
	}
	add("pipeline bubble", "waiting", s.Parts.Bubble)
	add("optimiser", "work", s.Parts.Optimizer)
	add("hosts and stragglers", "waiting", s.Parts.Hosts)
	b.indented(2).table(rows)
	b.chart("step", bars)
}

func addStageMemory(b builder, m forecast.Memory) {
	names := []string{"weights", "gradients", "optimiser", "activations", "logits", "buffers", "runtime"}
	rows := newTable(append(append([]string{"GiB on"}, names...), "total", "verdict")...)
	stacks := chart.Stacks{
		Title: "Peak memory of a rank, in GiB", Parts: names, Limit: float64(m.DeviceMiB) / 1024, LimitName: "the device's memory",
	}
	for first := 0; first < len(m.Stages); {
		s, last := m.Stages[first], first
		for last+1 < len(m.Stages) && m.Stages[last+1] == s {
			last++
		}
		stack := chart.Stack{Label: "stage " + span(fmt.Sprint(first), fmt.Sprint(last))}
		row := []cell{textCell(stack.Label)}
		for _, mib := range []int{s.Weights, s.Gradients, s.Optimizer, s.Activations, s.Logits, s.Buffers, s.Runtime} {
			row, stack.Values = append(row, amountCell(gibibytes(mib))), append(stack.Values, float64(mib)/1024)
		}
		rows.add(append(row, amountCell(gibibytes(s.Total)), textCell(s.Verdict))...)
		stacks.Rows, first = append(stacks.Rows, stack), last+1
	}
	b.indented(2).table(rows)
	b.chart("memory", stacks)
}

func forecastNotes(f *forecast.Forecast) (notes []string) {
	switch d := f.Device; {
	case d.ChipGiven:
		notes = append(notes, fmt.Sprintf("The chip is a %s, of %.0f TFLOPS.", d.Chip, d.Peak))
	case d.Chip != "":
		notes = append(notes, fmt.Sprintf("The chip is taken to be a %s, of %.0f TFLOPS. If npu-smi names another, set `chip:` in the topology to one of %s.",
			d.Chip, d.Peak, strings.Join(d.Grades, ", ")))
	default:
		notes = append(notes, fmt.Sprintf("MFU is of %.0f TFLOPS a device.", d.Peak))
	}
	if !f.Memory.DeviceGiven && f.Memory.Verdict != memory.Fits {
		notes = append(notes, "The device's memory is the usual one; `device_memory:` in the topology sets another.")
	}
	if len(f.Memory.Assumed) > 0 {
		notes = append(notes, "The memory assumes "+lists.And(f.Memory.Assumed)+".")
	}
	if len(f.Assumed) > 0 {
		notes = append(notes, "The step's time is assumed, as no measured run covers: "+strings.Join(f.Assumed, "; ")+".")
	} else if f.Anchor == nil {
		notes = append(notes, "Compute is fitted to other clusters' published runs. --measured-step scales the estimate to a run of yours.")
	}
	return notes
}

func addComputeCosts(b builder, d step.Device) {
	b.section("Compute costs")
	rows := newTable("cost", "value", "of", "origin", "source")
	for _, c := range d.Costs {
		rows.add(textCell(c.Name), amountCell(strings.TrimSpace(fmt.Sprintf("%.4g %s", c.Value, c.Unit))), textCell(c.Meaning), textCell(fmt.Sprint(c.Origin)), textCell(c.Source))
	}
	b.table(rows)
}
