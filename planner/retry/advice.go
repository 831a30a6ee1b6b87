package retry

import (
	"fmt"

	"hcclsim/model/env"
	"hcclsim/planner/predict"
)

func formatLevels(levels env.Retry) string {
	bit := map[bool]int{true: 1}
	return fmt.Sprintf("L1:%d,L2:%d", bit[levels.L1], bit[levels.L2])
}

// advise gives the variables to deploy. The Monte Carlo outranks the remedy for one outage.
func (a *analysis) advise() {
	s, params := a.Study, a.Params
	s.Env, s.Notes = predict.Variables{}, a.notes()
	s.Warnings = []string{}
	for _, u := range s.Unmet {
		if !u.Blocks {
			s.Warnings = append(s.Warnings, u.String())
		}
	}
	switch {
	case !s.Active, s.Tuning != nil && !s.Tuning.Pays:
		return
	case s.Tuning != nil:
		params = *s.Tuning.Best.Params
	case s.Timeline != nil && s.Timeline.Remedy != nil:
		params = *s.Timeline.Remedy
	}
	s.Env[env.RetryName], s.Env[env.RetryParamsName], s.ReservedPorts = s.Enable, params.String(), a.Ports
}

func (a *analysis) notes() []string {
	notes := []string{"The timeline follows HCCL's source and guide, and has not been checked against a real outage."}
	if !a.Study.Active {
		return notes
	}
	if a.ChooseLevels {
		notes = append(notes, "Retry is off unless "+env.RetryName+" is set. This assumes "+a.Study.Enable+".")
	}
	notes = append(notes, "Also assumed: the host network works, any rank table has host_ip, the op is not in place or in a graph, "+
		"and all ranks stop in the same op.")
	if a.Timers.Agreement == 0 {
		notes = append(notes, "No time is published for the ranks to agree or to move to a backup NIC, so none is counted; --agreement adds yours.")
	}
	if t := a.Study.Tuning; t != nil && t.Overhead == nil {
		notes = append(notes, fmt.Sprintf("The standing overhead assumes that this call takes %.3g%% of the job's time, and that compute hides none of "+
			"the %v gap of HCCL's guide. The guide measured whole jobs at -0.1%% to 3%%; give yours with --overhead.", 100*t.StepShare, retryGap))
	}
	return notes
}
