package diagnose

import (
	"context"
	"fmt"
	"slices"

	"hcclsim/internal/input"
	"hcclsim/model/env"
	"hcclsim/planner/predict"
	"hcclsim/scenarios/profile"
	"hcclsim/topology"
)

// Request asks for the diagnosis of a job's profiles.
type Request struct {
	Run      profile.Run
	Baseline *profile.Run      // an earlier run of the job, or nil
	Cluster  *topology.Cluster // without one, only late ranks are looked for
	Vars     []env.Var         // that the job ran with
	Options  predict.Options
	Progress predict.Progress
}

// Profiles diagnoses a job.
func Profiles(ctx context.Context, request Request) (Result, error) {
	run, cluster := request.Run, request.Cluster
	if cluster != nil && len(run.Ranks) > cluster.Ranks() {
		return Result{}, &input.Error{
			Field: "--topo", Problem: fmt.Sprintf("has %d ranks, but the profiled job has %d", cluster.Ranks(), len(run.Ranks)),
			Fix: "give the topology that the job ran on, or leave it out to look for late ranks alone",
		}
	}
	late, servers := findLate(newLedger(run)), serversOf(run, cluster)
	result := Result{
		Suspects: late.suspects(servers), Unseen: slices.Concat(run.Unseen, late.unseen()), Notes: slices.Concat(run.Notes, late.stalls()),
		Job: late.job(servers),
	}
	if cluster == nil {
		result.Unseen = append(result.Unseen, "Links are not checked, since no topology is given (--topo).")
	} else if err := slowLinks(ctx, request, &result); err != nil {
		return Result{}, err
	}
	result.Suspects = mergeServers(result.Suspects)
	if request.Baseline != nil {
		var unseen []string
		result.Job.Baseline, unseen = compareRuns(newLedger(*request.Baseline), late.ledger)
		result.Unseen = append(result.Unseen, unseen...)
	}
	result.finish()
	return result, ctx.Err()
}

// mergeServers makes one suspect of a server that is found twice: late and with slow links, or with slow links of two kinds.
// The later of the two has links.
func mergeServers(suspects []Suspect) (merged []Suspect) {
	for _, s := range suspects {
		at := slices.IndexFunc(merged, func(first Suspect) bool {
			return first.Kind == SlowServer && s.Kind == SlowServer && first.Server != nil && s.Server != nil && *first.Server == *s.Server
		})
		if at < 0 {
			merged = append(merged, s)
			continue
		}
		first := merged[at]
		if len(first.Degraded) > 0 {
			added := slices.DeleteFunc(s.Degraded, func(line topology.Degradation) bool {
				return slices.ContainsFunc(first.Degraded, func(had topology.Degradation) bool { return had.Link == line.Link })
			})
			s.Link, s.Factor, s.Degraded = nil, first.Factor, slices.Concat(first.Degraded, added)
		}
		s.Cost, s.Evidence = s.Cost+first.Cost, s.Evidence+" "+first.Evidence
		merged[at] = s
	}
	return merged
}
