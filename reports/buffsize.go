package reports

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"hcclsim/internal/lists"
	"hcclsim/model/env"
	"hcclsim/planner/buffer"
	"hcclsim/planner/predict"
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

func (r BuffSize) print(p *page) {
	r.printQuestion(p)
	p.blank()
	if !r.Flat {
		r.printSweep(p)
		p.blank()
	}
	r.printCommunicators(p)
	if r.MoE != nil {
		p.blank()
		r.printWindow(p)
	}
	printNotes(p, r.Notes)
	caveats(p, r.Caveats)
	p.blank()
	r.printAdvice(p)
}

func (r BuffSize) printQuestion(p *page) {
	if r.Workload != "" {
		p.prose("%s on %s: %s; %s timing", r.Workload, r.Inputs.Topology, under(r.Inputs.Layout, r.Inputs.CANN), r.Inputs.Timing)
		if len(r.Inputs.Env) > 0 {
			p.item("With ", "%s", assignments(r.Inputs.Env))
		}
		if !r.Flat {
			p.prose("Time sums one step's collectives, hidden behind compute or not.")
		}
		return
	}
	heading(p, r.Inputs)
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
	p.prose("Time is for one %s of %s.", lists.And(ops), lists.And(sizes))
}

func (r BuffSize) printSweep(p *page) {
	best, _ := r.At(r.BestMB)
	var rows [][]string
	for _, point := range r.Points {
		marks := r.marks(point)
		if point.Probe && point.SizeMB != r.RecommendedMB && point.SizeMB != r.BestMB {
			continue
		}
		excess := "-"
		if best.Time > 0 {
			excess = percent(float64(point.Time/best.Time) - 1)
		}
		rows = append(rows, []string{
			strconv.Itoa(point.SizeMB), strconv.Itoa(point.MemoryMiB), point.Time.String(), excess, strconv.Itoa(point.Loops), strings.Join(marks, ", "),
		})
	}
	p.table("", []column{number("size"), number("memory MiB"), number("time"), number("over best"), number("loops"), text("")}, rows)
	r.printJumps(p)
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

func (r BuffSize) printJumps(p *page) {
	const most = 8
	for i, jump := range r.Jumps[:min(most, len(r.Jumps))] {
		if i == 0 {
			p.blank()
		}
		call := fmt.Sprintf("%v of %v", jump.Op, jump.Bytes)
		if r.Workload != "" {
			call += " on " + jump.Communicator
		}
		p.item("From ", "%d, %s runs %s in place of %s.", jump.SizeMB, call, shortChoice(jump.From), shortChoice(jump.Below))
	}
	if len(r.Jumps) > most {
		p.prose("--format json lists %d more such changes.", len(r.Jumps)-most)
	}
}

func (r BuffSize) printCommunicators(p *page) {
	var rows [][]string
	for _, c := range r.Communicators {
		rows = append(rows, []string{
			c.Name, strconv.Itoa(c.Ranks), c.Largest.String(), becomes(c.SizeMB, c.RecommendedMB), becomes(c.MemoryMiB, c.RecommendedMemoryMiB), c.Source,
		})
	}
	p.table("", []column{text("communicator"), number("ranks"), number("largest message"), number("size"), number("memory MiB"), text("size comes from")}, rows)
	p.prose("Each is allocated at its first collective. %s", outsideAllocator)
}

func (r BuffSize) printWindow(p *page) {
	floors, binding := Floors{r.MoE}, r.MoE.Binding()
	floors.printFloors(p, binding.Name)
	if len(r.MoE.Floors) > 1 {
		p.item("Note: ", "the advice assumes %s. If the job runs another operator, name it with --moe-rule.", binding.Name)
	}
	switch {
	case binding.Fits:
	case r.FloorMB == 0:
		p.item("Error: ", "the MoE group's own size of %d is below the floor of %d, and HCCL_BUFFSIZE does not reach it.", r.MoE.PresentMB, binding.AdvisedMB)
	default:
		p.item("Error: ", "HCCL_BUFFSIZE=%d is below the floor of %d. %s, or raise the size.", r.PresentMB, binding.AdvisedMB, floors.smallerBatch(binding))
	}
}

func (r BuffSize) printAdvice(p *page) {
	advised, _ := r.At(r.RecommendedMB)
	if r.Flat {
		r.printFlatAdvice(p, advised)
		return
	}
	p.prose("%d is the smallest size found within %.0f%% of the best time%s: %v (%s, %s) for %d MiB per rank.%s%s",
		r.RecommendedMB, 100*buffer.Tolerance, r.constraints(), advised.Time, span(advised.Low.String(), advised.High.String()), advised.Evidence,
		advised.MemoryMiB, r.beside("The present size", r.PresentMB), r.beside("The vendor's rule of thumb", r.RuleOfThumbMB))
	if r.Workload == "" {
		p.prose("The variable reaches a job's other communicators too; --workload sizes it for all of them.")
	}
	r.printSetting(p)
}

func (r BuffSize) printFlatAdvice(p *page, advised buffer.Point) {
	if r.FloorMB == 0 {
		p.item("Warning: ", "HCCL_BUFFSIZE=%d reaches none of these calls, and no floor depends on it. Raising it gains nothing.", r.PresentMB)
		return
	}
	present, _ := r.At(r.PresentMB)
	p.prose("The variable changes the time of no call here, so the floor decides: %d takes %d MiB per rank in all, and the present size %d.",
		r.RecommendedMB, advised.MemoryMiB, present.MemoryMiB)
	r.printSetting(p)
}

func (r BuffSize) constraints() string {
	var limits []string
	if r.FloorMB > 0 {
		limits = append(limits, "the floor")
	}
	if r.RecommendedMB == r.LeastMB && r.LeastMB > r.FloorMB {
		limits = append(limits, "that no buffer is cut below its largest message or 10")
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

// printSetting gives a line to paste only if it harms no call.
func (r BuffSize) printSetting(p *page) {
	v := env.Var{Name: env.BuffSizeName, Value: strconv.Itoa(r.RecommendedMB)}
	if !r.Safe {
		p.prose("Set %s=%s only if the job sends nothing else that is large, such as a checkpoint: it %v.", v.Name, v.Value, r.Unlisted)
		return
	}
	if r.Unlisted != nil {
		p.prose("Should the job send larger messages too, that size %v.", r.Unlisted)
	}
	p.line(v.Export())
}

func (r BuffSize) records() [][]string {
	records := [][]string{{"buffsize_mb", "time_us", "low_us", "high_us", "evidence", "memory_mib", "loops", "recommended", "below_floor", "over_budget"}}
	for _, point := range r.Points {
		records = append(records, []string{
			strconv.Itoa(point.SizeMB), exact(point.Time), exact(point.Low), exact(point.High), string(point.Evidence), strconv.Itoa(point.MemoryMiB),
			strconv.Itoa(point.Loops), strconv.FormatBool(point.SizeMB == r.RecommendedMB), strconv.FormatBool(point.BelowFloor), strconv.FormatBool(point.OverBudget),
		})
	}
	return records
}
