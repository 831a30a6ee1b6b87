package fit

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"hcclsim/calibrate"
	"hcclsim/internal/input"
	"hcclsim/internal/lists"
	"hcclsim/model"
)

// Doubt is a reason to think that the measurements, or the topology that describes them, are wrong.
type Doubt struct {
	Finding string   `json:"finding"`
	Causes  []string `json:"likely_causes"`
}

// DoubtError stops a fit whose doubts were not accepted.
type DoubtError struct{ Doubts []Doubt }

func (e *DoubtError) Error() string {
	var findings, causes []string
	for _, doubt := range e.Doubts {
		findings, causes = append(findings, doubt.Finding), lists.AppendNew(causes, doubt.Causes...)
	}
	const item = "\n  - "
	return "the measurements do not look like this cluster's, so no costs were written:" + item + strings.Join(findings, item) +
		"\nLikely causes:" + item + strings.Join(causes, item) +
		"\nIf the measurements and the topology are right, add --accept. The costs file then records these doubts."
}

const (
	slowLink  = "a slow link: measure pairs of ranks to find it, then repair it or list it under `degraded` in the topology"
	otherRate = "another NIC rate or fewer NICs than the topology says, or TCP in place of RDMA: check its `links` and NIC count"
	otherUnit = "other units: times must be in microseconds"
	elements  = "elements for bytes: sizes must be in bytes"
	perRank   = "per-rank sizes: the size of an allgather, reducescatter or alltoall is the whole buffer, over all ranks"
	otherJob  = "another job on the devices, or another timing or other variables than the rows say"
)

// The limits are judgements. The public measurements stay inside them.
const (
	// leastEfficiency is a share of the prior's. One link at half rate gives 0.5.
	leastEfficiency = 0.6
	// farthestMove is a factor, either way. Hosts differ by less, and units by more.
	farthestMove = 20
	// contradiction is the factor between the errors of a group of rows and those of the rest.
	contradiction = 1.6
	// fewestRows make a group. Fewer may be spikes.
	fewestRows = 3
)

// refuseImpossible refuses times that the links' nominal rates rule out. No costs could explain them.
func refuseImpossible(cases []calibrate.Case) error {
	const slack = 0.95 // for a timer's error and a rounded rate
	var worst *calibrate.Case
	count, least := 0, model.Time(1)
	for i, c := range cases {
		// A MoE kernel may send a token once for several experts, so its bytes set no limit.
		if share := c.Time / c.Predictor.Bound(c.Call); share < slack && !c.Call.IsMoEKernel() {
			if count++; share < least {
				worst, least = &cases[i], share
			}
		}
	}
	if worst == nil {
		return nil
	}
	return &input.Error{
		File: worst.File, Line: worst.Line,
		Problem: fmt.Sprintf("%v of %v on %d ranks cannot take %v: the topology's links need %v. Times below this physical limit: %d of %d",
			worst.Op, worst.Bytes, worst.Ranks, worst.Time, worst.Predictor.Bound(worst.Call), count, len(cases)),
		Fix: "check for other units (times must be in microseconds, sizes in bytes), another NIC rate than the topology says, " +
			"and a timer that did not wait for the device",
	}
}

func (f *fitting) doubts(changes []Change) []Doubt {
	if doubts := f.doubtScale(); doubts != nil {
		return doubts // all else follows from it
	}
	return slices.Concat([]Doubt{}, doubtCosts(changes), f.slowNICs, f.doubtGroups())
}

// doubtScale catches what no single cost takes up: most rows are far from the prior.
func (f *fitting) doubtScale() []Doubt {
	ratio := math.Exp(-calibrate.Quantile(0.5, f.before.residuals))
	if max(ratio, 1/ratio) < farthestMove {
		return nil
	}
	return []Doubt{{fmt.Sprintf("the median row takes %s times what the preset predicts", factor(ratio)), []string{otherUnit}}}
}

func doubtCosts(changes []Change) (doubts []Doubt) {
	var far []string
	for _, cost := range model.CostTable() {
		at := slices.IndexFunc(changes, func(c Change) bool { return c.Key == cost.Key })
		if at < 0 || changes[at].Before == 0 {
			continue
		}
		switch c, ratio := changes[at], changes[at].After/changes[at].Before; {
		case cost.IsEfficiency() && cost.Link != model.Memory && ratio < leastEfficiency:
			causes := []string{slowLink, otherRate, elements, perRank}
			if cost.Link != model.RoCE {
				causes = []string{slowLink, elements, perRank}
			}
			doubts = append(doubts, Doubt{
				fmt.Sprintf("%s falls from %.3g to %.3g, which is %s of the preset's", c.Key, c.Before, c.After, model.Percent(ratio)), causes,
			})
		case max(ratio, 1/ratio) > farthestMove:
			far = append(far, fmt.Sprintf("%s to %s times the preset's", c.Key, factor(ratio)))
		}
	}
	if far != nil {
		doubts = append(doubts, Doubt{"the fit moves " + lists.And(far), []string{otherUnit, otherJob}})
	}
	return doubts
}

// largeCalls are the rows by which groups are compared. Small calls are left out: hosts differ, and the model is loose there.
func (f *fitting) largeCalls() (large []int) {
	for i, o := range f.observations {
		// The model is known to miss NCCL's sends between servers, which is no fault of the data.
		looseSend := o.Op == model.SendRecv && o.Predictor.Group().Product().RunsNCCL()
		if o.Bytes >= model.LargeCall && o.Ranks > 1 && !looseSend && !o.Call.IsMoEKernel() {
			large = append(large, i)
		}
	}
	return large
}

// doubtGroups looks for an op, a group of ranks or a file whose large calls the fit cannot reconcile with the others.
func (f *fitting) doubtGroups() (doubts []Doubt) {
	large := f.largeCalls()
	for _, way := range []struct {
		name   func(o *observation) string
		causes []string
	}{
		{func(o *observation) string { return "of " + o.Op.String() }, []string{perRank, elements}},
		{groupName, []string{slowLink, otherRate, perRank}},
		{func(o *observation) string { return "in " + filepath.Base(o.File) }, []string{otherUnit, elements, slowLink, otherJob}},
	} {
		name := func(i int) string { return way.name(&f.observations[i]) }
		if group, ratio := f.oddest(large, lists.GroupBy(large, name)); max(ratio, 1/ratio) > contradiction {
			doubts = append(doubts, Doubt{fmt.Sprintf("the %d rows %s from %v take %s times what the other rows imply",
				len(group), name(group[0]), model.LargeCall, factor(ratio)), way.causes})
		}
	}
	return doubts
}

func groupName(o *observation) string {
	name := fmt.Sprintf("on %d ranks of one server", o.Ranks)
	if o.Servers > 1 {
		name = fmt.Sprintf("on %d ranks of %d servers", o.Ranks, o.Servers)
	}
	if len(o.OnServers)+len(o.Hosts) > 0 {
		name = fmt.Sprintf("on %d ranks of %s", o.Ranks, o.Site())
	}
	if o.Stride > 1 && o.Ranks > o.Servers {
		name += fmt.Sprintf(" with stride %d", o.Stride)
	}
	return name
}

// oddest is the group whose median error is furthest from that of the other rows, and its time over what those imply.
func (f *fitting) oddest(all []int, groups [][]int) (oddest []int, ratio float64) {
	median := func(members []int) float64 { return calibrate.Quantile(0.5, pick(f.best.residuals, members)) }
	var widest, oddness float64
	for _, group := range groups {
		if len(group) < fewestRows || len(all)-len(group) < fewestRows {
			continue
		}
		rest := slices.DeleteFunc(slices.Clone(all), func(i int) bool { _, in := slices.BinarySearch(group, i); return in })
		if f.mostlyExpected(group) && f.mostlyExpected(rest) {
			continue
		}
		// Two groups are equally far from each other; the odd one is that which the fit did not follow.
		gap := median(rest) - median(group)
		if score := math.Abs(gap) + math.Abs(median(group))/100; score > oddness {
			oddest, widest, oddness = group, gap, score
		}
	}
	return oddest, math.Exp(widest)
}

func (f *fitting) mostlyExpected(members []int) bool {
	surprises := slices.DeleteFunc(slices.Clone(members), func(i int) bool { return f.observations[i].expected })
	return 2*len(surprises) < len(members)
}

func factor(ratio float64) string {
	if ratio >= 100 {
		return fmt.Sprintf("%.0f", ratio)
	}
	return fmt.Sprintf("%.2g", ratio)
}

// Accept goes on despite the doubts, and records them in the costs.
func (r *Result) Accept() {
	for _, doubt := range r.Doubts {
		r.Calibration.Accepted = append(r.Calibration.Accepted, doubt.Finding)
		r.Warnings = append(r.Warnings, "accepted, and recorded in the costs: "+doubt.Finding+".")
	}
}
