package reports

import (
	"fmt"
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

// poorFit is a median error that points to a wrong description rather than to noise.
const poorFit = 0.15

func (r Fit) print(p *page) {
	p.prose("%s: %d measurements, fitted from the %s costs", under(r.Product.String(), r.Inputs.CANN), r.Points, r.Prior)
	p.blank()
	var rows [][]string
	for _, c := range r.Costs {
		rows = append(rows, costCells(c))
	}
	if len(rows) > 0 {
		p.table("", costColumns(), rows)
		p.blank()
	}
	r.printUndetermined(p)
	r.printErrors(p)
	if r.CrossValidated.Median > r.Before.Median {
		p.item("Warning: ", "on measurements that it did not see, the fit is no better than the costs it started from. Measure more sizes, ops and groups.")
	}
	if r.After.Median > poorFit {
		p.item("Warning: ", "the fitted costs still miss these measurements widely. Check the topology's bandwidths and NIC count, and the measurements' timing.")
	}
	r.printOutliers(p)
	r.printOut(p)
}

func costColumns() []column {
	return []column{text("cost"), number("before"), number("after"), number("uncertainty")}
}

func costCells(c fit.Change) []string {
	return []string{c.Key, roundedCost(c.Unit, c.Before), roundedCost(c.Unit, c.After), "±" + percent(c.Uncertainty)}
}

func (r Fit) printUndetermined(p *page) {
	if len(r.Undetermined) > 0 {
		p.prose("The measurements do not determine %s; these keep their values.", lists.And(r.Undetermined))
		p.blank()
	}
}

func (r Fit) printErrors(p *page) {
	errorRow := func(name string, e fit.Errors) []string { return []string{name, percent(e.Median), percent(e.P90)} }
	p.table("", []column{text("error"), number("median"), number("p90")}, [][]string{
		errorRow("before the fit", r.Before),
		errorRow("after, on what it saw", r.After),
		errorRow("cross-validated, on what it did not", r.CrossValidated),
	})
}

func (r Fit) printOut(p *page) {
	if r.Out != "" {
		p.blank()
		p.prose("Wrote %s. Give it to any command as --costs.", r.Out)
	}
}

func (r Fit) printOutliers(p *page) {
	if len(r.Outliers) == 0 {
		return
	}
	shown := r.Outliers[:min(len(r.Outliers), mostOutliers)]
	var rows [][]string
	for _, o := range shown {
		rows = append(rows, []string{
			o.Op.String(), strconv.Itoa(o.Ranks), o.Bytes.String(), o.Measured.String(), o.Predicted.String(), fmt.Sprintf("%s:%d", o.File, o.Line),
		})
	}
	p.blank()
	p.prose("Outliers, which the fit gave little weight (the worst %d of %d):", len(shown), len(r.Outliers))
	p.table("  ", []column{text("op"), number("ranks"), number("size"), number("measured"), number("predicted"), text("where")}, rows)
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

func (r Fit) records() [][]string {
	records := [][]string{{"cost", "before", "after", "uncertainty"}}
	for _, c := range r.Costs {
		records = append(records, []string{c.Key, exact(c.Before), exact(c.After), exact(c.Uncertainty)})
	}
	return records
}
