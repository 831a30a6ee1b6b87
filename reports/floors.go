package reports

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"hcclsim/internal/lists"
	"hcclsim/model/env"
	"hcclsim/reports/chart"
	"hcclsim/scenarios/moe"
)

// Floors is the report of `buffsize` on a MoE job alone.
type Floors struct{ *moe.Window }

func (r Floors) build(b builder) {
	b.title("HCCL_BUFFSIZE floors")
	if len(r.Floors) > 1 {
		r.addFloors(b, "")
		r.addChoice(b)
	} else {
		r.addFloors(b, r.Floors[0].Name)
		r.addVerdict(b, r.Floors[0])
	}
	b.chart("floors", r.bars())
}

// addChoice asks which of several rules applies to the job.
func (r Floors) addChoice(b builder) {
	const name = "The floor depends on the operator. Name it with --moe-rule"
	if slices.ContainsFunc(r.Floors, func(f moe.Floor) bool { return f.Family != r.Floors[0].Family }) {
		b.prose("%s, or narrow the list with --product.", name)
		return
	}
	b.prose("%s.", name)
	i := slices.IndexFunc(r.Floors, func(f moe.Floor) bool { return f.Default })
	if i < 0 {
		return
	}
	switch usual := r.Floors[i]; {
	case usual.Remark != "":
		b.prose("The usual one is %s, but %s.", usual.Name, usual.Remark)
	case len(usual.Broken) > 0:
		b.prose("The usual one is %s, which cannot run this shape.", usual.Name)
	default:
		b.prose("The usual one is %s, which needs %d.", usual.Name, usual.AdvisedMB)
	}
}

// addFloors lists the rules. A broken limit is an error only for the rule named obeyed: the job may run no other.
func (r Floors) addFloors(b builder, obeyed string) {
	b.prose("MoE window for %s", r.shape())
	b.gap()
	rows := newTable("rule", "operator", "floor", "passes", fmt.Sprintf("tokens in %d", r.PresentMB), "if short", "confirmed")
	for _, f := range r.Floors {
		rows.add(
			textCell(f.Name), textCell(f.Operator), countCell(f.PrintedMB), countCell(f.PassingMB),
			countCell(f.LargestTokens), textCell(f.IfShort), boolCell(f.Confirmed),
		)
	}
	b.table(rows)
	b.gap()
	if slices.ContainsFunc(r.Floors, func(f moe.Floor) bool { return !f.Confirmed }) {
		b.prose("A confirmed rule reproduces a real error message; the others were only read from source or documents.")
	}
	if slices.ContainsFunc(r.Floors, func(f moe.Floor) bool { return f.IfShort != moe.Refuses }) {
		b.prose(`Where a short window gives no error, it can fault at run time: "DDR address out of range" in MTE.`)
	}
	for _, f := range r.Floors {
		if len(f.Broken) > 0 {
			label := "Note: "
			if f.Name == obeyed {
				label = "Error: "
			}
			b.item(label, "no size lets %s run: %s.", f.Name, lists.And(f.Broken))
		}
		if f.Remark != "" {
			b.item("Note: ", "%s: %s.", f.Name, f.Remark)
		}
	}
	if r.Older != nil {
		b.item("Note: ", "vLLM-Ascend before July 2026 passes %d tokens per rank, for a floor of %d.", r.Older.Tokens, r.Older.PrintedMB)
	}
}

func (r Floors) shape() string {
	parts := []string{fmt.Sprintf("%d tokens per rank", r.Tokens)}
	if r.TokensFrom != "" {
		parts[0] += " (" + r.TokensFrom + ")"
	}
	parts = append(parts, fmt.Sprintf("hidden %d, %d experts, top-k %d", r.Hidden, r.Experts, r.TopK))
	if r.EP > 0 {
		parts = append(parts, fmt.Sprintf("EP %d", r.EP))
	}
	if r.SharedExperts > 0 {
		parts = append(parts, fmt.Sprintf("%d shared", r.SharedExperts))
	}
	if r.Int8 {
		parts = append(parts, "int8 dispatch")
	}
	if r.Rounds {
		parts = append(parts, "long-sequence rounds")
	}
	return strings.Join(parts, ", ")
}

func (r Floors) addVerdict(b builder, f moe.Floor) {
	change := f.MemoryMiB - r.PresentMemoryMiB
	switch {
	case len(f.Broken) > 0:
		b.prose("Change the shape or the operator first: a larger buffer will not help.")
		return
	case f.Fits && change <= 0 && r.PresentMB > f.AdvisedMB:
		b.prose("HCCL_BUFFSIZE=%d is enough, and takes %d MiB per rank: %d more than the floor needs. %s Plain collectives that follow the variable "+
			"may be slower at the floor; --workload weighs that.", r.PresentMB, r.PresentMemoryMiB, -change, outsideAllocator)
		return
	case f.Fits:
		b.prose("HCCL_BUFFSIZE=%d is just enough, and takes %d MiB per rank.", r.PresentMB, r.PresentMemoryMiB)
		return
	}
	b.item("Error: ", "HCCL_BUFFSIZE=%d is below the floor of %d. %s, or raise the size for %d MiB more per rank:",
		r.PresentMB, f.AdvisedMB, r.smallerBatch(f), change)
	b.code(env.Var{Name: env.BuffSizeName, Value: strconv.Itoa(f.AdvisedMB)}.Export())
}

func (r Floors) smallerBatch(f moe.Floor) string {
	switch {
	case r.Lower != nil:
		return fmt.Sprintf("Lower %s to %d", r.Lower.Name, r.Lower.Value)
	case f.LargestTokens > 0:
		return fmt.Sprintf("Lower the batch to %d tokens per rank", f.LargestTokens)
	case f.FixedMB > 1:
		return fmt.Sprintf("%d of that is fixed, and no batch fits: use another operator", f.FixedMB)
	}
	return "No batch fits: use another operator"
}

func (r Floors) bars() chart.Chart {
	bars := chart.Bars{Title: "The HCCL_BUFFSIZE that each operator needs", Unit: chart.Count}
	bars.Rows = []chart.Bar{{Label: "present size", Value: float64(r.PresentMB), ColourAs: "present"}}
	for _, f := range r.Floors {
		bars.Rows = append(bars.Rows, chart.Bar{Label: f.Name, Value: float64(f.AdvisedMB), ColourAs: "floor"})
	}
	return bars
}

func (r Floors) data() *table {
	rows := newTable("rule", "product", "floor_mb", "smallest_passing_mb", "needed_bytes", "fits",
		"largest_tokens", "confirmed", "if_too_small", "broken_limits")
	for _, f := range r.Floors {
		rows.add(
			textCell(f.Name), textCell(f.Family), countCell(f.PrintedMB), countCell(f.PassingMB), bytesCell(f.Needed), boolCell(f.Fits),
			countCell(f.LargestTokens), boolCell(f.Confirmed), textCell(f.IfShort), textCell(strings.Join(f.Broken, "; ")),
		)
	}
	return rows
}
