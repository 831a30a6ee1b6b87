package reports

import (
	"cmp"
	"slices"
	"strings"

	"hcclsim/algorithms"
	"hcclsim/model"
	"hcclsim/planner/algo"
	"hcclsim/planner/predict"
	"hcclsim/topology"
)

// Plan is the report of `plan`.
type Plan struct {
	Inputs predict.Inputs `json:"inputs"`
	*algo.Plan
	// Explain asks for every size and the details in the text.
	Explain bool `json:"-"`
	// Cluster, if given, is drawn on the page.
	Cluster *topology.Description `json:"-"`
}

// build starts with what to set, and keeps the details for --explain and the page.
func (r Plan) build(b builder) {
	b.title("%s plan for %s", r.Terms.Name, r.Inputs.Topology)
	b.doc.explain = r.Explain
	page, details := b.only(webPage), b.only(explainedText|webPage)
	ops, sizes := r.curves(), r.sizes()
	addQuestion(b, r.Inputs)

	b.section("Recommendation")
	r.addLevers(b)
	r.addTable(b.only(briefText|webPage), false)
	r.addTable(b.only(explainedText), true)
	if !r.OwnSizes { // otherwise they are among the levers
		addCliffs(b, r.Cliffs)
	}
	b.notes(r.Notes)
	addEvidence(b, r.Evidence, r.Caveats)
	page.prose("The plan covers %s (%s).", counted(len(sizes), "size"), span(sizes[0].String(), sizes[len(sizes)-1].String()))
	if r.Inputs.Costs != "" {
		page.prose("The costs are those of %s.", r.Inputs.Costs)
	}

	details.section("What wins where")
	page.prose("Each cell names the fastest algorithm, and under it is the time saved against the default. " +
		"A split cell has the algorithm between servers on top, and the one between superpods below.")
	b.chart("winners", winners(r.Inputs.Layout, ops, sizes))
	r.addWinners(details)
	r.addDeployed(details)
	if len(r.Alternatives) > 0 {
		details.section("Other settings")
		r.addAlternatives(details)
	}

	r.addGiven(b)
	if r.Rules != nil {
		b.section("A choice per size")
		r.addRules(b)
	}

	if len(sizes) == 1 {
		r.addCandidates(page)
	} else {
		addGains(page, ops)
		addCurves(page, ops)
	}
	if r.Cluster != nil {
		addCluster(page, *r.Cluster)
	}
}

func (r Plan) data() *table {
	rows := newTable(
		"op", "bytes", "default_time_us", "default_executor", "default_level1", "default_level2",
		"best_time_us", "best_executor", "best_level1", "best_level2", "best_env", "gain",
		"deployed_time_us", "deployed_env", "bound_us", "evidence",
	)
	for _, row := range r.Rows {
		standard, best := row.Default, row.Best
		rows.add(
			nameCell(row.Op), bytesCell(row.Bytes), timeCell(standard.Time), textCell(standard.Executor),
			textCell(standard.Level1), textCell(standard.Level2),
			timeCell(best.Time), textCell(best.Executor), textCell(best.Level1), textCell(best.Level2),
			textCell(assignments(best.Env)), shareCell(row.Gain()),
			timeCell(row.Deployed.Time), textCell(assignments(row.Deployed.Env)), timeCell(row.Bound), textCell(best.Evidence),
		)
	}
	return rows
}

// addTable gives the default and the fastest algorithm at each op's headline sizes, or with all at every size.
// Under it come the reasons why a gain that it shows is not in the setting.
func (r Plan) addTable(b builder, all bool) {
	changed := func(row algo.Row) bool { return r.AdviceFor(row.Op).Deployed.Matters() }
	// Where the one setting is not the fastest, the table must still show what the text promises.
	showsSetting := slices.ContainsFunc(r.Rows, func(row algo.Row) bool {
		return (all || row.Headline) && changed(row) && row.Deployed.Time != row.Best.Time
	})
	rows := newTable("op", "size", "default", "time", "fastest", "time", "saves", "bus GB/s", "as set")
	var last model.Op
	var choices []algorithms.Choice
	for _, row := range r.Rows {
		if !all && (!row.Headline || r.AdviceFor(row.Op).Rare) {
			continue
		}
		var op, asSet cell
		if rows.empty() || row.Op != last {
			op, last = nameCell(row.Op), row.Op
		}
		if showsSetting && changed(row) {
			asSet = timeCell(row.Deployed.Time)
		}
		name, time, saves := fastestCells(row)
		rows.add(op, bytesCell(row.Bytes), textCell(algorithmName(row.Default.Choice)), timeCell(row.Default.Time),
			name, time, saves, rateCell(row.BusRate(row.Best.Time, r.Inputs.Ranks)), asSet)
		choices = append(choices, row.Default.Choice, row.Best.Choice)
	}
	rows.dropEmptyColumns()
	b.gap()
	b.table(rows)
	if i := slices.IndexFunc(choices, func(c algorithms.Choice) bool { return len(c.Algorithms()) > 1 }); i >= 0 {
		b.prose("%s is %s between servers and %s between superpods.", levels(choices[i]), choices[i].Level1, choices[i].Level2)
	}
	b.gap()
	r.addNotSet(b, all)
}

func hasRival(row algo.Row) bool { return len(row.Candidates) > 1 }

func (r Plan) defaultName() string { return r.Terms.Name + "'s default" }

// algorithmName is what tables and plots call a choice: its levels, or its executor where it has none.
func algorithmName(choice algorithms.Choice) string {
	return cmp.Or(levels(choice), shortChoice(choice))
}

// winnerLevels names the fastest algorithm of each level. It adds the executor where the levels alone would read as the default.
func winnerLevels(row algo.Row) []string {
	best := row.Best.Choice
	names := best.Algorithms()
	if len(names) == 0 {
		return []string{shortChoice(best)}
	}
	if row.Gain() > 0 && slices.Equal(names, row.Default.Algorithms()) {
		names[0] = best.ShortName() + " " + names[0]
	}
	return names
}

func fastestCells(row algo.Row) (name, time, saves cell) {
	switch {
	case row.Gain() > 0:
		return textCell(strings.Join(winnerLevels(row), "+")), timeCell(row.Best.Time), shareCell(row.Gain())
	case hasRival(row):
		return textCell("the default"), cell{}, cell{}
	}
	return textCell("no choice"), cell{}, cell{}
}
