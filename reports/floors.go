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
	if r.Decided() {
		r.addFloors(b, r.Binding().Name)
		r.addVerdict(b, r.Binding())
	} else {
		r.addFloors(b, "")
		r.addChoice(b)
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
	i := slices.IndexFunc(r.Floors, func(f moe.Floor) bool { return f.MayRun })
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
		if f.Tokens != r.Tokens {
			b.item("Note: ", "%s is sized for %s per rank (%s).", f.Name, counted(f.Tokens, "token"), f.TokensFrom)
		}
		if f.When != "" {
			b.item("Note: ", "%s runs %s.", f.Name, f.When)
		}
		if f.Remark != "" {
			b.item("Note: ", "%s: %s.", f.Name, f.Remark)
		}
	}
	for _, assumed := range r.Assumed {
		b.item("Note: ", "assuming %s.", assumed)
	}
	if r.Older != nil {
		b.item("Note: ", "vLLM-Ascend before July 2026 passes %d tokens per rank, for a floor of %d.", r.Older.Tokens, r.Older.PrintedMB)
	}
}

func (r Floors) shape() string {
	parts := []string{counted(r.Tokens, "token") + " per rank"}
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
	case r.Surplus != nil:
		b.prose("%s=%d is far above the floor of %d. Lowering it frees %d MiB per rank, for each communicator that follows it. %s",
			r.Variable, r.PresentMB, f.AdvisedMB, r.Surplus.FreedMiB, outsideAllocator)
		b.code(env.Var{Name: r.Variable, Value: strconv.Itoa(r.Surplus.SizeMB)}.Export())
		return
	case f.Fits && change <= 0 && r.PresentMB > f.AdvisedMB:
		b.prose("%s=%d is enough, and takes %d MiB per rank: %d more than the floor needs. %s Plain collectives that follow the variable "+
			"may be slower at the floor; --workload weighs that.", r.Variable, r.PresentMB, r.PresentMemoryMiB, -change, outsideAllocator)
		return
	case f.Fits:
		b.prose("%s=%d is just enough, and takes %d MiB per rank.", r.Variable, r.PresentMB, r.PresentMemoryMiB)
		return
	}
	r.addShortfall(b, fmt.Sprintf(" for %d MiB more per rank:", change))
	b.code(env.Var{Name: r.Variable, Value: strconv.Itoa(f.AdvisedMB)}.Export())
}

// addShortfall says that the present size is too small, and ends on the advice to raise it.
func (r Floors) addShortfall(b builder, ending string) {
	f, label := r.Binding(), "Error: "
	if !r.SurelyShort() {
		label = "Warning: "
	}
	floor := strconv.Itoa(f.AdvisedMB)
	if len(r.Running()) > 1 {
		floor += " under " + f.Name
	}
	advice := "No workable batch fits it, so raise the size"
	if smaller := r.SmallerBatch(); smaller != "" {
		advice = strings.ToUpper(smaller[:1]) + smaller[1:] + ", or raise the size"
	} else if f.LargestTokens == 0 && f.FixedMB > 1 {
		advice = fmt.Sprintf("%d of that is fixed, and no batch fits: use another operator, or raise the size", f.FixedMB)
	}
	b.item(label, "%s=%d is below the floor of %s. %s%s", r.Variable, r.PresentMB, floor, advice, ending)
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
		"largest_tokens", "confirmed", "if_too_small", "broken_limits", "tokens", "may_run")
	for _, f := range r.Floors {
		rows.add(
			textCell(f.Name), textCell(f.Family), countCell(f.PrintedMB), countCell(f.PassingMB), bytesCell(f.Needed), boolCell(f.Fits),
			countCell(f.LargestTokens), boolCell(f.Confirmed), textCell(f.IfShort), textCell(strings.Join(f.Broken, "; ")),
			countCell(f.Tokens), boolCell(f.MayRun),
		)
	}
	return rows
}
