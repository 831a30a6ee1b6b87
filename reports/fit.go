package reports

import (
	"fmt"
	"path/filepath"
	"strconv"

	"hcclsim/calibrate"
	"hcclsim/calibrate/fit"
	"hcclsim/internal/lists"
	"hcclsim/model"
)

// Fit is the report of `calibrate fit`.
type Fit struct {
	Inputs  ValidationInputs `json:"inputs"`
	Product model.Product    `json:"product"`
	Prior   string           `json:"prior"`
	Out     string           `json:"out,omitempty"`
	*fit.Result
	// Fitted holds the measurements against predictions under the fitted costs.
	Fitted *calibrate.Validation `json:"fitted"`
}

// mostOutliers is how many outliers the table lists; JSON has them all.
const mostOutliers = 8

func (r Fit) build(b builder) {
	page := b.only(webPage)
	b.title("Costs fitted for %s", filepath.Base(r.Inputs.Topology))
	b.prose("%s: %s, fitted from the %s costs", under(r.Product.String(), r.Inputs.CANN), counted(r.Points, "measurement"), r.Prior)
	page.prose("%s: %s", r.Inputs.Topology, r.Inputs.Layout)
	b.section("Costs")
	r.addCosts(b)
	b.leadSection("How well the costs fit")
	r.addErrors(b)
	page.prose("The cross-validated error is the best guide to new measurements of this kind. " +
		"The plots show predictions under the fitted costs, on the measurements that the fit saw, and so tend to look better.")
	b.warnings(r.Warnings)
	r.addOutliers(b)
	if r.Out != "" {
		b.gap()
		b.prose("Wrote %s. Give it to any command as --costs.", r.Out)
	}
	addAccuracy(page, r.Fitted)
	addMeasured(page, r.Fitted.Points)
	page.section("How far to trust this")
	page.notes(r.Fitted.Notes)
	addEvidence(page, evidenceOfPoints(r.Fitted), r.Fitted.Caveats)
}

func (r Fit) addErrors(b builder) {
	rows := newTable("error", "median", "p90")
	add := func(name string, e fit.Errors) { rows.add(textCell(name), shareCell(e.Median), shareCell(e.P90)) }
	add("before the fit", r.Before)
	add("after, on what it saw", r.After)
	add("cross-validated, on what it did not", r.CrossValidated)
	b.table(rows)
}

func (r Fit) addOutliers(b builder) {
	if len(r.Outliers) == 0 {
		return
	}
	shown := r.Outliers[:min(len(r.Outliers), mostOutliers)]
	rows := newTable("op", "ranks", "size", "measured", "predicted", "where")
	for _, o := range shown {
		rows.add(
			nameCell(o.Op), countCell(o.Ranks), bytesCell(o.Bytes), timeCell(o.Measured), timeCell(o.Predicted),
			textCell(fmt.Sprintf("%s:%d", o.File, o.Line)),
		)
	}
	b.gap()
	b.prose("Outliers, which the fit gave little weight (the worst %d of %d):", len(shown), len(r.Outliers))
	b.indented(2).table(rows)
}

func roundedCost(unit model.Unit, value float64) string {
	switch unit {
	case model.TimeUnit:
		return model.Time(value).String()
	case model.RateUnit:
		return model.Rate(value).String()
	default:
		return strconv.FormatFloat(value, 'g', 3, 64)
	}
}

func (r Fit) data() *table {
	rows := newTable("cost", "before", "after", "uncertainty")
	for _, c := range r.Costs {
		rows.add(changeCells(c)...)
	}
	return rows
}

// addCosts leaves the mechanisms to the page, which has room for them.
func (r Fit) addCosts(b builder) {
	brief, full := newTable("cost", "before", "after", "uncertainty"), newTable("cost", "before", "after", "uncertainty", "mechanism")
	for _, c := range r.Costs {
		brief.add(changeCells(c)...)
		full.add(append(changeCells(c), textCell(c.Mechanism))...)
	}
	if !brief.empty() {
		b.only(anyText).table(brief)
		b.only(webPage).table(full)
		b.gap()
	}
	if len(r.Undetermined) > 0 {
		b.prose("The measurements do not determine %s; these keep their values.", lists.And(r.Undetermined))
	}
}

func changeCells(c fit.Change) []cell {
	return []cell{
		textCell(c.Key), numberCell(roundedCost(c.Unit, c.Before), c.Before), numberCell(roundedCost(c.Unit, c.After), c.After),
		numberCell("±"+model.Percent(c.Uncertainty), c.Uncertainty),
	}
}
