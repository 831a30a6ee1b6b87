package reports

import (
	"hcclsim/planner"
	"hcclsim/planner/algo"
	"hcclsim/topology"
)

// Plan is the report of `plan`.
type Plan struct {
	Inputs planner.Inputs `json:"inputs"`
	*algo.Plan
	// Cluster, if given, is drawn on the page.
	Cluster *topology.Description `json:"-"`
}

// print ends with the setting to deploy, where a reader's eye comes to rest.
func (r Plan) print(p *page) {
	heading(p, r.Inputs)
	p.blank()
	r.printRanges(p)
	printNotes(p, r.Notes)
	r.printAlternatives(p)
	r.printGiven(p)
	caveats(p, r.Caveats)
	p.blank()
	r.printReasons(p)
	p.blank()
	r.printSetting(p)
	if r.Rules != nil {
		p.blank()
		r.printRules(p)
	}
}

func (r Plan) printAlternatives(p *page) {
	for _, alternative := range r.Alternatives {
		r.printAlternative(p, alternative)
	}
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
