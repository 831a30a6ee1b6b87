package reports

import (
	"fmt"
	"slices"
	"strings"

	"hcclsim/internal/lists"
	"hcclsim/model"
	"hcclsim/planner/memory"
	"hcclsim/planner/predict"
	"hcclsim/planner/vary"
	"hcclsim/reports/chart"
)

// JobWhatIf is the report of `workload --vary`. Its inputs are the baseline's.
type JobWhatIf struct {
	Inputs JobInputs `json:"inputs"`
	*vary.JobStudy
}

func (r JobWhatIf) build(b builder) {
	names := namesOf(r.Axes, r.Variants())
	b.title("%s", names.title(r.Inputs.Workload))
	b.section("What was compared")
	b.item("The job: ", "%s", r.describeJob())
	b.item("Held fixed: ", "%s", r.heldFixed())
	names.addClusters(b)
	b.item("With ", "%s", assignments(r.Inputs.Env))
	b.section("How to read this")
	b.only(webPage).prose("%s", r.key(names))
	b.notes(names.remarks(r.notesOf))
	addEvidence(b, weakestOf(r.Running(), func(c *vary.JobCase) predict.Evidence {
		return Workload{Step: c.Step, Cost: c.Communication}.evidence()
	}), r.Caveats)

	short := names.forTerminal(b.only(anyText))
	b.gap()
	b.only(anyText).indented(2).table(r.summary(short))
	b.leadSection("Conclusion")
	r.addConclusion(b, names)
	b.only(webPage).table(r.summary(names.labels))
	r.addCharts(b, names.labels)
}

func (r JobWhatIf) describeJob() string {
	w := r.Cases[r.Baseline].Workload
	t := w.Training
	if t == nil {
		kind := "a list of calls"
		if w.Serves {
			kind = fmt.Sprintf("one forward pass of a %s server", w.Framework)
		} else if w.Framework != "" {
			kind = fmt.Sprintf("one training step under %s", w.Framework)
		}
		return fmt.Sprintf("%s, %s; %v timing.", w.Name, kind, r.Inputs.Timing)
	}
	degrees := fmt.Sprintf("TP %d, PP %d", t.TP, t.PP)
	if t.CP > 1 {
		degrees += fmt.Sprintf(", CP %d", t.CP)
	}
	if t.EP > 1 {
		degrees += fmt.Sprintf(", EP %d", t.EP)
	}
	return fmt.Sprintf("%s trains a model of %.3g billion parameters under %s, on sequences of %d tokens, with %s and micro-batches of %d.",
		w.Name, float64(t.Shape.Parameters)/1e9, t.Framework, t.Sequence, degrees, t.MicroBatch)
}

func (r JobWhatIf) heldFixed() string {
	const follows = "The number of replicas (DP) follows the cluster's size; `layout` may find a better layout for each."
	baseline, resized := r.Cases[r.Baseline], r.Filled || r.RanksDiffer()
	switch {
	case r.Basis == vary.TokenTime:
		return "each replica's batch, as the job names no global batch. A step therefore grows with the cluster, and the cases are compared per token. " + follows
	case resized && baseline.GlobalBatch > 0:
		return fmt.Sprintf("the global batch of %s, and the layout of one replica. %s", counted(baseline.GlobalBatch, "sample"), follows)
	case resized:
		return "the job's settings. Its number of ranks follows the cluster's size."
	case baseline.GlobalBatch > 0:
		return fmt.Sprintf("the global batch of %s, and the layout on %d ranks (DP %d).", counted(baseline.GlobalBatch, "sample"), baseline.Ranks, baseline.DP)
	}
	return fmt.Sprintf("the job's calls, on %d ranks.", baseline.Ranks)
}

func (r JobWhatIf) key(names caseNames) string {
	words := names.ratioKey(r.Baseline)
	if r.Basis != vary.Communication {
		words += " Cases with the same chips and as many ranks share the error of compute, so between them only the ranges of the communication " +
			"that differs count. A rank is one device, or one die on A3. Prices are not part of this comparison."
	}
	return words
}

func (r JobWhatIf) notesOf(i int) []string {
	c := r.Cases[i]
	if c.Step == nil || r.Basis == vary.Communication {
		return c.Notes
	}
	return slices.Concat(c.Notes, forecastNotes(c.Step))
}

func (r JobWhatIf) addConclusion(b builder, names caseNames) {
	if r.NoneFits() {
		b.prose("The job does not fit in the devices' memory in any case, so none of these times can be had. `layout` looks for a layout that fits.")
	}
	r.addIdle(b)
	switch {
	case r.Basis == vary.Communication:
		r.addSums(b, names)
	case r.Ranking != nil:
		best := r.Cases[r.Ranking.Fastest].Step
		b.prose("%s", names.ranking(*r.Ranking, fmt.Sprintf("%v a step and %.0f tokens/s", best.Time, best.TokensPerSecond)))
		names.addEffects(b, *r.Ranking, "training")
		r.addReasons(b, names)
	}
	for i, c := range r.Cases {
		if c.Refusal != "" {
			b.prose("The job cannot run with %s: %s.", names.inProse(i), strings.TrimSuffix(c.Refusal, "."))
		} else if c.OutOfMemory() && !r.NoneFits() {
			b.prose("%s is ruled out, as the job %s", names.inProse(i), memoryVerdict(c.Step.Memory))
		}
		if c.Communication != nil {
			for _, warning := range c.Communication.Warnings {
				b.item("Warning: ", "%s: %s", names.labels[i], warning)
			}
		}
	}
	b.only(webPage).prose("These are estimates from a simulation, not measurements of these clusters.")
}

// addIdle comes before the ranking, which would otherwise read as "more servers bring nothing".
func (r JobWhatIf) addIdle(b builder) {
	running := r.Running()
	i := slices.IndexFunc(running, func(c *vary.JobCase) bool { return c.Ranks < c.Cluster.Ranks() })
	switch {
	case i < 0:
	case r.ClustersDifferInSize():
		b.prose("This does not show what more servers would bring: the job keeps its %d ranks, and the rest of a larger cluster stand idle. "+
			"To see that, raise the job's DP to fill each cluster, and run `hcclsim workload` on each.", running[i].Ranks)
	default:
		b.prose("The job takes only the first %d ranks of a larger cluster, and the rest stand idle.", running[i].Ranks)
	}
}

func (r JobWhatIf) addSums(b builder, names caseNames) {
	running := r.Running()
	why := running[slices.IndexFunc(running, func(c *vary.JobCase) bool { return c.Step == nil })].NoStep
	b.prose("Only the time of communication is compared, and not that of a step, as %s.", why)
	if r.Ranking == nil {
		b.prose("No case is named as the fastest: they differ in their number of ranks, and so in compute, which these sums leave out.")
		return
	}
	b.prose("%s", names.ranking(*r.Ranking, r.Cases[r.Ranking.Fastest].Communication.Total.String()+" of communication a step"))
	names.addEffects(b, *r.Ranking, "communication")
}

// addReasons gives what a reader needs beside the ranking: what more ranks buy, how much communication matters, and a doubt of memory.
func (r JobWhatIf) addReasons(b builder, names caseNames) {
	best := r.Cases[r.Ranking.Fastest]
	if slices.ContainsFunc(r.Ranking.Slower, func(p vary.Place) bool {
		other := r.Cases[p.Case]
		return other.Ranks == best.Ranks && other.Step.Device.Peak == best.Step.Device.Peak && other.Step.Low < best.Step.High
	}) {
		b.prose("The steps' ranges overlap, but most of their error is in compute, which these cases share.")
	}
	smallest := slices.MinFunc(r.Running(), func(a, b *vary.JobCase) int { return a.Ranks - b.Ranks })
	if smallest.Ranks < best.Ranks {
		b.prose("Against %s, it has %.3g times the ranks and gives %.2f times the tokens/s.", names.inProse(slices.Index(r.Cases, smallest)),
			float64(best.Ranks)/float64(smallest.Ranks), best.Step.TokensPerSecond/smallest.Step.TokensPerSecond)
	}
	r.addWaiting(b)
	if verdict := best.Step.Memory.Verdict; verdict == memory.Tight || verdict == memory.NotChecked {
		b.prose("Memory with %s is %s", names.inProse(r.Ranking.Fastest), memoryVerdict(best.Step.Memory))
	}
	if a := best.Step.Anchor; a != nil {
		b.prose("Every step is scaled by %.3g, so that %s takes the %v that you measured.", float64(a.Measured/a.Estimated), names.inProse(0), a.Measured)
		addSurprise(b, a)
	}
}

// addWaiting sets apart the waiting that better NICs or a better fabric could shorten.
func (r JobWhatIf) addWaiting(b builder) {
	var all, overNICs []float64
	for _, c := range r.Running() {
		all, overNICs = append(all, float64(c.Step.Parts.Communication/c.Step.Time)), append(overNICs, float64(c.ExposedOver(model.RoCE)/c.Step.Time))
	}
	span := func(shares []float64) string {
		return strings.Join(lists.AppendNew(nil, model.Percent(slices.Min(shares)), model.Percent(slices.Max(shares))), " to ")
	}
	b.prose("Waiting for communication takes %s of a step; for the groups that use the NICs, %s of a step.", span(all), span(overNICs))
}

func (r JobWhatIf) summary(labels []string) *table {
	rows := newTable("case", "ranks", "step", "range", "ratio", "tokens/s", "per rank", "memory")
	if r.Basis == vary.Communication {
		rows = newTable("case", "ranks", "communication", "range", "ratio", "never hidden")
	}
	for i, c := range r.Cases {
		row := []cell{textCell(labels[i]), countCell(c.Ranks)}
		switch s, sum := c.Step, c.Communication; {
		case c.Refusal != "":
			row = append([]cell{row[0], {}, amountCell("cannot run")}, make([]cell, len(rows.titles)-3)...)
		case r.Basis == vary.Communication:
			row = append(row, timeCell(sum.Total), rangeCell(sum.Low, sum.High), ratioCell(c.Ratio), timeCell(sum.NeverHidden))
		default:
			row = append(row, timeCell(s.Time), rangeCell(s.Low, s.High), ratioCell(c.Ratio),
				wholeCell(s.TokensPerSecond), wholeCell(s.TokensPerSecond/float64(c.Ranks)), textCell(s.Memory.Verdict))
		}
		rows.add(row...)
	}
	return rows
}

func wholeCell(value float64) cell { return numberCell(fmt.Sprintf("%.0f", value), value) }

// addCharts leaves out a case that cannot run, whose empty bar would read as the fastest.
func (r JobWhatIf) addCharts(b builder, labels []string) {
	times := chart.Bars{Title: "Time of a step, with its range", Unit: chart.Time}
	parts := chart.Stacks{Title: "Where a step's time goes", Unit: chart.Time, Parts: []string{"compute", "communication", "pipeline bubble", "other"}}
	for i, c := range r.Cases {
		switch s, sum := c.Step, c.Communication; {
		case c.Refusal != "":
		case r.Basis == vary.Communication:
			times.Title = "Communication of a step, with its range"
			times.Rows = append(times.Rows, chart.Bar{Label: labels[i], Value: float64(sum.Total), Low: float64(sum.Low), High: float64(sum.High)})
		default:
			times.Rows = append(times.Rows, estimateBar(labels[i], s.Estimate))
			parts.Rows = append(parts.Rows, chart.Stack{Label: labels[i], Values: []float64{
				float64(s.Parts.Compute), float64(s.Parts.Communication), float64(s.Parts.Bubble), float64(s.Parts.Optimizer + s.Parts.Hosts),
			}})
		}
	}
	b.chart("times", times)
	if parts.Rows != nil {
		b.chart("parts", parts)
	}
}

func (r JobWhatIf) data() *table {
	titles := []string{"case"}
	for _, axis := range r.Axes {
		titles = append(titles, axis.Key)
	}
	rows := newTable(append(titles, "ranks", "ratio", "total_us", "total_low_us", "total_high_us", "never_hidden_us",
		"dp", "global_batch", "step_us", "step_low_us", "step_high_us", "tokens_per_s", "mfu", "memory_mib", "memory", "refusal")...)
	for i, c := range r.Cases {
		row := []cell{countCell(i + 1)}
		for _, value := range c.Values {
			row = append(row, textCell(value))
		}
		if sum := c.Communication; sum != nil {
			row = append(row, countCell(c.Ranks), ratioCell(c.Ratio), timeCell(sum.Total), timeCell(sum.Low), timeCell(sum.High), timeCell(sum.NeverHidden))
		}
		if s := c.Step; s != nil {
			row = append(row, countCell(c.DP), countCell(c.GlobalBatch), timeCell(s.Time), timeCell(s.Low), timeCell(s.High),
				wholeCell(s.TokensPerSecond), shareCell(s.MFU), countCell(s.MemoryMiB), textCell(s.Memory.Verdict))
		}
		rows.add(slices.Concat(row, make([]cell, len(rows.titles)-1-len(row)), []cell{textCell(c.Refusal)})...)
	}
	return rows
}
