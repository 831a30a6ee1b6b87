package reports

import (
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

// print starts with what to set, and keeps the details for Explain.
func (r Plan) print(p *page) {
	heading(p, r.Inputs)
	p.blank()
	r.printLevers(p)
	p.blank()
	r.printTable(p, r.Explain)
	p.blank()
	r.printLeftOut(p, r.Explain)
	r.printSweptCliffs(p)
	printNotes(p, r.Notes)
	if r.Explain {
		r.printDetails(p)
	} else {
		r.printEvidence(p)
	}
	r.printGiven(p)
	if r.Rules != nil {
		p.blank()
		r.printRules(p)
	}
}

func (r Plan) printDetails(p *page) {
	p.blank()
	r.printWinners(p)
	r.printDeployed(p)
	r.printAlternatives(p)
	caveats(p, r.Caveats)
}

func (r Plan) records() [][]string {
	records := [][]string{{
		"op", "bytes", "default_time_us", "default_executor", "default_level1", "default_level2",
		"best_time_us", "best_executor", "best_level1", "best_level2", "best_env", "gain",
		"deployed_time_us", "deployed_env", "bound_us", "evidence",
	}}
	for _, row := range r.Rows {
		standard, best := row.Default, row.Best
		records = append(records, []string{
			row.Op.String(), exactBytes(row.Bytes), exact(standard.Time), standard.Executor, standard.Level1, standard.Level2,
			exact(best.Time), best.Executor, best.Level1, best.Level2, assignments(best.Env), exact(row.Gain()),
			exact(row.Deployed.Time), assignments(row.Deployed.Env), exact(row.Bound), string(best.Evidence),
		})
	}
	return records
}
