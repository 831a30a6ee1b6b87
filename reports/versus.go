package reports

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"hcclsim/internal/lists"
	"hcclsim/model"
	"hcclsim/planner/predict"
	"hcclsim/planner/versus"
	"hcclsim/reports/chart"
)

// Versus is the report of `simulate` on several schedules.
type Versus struct {
	Inputs predict.Inputs `json:"inputs"`
	*versus.Comparison
}

func (v Versus) build(b builder) {
	b.title("Schedules side by side on %s", v.Inputs.Topology)
	addQuestion(b, v.Inputs)
	b.gap()
	if v.Role == versus.Level1 {
		b.prose("Each runs between the servers, as level1 of HCCL's executor, and pays for its copies, flags, loops and launch.")
	} else {
		b.prose("Each pays only for its links.")
	}
	for _, s := range v.Schedules {
		b.indented(2).item(s.Name+": ", "%s", s.How)
	}
	for _, op := range v.Inputs.Ops {
		b.titledSection(op.String())
		v.addTimes(b.indented(2), op)
		v.addCharts(b, op)
	}
	b.leadSection("Conclusion")
	for _, verdict := range v.Verdicts {
		b.prose("%s", conclusionWords(verdict))
	}
	if v.Role == versus.Bare {
		addEvidenceAs(b, predict.Assumed, "Only links are timed, so a library takes longer", v.Caveats)
	} else {
		addEvidence(b, v.Evidence(), v.Caveats)
	}
}

// addTimes gives each size a line, and then each note once, with the sizes that it holds for.
func (v Versus) addTimes(b builder, op model.Op) {
	titles := []string{"size"}
	for _, s := range v.Schedules {
		titles = append(titles, s.Name)
	}
	times, rows := newTable(append(titles, "fastest", "default runs")...), v.RowsOf(op)
	var notes []string
	sizes := map[string][]model.Bytes{}
	for _, row := range rows {
		cells, runs := []cell{bytesCell(row.Bytes)}, cell{}
		for _, entry := range row.Entries {
			time, own := amountCell("-"), []string{"not run; " + entry.NotRun}
			if entry.Result != nil {
				time, own = timeCell(entry.Result.Time), entry.Result.Notes
			}
			if entry.Schedule == versus.Default && entry.Result != nil {
				runs = textCell(shortChoice(entry.Result.Choice))
			}
			cells = append(cells, time)
			for _, note := range own {
				if entry.Schedule == versus.Default || row.Entries[0].Schedule != versus.Default || !slices.Contains(row.Entries[0].Result.Notes, note) {
					note = entry.Schedule + "\x00" + note
					notes, sizes[note] = lists.AppendNew(notes, note), append(sizes[note], row.Bytes)
				}
			}
		}
		fastest := strings.Join(row.Fastest, ", ")
		if len(row.Fastest) == len(row.Entries) {
			fastest = "(a tie)"
		}
		times.add(append(cells, textCell(fastest), runs)...)
	}
	times.dropEmptyColumns()
	b.table(times)
	for _, note := range notes {
		name, text, _ := strings.Cut(note, "\x00")
		if own := sizes[note]; len(own) < len(rows) {
			name += " at " + sizeList(own, rows)
		}
		b.item("Note: ", "%s: %s", name, text)
	}
}

// sizeList writes some of the rows' sizes, as a range if they are neighbours.
func sizeList(sizes []model.Bytes, rows []versus.Row) string {
	first := slices.IndexFunc(rows, func(row versus.Row) bool { return row.Bytes == sizes[0] })
	if last := sizes[len(sizes)-1]; rows[min(first+len(sizes), len(rows))-1].Bytes == last {
		return span(sizes[0].String(), last.String())
	}
	return lists.And(sizes)
}

// conclusionWords starts with the answer, and then gives the sizes at which the two differ.
func conclusionWords(verdict versus.Verdict) string {
	var parts []string
	var faster, slower, level bool
	for _, r := range verdict.Ranges {
		faster, slower, level = faster || r.Outcome == versus.Faster, slower || r.Outcome == versus.Slower, level || r.Outcome == versus.Level
		if r.Outcome != versus.Level {
			parts = append(parts, differenceWords(r))
		}
	}
	against := verdict.Against
	if against == versus.Default {
		against = "the default"
	}
	margin := model.PercentTo(versus.Margin, 0)
	answer := "loses to " + against
	switch {
	case parts == nil:
		return fmt.Sprintf("For %v, %s ties with %s: they are within %s.", verdict.Op, verdict.Schedule, against, margin)
	case faster && (slower || level):
		answer = "beats " + against + " at some sizes"
	case faster:
		answer = "beats " + against
	case level:
		answer = "never beats " + against
	}
	words := fmt.Sprintf("For %v, %s %s: it takes %s.", verdict.Op, verdict.Schedule, answer, lists.And(parts))
	if level {
		words += " Wherever else both run, they are within " + margin + "."
	}
	return words
}

func differenceWords(r versus.Range) string {
	least, most := math.Abs(r.LeastGain), math.Abs(r.MostGain)
	amount, direction := model.Percent(max(least, most)), "less"
	if from := model.Percent(min(least, most)); from != amount {
		amount = from + " to " + amount
	}
	if r.Outcome == versus.Slower {
		direction = "more"
	}
	return fmt.Sprintf("%s %s time at %s", amount, direction, span(r.From.String(), r.To.String()))
}

func (v Versus) addCharts(b builder, op model.Op) {
	rows := v.RowsOf(op)
	if len(rows) == 1 {
		bars := chart.Bars{Title: fmt.Sprintf("%v of %v: time", op, rows[0].Bytes), Unit: chart.Time}
		for _, entry := range rows[0].Entries {
			if r := entry.Result; r != nil {
				bars.Rows = append(bars.Rows, chart.Bar{Label: entry.Schedule, Value: float64(r.Time), Low: float64(r.Low), High: float64(r.High)})
			}
		}
		b.chart(op.String()+"-time", bars)
		return
	}
	times := chart.Lines{Title: op.String() + ": time", X: bytesAxis(), Y: chart.Axis{Label: "time", Unit: chart.Time, Log: true}}
	gains := chart.Lines{
		Title: fmt.Sprintf("%v: time saved against %s", op, v.Schedules[0].Name), X: bytesAxis(),
		Y: chart.Axis{Label: "time saved", Unit: chart.Share, Floor: -1},
	}
	for i, s := range v.Schedules {
		time, saved := chart.Series{Name: s.Name}, chart.Series{Name: s.Name}
		for _, row := range rows {
			if r := row.Entries[i].Result; r != nil {
				time.Points = append(time.Points, chart.XY{X: float64(row.Bytes), Y: float64(r.Time)})
			}
			if gain, ok := row.Entries[i].Gain(row.Entries[0]); ok {
				saved.Points = append(saved.Points, chart.XY{X: float64(row.Bytes), Y: gain})
			}
		}
		if time.Points != nil {
			times.Series = append(times.Series, time)
		}
		if i > 0 && saved.Points != nil {
			gains.Series = append(gains.Series, saved)
		}
	}
	if gains.Series != nil {
		b.chart(op.String()+"-gain", gains)
	}
	b.chart(op.String()+"-time", times)
}

func (v Versus) data() *table {
	rows := newTable("op", "bytes", "schedule", "time_us", "low_us", "high_us", "evidence", "executor", "level1", "level2", "loops", "not_run")
	for _, row := range v.Rows {
		for _, entry := range row.Entries {
			result := make([]cell, 8)
			if r := entry.Result; r != nil {
				result = []cell{
					timeCell(r.Time), timeCell(r.Low), timeCell(r.High), textCell(r.Evidence),
					textCell(r.Executor), textCell(r.Level1), textCell(r.Level2), countCell(r.Loops),
				}
			}
			rows.add(slices.Concat([]cell{nameCell(row.Op), bytesCell(row.Bytes), textCell(entry.Schedule)}, result, []cell{textCell(entry.NotRun)})...)
		}
	}
	return rows
}
