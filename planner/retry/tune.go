package retry

import (
	"cmp"
	"context"
	"slices"

	"hcclsim/model"
	"hcclsim/planner/predict"
)

// retryGap is the pause between collectives that retry opens in the example of HCCL's guide.
const retryGap = 150 * model.Microsecond

// worthChanging is the share of the lost time that a setting must save over a plainer one.
const worthChanging = 0.01

// Tuning is the result of the Monte Carlo.
type Tuning struct {
	Risk
	Jobs  int `json:"jobs_drawn"`
	Drawn int `json:"outages_drawn"`
	// Slowdown is retry's standing overhead, as a share of the job's time.
	Slowdown float64 `json:"overhead"`
	Off      Loss    `json:"off"`
	// These are nil where a precondition blocks retry.
	Current *Loss `json:"current"`
	Best    *Loss `json:"best"`
	// Pays says that Best loses less than Off, by more than the sampling error.
	Pays bool `json:"pays"`
	// BreakEven is the standing overhead at which Best would lose as much as Off.
	BreakEven  float64 `json:"break_even_overhead"`
	Candidates []Loss  `json:"candidates"`
}

// candidates lists the settings to try, the plainest first: the current one, HCCL's default, then by attempts.
func candidates(current Params) []Params {
	all := slices.Compact([]Params{current, defaultParams()})
	for _, count := range []int{1, 2, 3, 5, 10} {
		intervals := []model.Time{1, 5, 15, 30, 60}
		if count == 1 {
			intervals = intervals[:1] // it is never slept
		}
		for _, interval := range intervals {
			for _, hold := range []model.Time{1, 2, 5, 10, 15, 20, 30, 40, 50, 60} {
				if p := (Params{MaxCnt: count, HoldTime: hold * model.Second, IntervalTime: interval * model.Second}); !slices.Contains(all, p) {
					all = append(all, p)
				}
			}
		}
	}
	return all
}

// standingOverhead assumes that compute hides none of the gap. With retry, HCCL may also pick a slower executor.
func (r Risk) standingOverhead(without, with model.Time) float64 {
	if r.Overhead != nil {
		return *r.Overhead
	}
	return r.StepShare * float64((max(0, with-without)+retryGap)/without)
}

func tune(ctx context.Context, risk Risk, npus []int, off, on opModel, progress predict.Progress) (*Tuning, error) {
	drawn, err := risk.draw(npus, min(off.healthy, on.healthy))
	if err != nil {
		return nil, err
	}
	t := &Tuning{Risk: risk, Jobs: drawn.jobs, Drawn: drawn.outages, Off: drawn.loss(off, 0), Candidates: []Loss{}}
	if on.params.MaxCnt == 0 {
		return t, nil
	}
	settings := candidates(on.params)
	t.Slowdown, t.Candidates = risk.standingOverhead(off.healthy, on.healthy), make([]Loss, len(settings))
	err = predict.Each(ctx, len(settings), progress, func(_ context.Context, i int) error {
		setting := on
		setting.params = settings[i]
		t.Candidates[i] = drawn.loss(setting, t.Slowdown)
		return nil
	})
	if err != nil {
		return nil, err
	}
	least := slices.MinFunc(t.Candidates, func(a, b Loss) int { return cmp.Compare(a.Total, b.Total) })
	enough := least.Total + worthChanging*(least.Total-least.Overhead)
	t.Current, t.Best = &t.Candidates[0], &t.Candidates[slices.IndexFunc(t.Candidates, func(l Loss) bool { return l.Total <= enough })]
	t.Pays = t.Off.Total-t.Best.Total > max(t.Off.Error, t.Best.Error)
	t.BreakEven = max(0, float64((t.Off.Total-t.Best.Total+t.Best.Overhead)/Day))
	return t, nil
}
