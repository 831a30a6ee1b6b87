package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"hcclsim/internal/lists"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/buffer"
	"hcclsim/planner/predict"
	"hcclsim/reports/chart"
	"hcclsim/scenarios/moe"
)

const outsideAllocator = "This memory is outside PyTorch's allocator, so leave room for it, as in --gpu-memory-utilization."

// BuffSize is the report of `buffsize` on calls or a workload.
type BuffSize struct {
	Inputs   predict.Inputs `json:"inputs"`
	Workload string         `json:"workload,omitempty"`
	*buffer.Result
	MoE *moe.Window `json:"moe,omitempty"`
}

func (r BuffSize) build(b builder) {
	b.title("HCCL_BUFFSIZE for %s", cmp.Or(r.Workload, r.Inputs.Topology))
	r.addQuestion(b)
	if !r.Flat {
		b.section("Time against memory")
		b.chart("time-by-size", r.timeBy("Time against HCCL_BUFFSIZE",
			chart.Axis{Label: "HCCL_BUFFSIZE", Unit: chart.Count, Log: true}, false))
		b.chart("time-by-memory", r.timeBy("Time against device memory",
			chart.Axis{Label: "memory per rank", Unit: chart.Bytes, Log: true}, true))
		r.addSweep(b)
	}
	b.section("Communicators")
	r.addCommunicators(b)
	if r.MoE != nil {
		b.section("MoE floors")
		r.addWindow(b)
		b.chart("floors", Floors{r.MoE}.bars())
	}
	b.only(webPage).section("How far to trust this")
	b.notes(r.Notes)
	addEvidence(b, weakestOf(r.Points, func(p buffer.Point) predict.Evidence { return p.Evidence }), r.Caveats)
	b.leadSection("Recommendation")
	b.warnings(r.Warnings)
	r.addAdvice(b)
}

func (r BuffSize) addQuestion(b builder) {
	if r.Workload != "" {
		addJobQuestion(b, r.Workload, r.Inputs.ClusterInputs, r.Inputs.Timing, r.Inputs.Env)
		if !r.Flat {
			b.prose("Time sums one step's collectives, hidden behind compute or not.")
		}
		return
	}
	addQuestion(b, r.Inputs)
	var ops, sizes []string
	for _, op := range r.Inputs.Ops {
		ops = append(ops, op.String())
	}
	for _, size := range r.Inputs.Sizes {
		sizes = append(sizes, size.String())
	}
	if len(sizes) == 0 {
		sizes = []string{r.Inputs.Counts}
	}
	b.prose("Time is for one %s of %s.", lists.And(ops), lists.And(sizes))
}

func (r BuffSize) addSweep(b builder) {
	best, _ := r.At(r.BestMB)
	rows := newTable("size MiB", "memory MiB", "time", "over best", "loops", "")
	for _, point := range r.Points {
		marks := r.marks(point)
		if point.Probe && point.SizeMB != r.RecommendedMB && point.SizeMB != r.BestMB {
			continue
		}
		excess := "-"
		if best.Time > 0 {
			excess = model.Percent(float64(point.Time/best.Time) - 1)
		}
		rows.add(
			countCell(point.SizeMB), countCell(point.MemoryMiB), timeCell(point.Time), amountCell(excess),
			countCell(point.Loops), textCell(strings.Join(marks, ", ")),
		)
	}
	b.table(rows)
	r.addJumps(b)
}

// marks say what is special about a size.
func (r BuffSize) marks(point buffer.Point) []string {
	var marks []string
	for _, mark := range []struct {
		holds bool
		words string
	}{
		{point.SizeMB == r.RecommendedMB, "recommended"},
		{point.SizeMB == r.BestMB, "best"},
		{point.SizeMB == r.PresentMB, "present"},
		{point.SizeMB == r.RuleOfThumbMB, "rule of thumb"},
		{point.SizeMB == r.FloorMB, "floor"},
		{slices.ContainsFunc(r.Jumps, func(j buffer.Jump) bool { return j.SizeMB == point.SizeMB }), "executor changes"},
		{point.BelowFloor, "below the floor"},
		{point.OverBudget, "over budget"},
	} {
		if mark.holds {
			marks = append(marks, mark.words)
		}
	}
	return marks
}

func (r BuffSize) addJumps(b builder) {
	const most = 8
	for i, jump := range r.Jumps[:min(most, len(r.Jumps))] {
		if i == 0 {
			b.gap()
		}
		call := fmt.Sprintf("%v of %v", jump.Op, jump.Bytes)
		if r.Workload != "" {
			call += " on " + jump.Communicator
		}
		b.item("From ", "%d MiB, %s runs %s in place of %s.", jump.SizeMB, call, shortChoice(jump.From), shortChoice(jump.Below))
	}
	if len(r.Jumps) > most {
		b.prose("--format json lists %d more such changes.", len(r.Jumps)-most)
	}
}

func (r BuffSize) addCommunicators(b builder) {
	rows := newTable("communicator", "ranks", "largest message", "size MiB", "memory MiB", "size comes from")
	for _, c := range r.Communicators {
		rows.add(
			textCell(c.Name), countCell(c.Ranks), bytesCell(c.Largest), amountCell(becomes(c.SizeMB, c.RecommendedMB)),
			amountCell(becomes(c.MemoryMiB, c.RecommendedMemoryMiB)), textCell(c.Source),
		)
	}
	b.table(rows)
	b.prose("Each is allocated at its first collective. %s", outsideAllocator)
}

func (r BuffSize) addWindow(b builder) {
	floors, binding := Floors{r.MoE}, r.MoE.Binding()
	floors.addFloors(b, binding.Name)
	switch {
	case len(r.MoE.Running()) > 1:
		b.item("Note: ", "the job may run any of these, so the advice follows the largest floor, that of %s.", binding.Name)
	case len(r.MoE.Floors) > 1 || r.Workload != "":
		b.item("Note: ", "the advice assumes %s. If the job runs another operator, name it with --moe-rule.", binding.Name)
	}
	switch {
	case binding.Fits:
	case r.FloorMB == 0:
		b.item("Error: ", "the MoE group's own size of %d is below the floor of %d, and HCCL_BUFFSIZE does not reach it.",
			r.MoE.PresentMB, binding.AdvisedMB)
	default:
		floors.addShortfall(b, ".")
	}
}

func (r BuffSize) addAdvice(b builder) {
	advised, _ := r.At(r.RecommendedMB)
	if r.Flat {
		r.addFlatAdvice(b, advised)
		return
	}
	b.prose("%d MiB is the smallest size found within %s of the best time%s: %v (%s, %s) for %d MiB per rank.%s%s",
		r.RecommendedMB, model.PercentTo(buffer.Tolerance, 0), r.constraints(), advised.Time,
		span(advised.Low.String(), advised.High.String()), advised.Evidence,
		advised.MemoryMiB, r.beside("The present size", r.PresentMB), r.beside("The vendor's rule of thumb", r.RuleOfThumbMB))
	if r.Workload == "" {
		b.prose("The variable reaches a job's other communicators too; --workload sizes it for all of them.")
	}
	r.addSetting(b)
}

func (r BuffSize) addFlatAdvice(b builder, advised buffer.Point) {
	if r.FloorMB == 0 {
		return // the result has a warning in place of advice
	}
	present, _ := r.At(r.PresentMB)
	b.prose("The variable changes the time of no call here, so the floor decides: %d takes %d MiB per rank in all, and the present size %d.",
		r.RecommendedMB, advised.MemoryMiB, present.MemoryMiB)
	r.addSetting(b)
}

func (r BuffSize) constraints() string {
	var limits []string
	if r.FloorMB > 0 {
		limits = append(limits, "the floor")
	}
	if r.RecommendedMB == r.LeastMB && r.LeastMB > r.FloorMB {
		limits = append(limits, "that no buffer is cut below its largest message or 10 MiB")
	}
	if r.BudgetMiB > 0 {
		limits = append(limits, fmt.Sprintf("a budget of %d MiB", r.BudgetMiB))
	}
	if limits == nil {
		return ""
	}
	return ", given " + lists.And(limits)
}

// beside words another size, to compare with the recommendation.
func (r BuffSize) beside(name string, sizeMB int) string {
	point, tried := r.At(sizeMB)
	switch {
	case !tried:
		return ""
	case point.BelowFloor:
		return fmt.Sprintf(" %s, %d, is below the floor.", name, sizeMB)
	}
	return fmt.Sprintf(" %s, %d, gives %v for %d MiB.", name, sizeMB, point.Time, point.MemoryMiB)
}

// addSetting gives a line to paste only if it harms no call.
func (r BuffSize) addSetting(b builder) {
	v := env.Var{Name: env.BuffSizeName, Value: strconv.Itoa(r.RecommendedMB)}
	if !r.Safe {
		b.prose("Set %s=%s only if the job sends nothing else that is large, such as a checkpoint: it %v.", v.Name, v.Value, r.Unlisted)
		return
	}
	if r.Unlisted != nil {
		b.prose("Should the job send larger messages too, that size %v.", r.Unlisted)
	}
	b.code(v.Export())
}

func (r BuffSize) data() *table {
	rows := newTable("buffsize_mb", "time_us", "low_us", "high_us", "evidence", "memory_mib",
		"loops", "recommended", "below_floor", "over_budget")
	for _, point := range r.Points {
		rows.add(
			countCell(point.SizeMB), timeCell(point.Time), timeCell(point.Low), timeCell(point.High),
			textCell(point.Evidence), countCell(point.MemoryMiB),
			countCell(point.Loops), boolCell(point.SizeMB == r.RecommendedMB), boolCell(point.BelowFloor), boolCell(point.OverBudget),
		)
	}
	return rows
}

func (r BuffSize) timeBy(title string, x chart.Axis, memory bool) chart.Chart {
	lines := chart.Lines{Title: title, X: x, Y: chart.Axis{Label: "time", Unit: chart.Time, Log: true}}
	curve := chart.Series{Name: "predicted, with its range"}
	for _, point := range r.Points {
		at := float64(point.SizeMB)
		if memory {
			at = float64(model.Bytes(point.MemoryMiB) * model.MiB)
		}
		curve.Points = append(curve.Points, chart.XY{X: at, Y: float64(point.Time)})
		curve.Low, curve.High = append(curve.Low, float64(point.Low)), append(curve.High, float64(point.High))
		point.BelowFloor, point.OverBudget = false, false // these hold for ranges of sizes, so a line would mislead
		if marks := r.marks(point); marks != nil {
			lines.Marks = append(lines.Marks, chart.Mark{X: at, Label: strings.Join(marks, ", ")})
		}
	}
	lines.Series = []chart.Series{curve}
	return lines
}
