package diagnose

import (
	"slices"

	"hcclsim/model"
)

// Job is what the profiles of a run show. Its times are those of one step, or of the whole profile if steps is 0.
type Job struct {
	Steps    int          `json:"steps"`              // that were profiled; 0 if none is marked
	Step     model.Time   `json:"step_us,omitempty"`  // of the median rank, if the profile gives it
	Ranks    []RankTimes  `json:"ranks"`              // those that have a profile
	Size     int          `json:"size"`               // the job's number of ranks
	Servers  []JobServer  `json:"servers,omitempty"`  // if the topology or the profiles give them
	Groups   []GroupTimes `json:"groups"`             // the communicators that made calls
	Baseline *JobChanges  `json:"baseline,omitempty"` // what changed since the earlier profile
}

// JobServer is one server of the job, or a rank whose server is unknown.
type JobServer struct {
	Number *int   `json:"server,omitempty"` // in the topology
	Host   string `json:"host,omitempty"`   // its name, if the profiles give it
	Ranks  []int  `json:"ranks"`            // global ranks
}

// RanksOf lists the job's ranks that a suspect names.
func (j *Job) RanksOf(s Suspect) []int {
	if s.Rank != nil && *s.Rank < j.Size {
		return []int{*s.Rank}
	}
	for i, server := range j.Servers {
		if s.Server != nil && *s.Server == i || s.Server == nil && s.Host != "" && s.Host == server.Host {
			return server.Ranks
		}
	}
	return nil
}

// RankTimes is where one rank's time went.
type RankTimes struct {
	Rank     int        `json:"rank"`        // in the job
	Stage    int        `json:"stage"`       // its place in its pipeline, or 0
	Transfer model.Time `json:"transfer_us"` // the shortest duration of each of its calls, added up
	Waiting  model.Time `json:"waiting_us"`  // the rest of its calls' durations
	// Lateness is how much longer it steadily works between calls than its peers, as a share. It is absent without a peer.
	Lateness  *float64 `json:"lateness,omitempty"`
	Threshold float64  `json:"threshold,omitempty"` // the lateness from which it is a suspect
}

// GroupTimes is where the time of one communicator's calls went.
type GroupTimes struct {
	Name     string     `json:"name"`            // as HCCL knows it, or its hash
	Label    string     `json:"label,omitempty"` // the framework's, such as tp
	Members  []int      `json:"members"`         // global ranks
	Calls    int        `json:"calls"`           // in the whole profile
	Transfer model.Time `json:"transfer_us"`     // the mean over its profiled members
	Waiting  model.Time `json:"waiting_us"`      // the mean over its profiled members
	// WaitedFor is the member that waits least, and so keeps the others waiting most. It may only pass a delay on.
	WaitedFor *int `json:"waited_for,omitempty"`
}

func (f lateRanks) job(servers []server) *Job {
	job := &Job{Steps: f.run.Steps, Step: f.perStep(f.typicalElapsed()), Size: len(f.ranks), Ranks: []RankTimes{}, Groups: []GroupTimes{}}
	for rank, r := range f.ranks {
		if !f.run.Ranks[rank].Profiled {
			continue
		}
		times := RankTimes{Rank: rank, Stage: r.stage, Transfer: f.perStep(r.spent[whole].transfer()), Waiting: f.perStep(r.spent[whole].idle)}
		if v := f.verdicts[rank]; v.compared {
			times.Lateness, times.Threshold = new(max(0, v.share())), v.threshold
		}
		job.Ranks = append(job.Ranks, times)
	}
	if slices.ContainsFunc(servers, func(s server) bool { return s.number != nil || s.host != "" }) {
		for _, s := range servers {
			job.Servers = append(job.Servers, JobServer{s.number, s.host, s.ranks})
		}
	}
	for i := range f.groups {
		g := &f.groups[i]
		mean := g.mean(whole)
		job.Groups = append(job.Groups, GroupTimes{
			Name: g.Name, Label: g.Label, Members: g.Members, Calls: len(g.Calls),
			Transfer: f.perStep(mean.transfer()), Waiting: f.perStep(mean.idle), WaitedFor: g.waitedFor(),
		})
	}
	return job
}

// typicalElapsed is the length of the median rank's profile, or 0 if that is unknown.
func (l *ledger) typicalElapsed() model.Time {
	var times []model.Time
	for _, r := range l.ranks {
		if r.typicalWork > 0 && r.elapsed > 0 {
			times = append(times, r.elapsed)
		}
	}
	return quantileOf(times, 0.5)
}

// mean is the time of the average member that recorded calls.
func (g *groupSums) mean(v view) (mean spent) {
	var sum spent
	recorded := 0
	for _, m := range g.members {
		if m.calls > 0 {
			sum.add(m.spent[v], 1)
			recorded++
		}
	}
	mean.add(sum, 1/float64(max(1, recorded)))
	return mean
}

func (g *groupSums) waitedFor() (rank *int) {
	var least, most model.Time
	for i, m := range g.members {
		idle := m.spent[whole].idle
		if most = max(most, idle); m.calls > 0 && (rank == nil || idle < least) {
			rank, least = &g.Members[i], idle
		}
	}
	if most == least {
		return nil
	}
	return rank
}
