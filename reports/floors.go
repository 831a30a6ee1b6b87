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

func (r Floors) print(p *page) {
	if len(r.Floors) > 1 {
		r.printFloors(p, "")
		r.printChoice(p)
		return
	}
	r.printFloors(p, r.Floors[0].Name)
	r.printVerdict(p, r.Floors[0])
}

// printChoice ends a list of rules, of which none is known to be the job's.
func (r Floors) printChoice(p *page) {
	const name = "The floor depends on the operator. Name it with --moe-rule"
	if slices.ContainsFunc(r.Floors, func(f moe.Floor) bool { return f.Family != r.Floors[0].Family }) {
		p.prose("%s, or narrow the list with --product.", name)
		return
	}
	p.prose("%s.", name)
	i := slices.IndexFunc(r.Floors, func(f moe.Floor) bool { return f.Default })
	if i < 0 {
		return
	}
	switch usual := r.Floors[i]; {
	case usual.Remark != "":
		p.prose("The usual one is %s, but %s.", usual.Name, usual.Remark)
	case len(usual.Broken) > 0:
		p.prose("The usual one is %s, which cannot run this shape.", usual.Name)
	default:
		p.prose("The usual one is %s, which needs %d.", usual.Name, usual.AdvisedMB)
	}
}

// printFloors lists the rules. A broken limit is an error only for the rule named obeyed: the job may run no other.
func (r Floors) printFloors(p *page, obeyed string) {
	p.prose("MoE window for %s", r.shape())
	p.blank()
	var rows [][]string
	for _, f := range r.Floors {
		rows = append(rows, []string{
			f.Name, f.Operator, strconv.Itoa(f.PrintedMB), strconv.Itoa(f.PassingMB), strconv.Itoa(f.LargestTokens), string(f.IfShort), yesOrNo(f.Confirmed),
		})
	}
	p.table("", []column{
		text("rule"), text("operator"), number("floor"), number("passes"), number(fmt.Sprintf("tokens in %d", r.PresentMB)), text("if short"), text("confirmed"),
	}, rows)
	p.blank()
	if slices.ContainsFunc(r.Floors, func(f moe.Floor) bool { return !f.Confirmed }) {
		p.prose("A confirmed rule reproduces a real error message; the others were only read from source or documents.")
	}
	if slices.ContainsFunc(r.Floors, func(f moe.Floor) bool { return f.IfShort != moe.Refuses }) {
		p.prose(`Where a short window gives no error, it can fault at run time: "DDR address out of range" in MTE.`)
	}
	for _, f := range r.Floors {
		if len(f.Broken) > 0 {
			label := "Note: "
			if f.Name == obeyed {
				label = "Error: "
			}
			p.item(label, "no size lets %s run: %s.", f.Name, lists.And(f.Broken))
		}
		if f.Remark != "" {
			p.item("Note: ", "%s: %s.", f.Name, f.Remark)
		}
	}
	if r.Older != nil {
		p.item("Note: ", "vLLM-Ascend before July 2026 passes %d tokens per rank, for a floor of %d.", r.Older.Tokens, r.Older.PrintedMB)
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

func (r Floors) printVerdict(p *page, f moe.Floor) {
	change := f.MemoryMiB - r.PresentMemoryMiB
	switch {
	case len(f.Broken) > 0:
		p.prose("Change the shape or the operator first: a larger buffer will not help.")
		return
	case f.Fits && change <= 0 && r.PresentMB > f.AdvisedMB:
		p.prose("HCCL_BUFFSIZE=%d is enough, and takes %d MiB per rank: %d more than the floor needs. %s Plain collectives that follow the variable "+
			"may be slower at the floor; --workload weighs that.", r.PresentMB, r.PresentMemoryMiB, -change, outsideAllocator)
		return
	case f.Fits:
		p.prose("HCCL_BUFFSIZE=%d is just enough, and takes %d MiB per rank.", r.PresentMB, r.PresentMemoryMiB)
		return
	}
	p.item("Error: ", "HCCL_BUFFSIZE=%d is below the floor of %d. %s, or raise the size for %d MiB more per rank:",
		r.PresentMB, f.AdvisedMB, r.smallerBatch(f), change)
	p.line(env.Var{Name: env.BuffSizeName, Value: strconv.Itoa(f.AdvisedMB)}.Export())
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

func yesOrNo(holds bool) string {
	if holds {
		return "yes"
	}
	return "no"
}

func (r Floors) compose(d *document) {
	d.title("HCCL_BUFFSIZE floors")
	r.print(d.page())
	d.chart("floors", r.bars())
}

func (r Floors) bars() chart.Chart {
	bars := chart.Bars{Title: "The HCCL_BUFFSIZE that each operator needs", Unit: chart.Count}
	bars.Rows = []chart.Bar{{Label: "present size", Value: float64(r.PresentMB), ColourAs: "present"}}
	for _, f := range r.Floors {
		bars.Rows = append(bars.Rows, chart.Bar{Label: f.Name, Value: float64(f.AdvisedMB), ColourAs: "floor"})
	}
	return bars
}

func (r Floors) records() [][]string {
	records := [][]string{{"rule", "product", "floor_mb", "smallest_passing_mb", "needed_bytes", "fits", "largest_tokens", "confirmed", "if_too_small", "broken_limits"}}
	for _, f := range r.Floors {
		records = append(records, []string{
			f.Name, string(f.Family), strconv.Itoa(f.PrintedMB), strconv.Itoa(f.PassingMB), exactBytes(f.Needed), strconv.FormatBool(f.Fits),
			strconv.Itoa(f.LargestTokens), strconv.FormatBool(f.Confirmed), string(f.IfShort), strings.Join(f.Broken, "; "),
		})
	}
	return records
}
