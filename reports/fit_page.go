package reports

import "path/filepath"

func (r Fit) compose(d *document) {
	p := d.page()
	d.title("Costs fitted for %s", filepath.Base(r.Inputs.Topology))
	d.prose("%s: %s; %s, fitted from the %s costs", r.Inputs.Topology, under(r.Inputs.Layout, r.Inputs.CANN), counted(r.Points, "measurement"), r.Prior)
	r.printErrors(p)
	d.prose("The cross-validated error is the best guide to new measurements of this kind. " +
		"The plots show predictions under the fitted costs, on the measurements that the fit saw, and so tend to look better.")
	r.printOut(p)

	d.heading("Costs")
	var rows [][]string
	for _, c := range r.Costs {
		rows = append(rows, append(costCells(c), c.Mechanism))
	}
	if len(rows) > 0 {
		d.table(append(costColumns(), text("mechanism")), rows)
	}
	r.printUndetermined(p)

	composeAccuracy(d, r.Fitted)
	composeMeasured(d, r.Fitted.Points)
	d.heading("Evidence")
	r.printOutliers(p)
	printNotes(p, r.Fitted.Notes)
	caveats(p, r.Fitted.Caveats)
}
