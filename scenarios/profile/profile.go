// Package profile reads Ascend profiles: all the ranks of a job as a Run, or one rank's calls as a workload.
package profile

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"hcclsim/internal/input"
	"hcclsim/internal/lists"
	"hcclsim/model"
	"hcclsim/scenarios/workload"
)

// GroupSizeFlag is the flag by which a command fills Options.GroupSize. Errors name it.
const GroupSizeFlag = "--profile-group"

// Options supply what a profile may lack. What the profile records outranks them.
type Options struct {
	// GroupSize is the number of ranks in each communicator whose size the profile does not give.
	GroupSize int
	// Stride is the distance between the ranks of each communicator whose members it does not give. 0 means 1.
	Stride int
	// Progress, if set, is called after each rank is read, by one goroutine at a time.
	Progress func(done, total int)
}

func (o Options) check() error {
	if o.GroupSize < 0 || o.Stride < 0 || o.GroupSize > mostRanks/max(o.Stride, 1) {
		return &input.Error{Field: GroupSizeFlag, Problem: "is out of range", Fix: fmt.Sprintf("give a group within %d ranks", mostRanks)}
	}
	return nil
}

// Read reads a profile as ReadRun does, and gives the calls of its lowest undamaged rank. Every Traffic of the result
// has its Observed times.
func Read(ctx context.Context, path string, options Options) (workload.Workload, error) {
	j, err := readJob(ctx, []string{path}, options)
	if err != nil {
		return workload.Workload{}, err
	}
	i := slices.IndexFunc(j.recordings, func(r *recording) bool { return !r.cut && !r.metaLost })
	if i < 0 {
		return workload.Workload{}, j.recordings[0].faults[0]
	}
	j.nameFaults()
	b := builder{job: j, lead: j.recordings[i], leftOut: map[string]int{}}
	return b.workload(path)
}

// builder makes a workload of one rank's calls.
type builder struct {
	*job
	lead    *recording
	leftOut map[string]int // calls, by the reason
	// The lead's time in all its calls, and in those left out.
	inCalls, inLeftOut model.Time
}

// group is a communicator of the lead rank, with its calls.
type group struct {
	name   string
	ranks  []int // ascending
	series []*series
}

func (b *builder) workload(name string) (workload.Workload, error) {
	groups, err := b.groups()
	if err != nil {
		return workload.Workload{}, err
	}
	reasons := slices.Sorted(maps.Keys(b.leftOut))
	if len(groups) == 0 {
		return workload.Workload{}, &input.Error{File: b.lead.path, Problem: "no call can be used: " + lists.And(reasons),
			Fix: "export " + traceName + " with a newer CANN, or list the calls in a workload file"}
	}
	for _, reason := range reasons {
		b.notef("Calls left out because %s: %d.", reason, b.leftOut[reason])
	}
	w := workload.Workload{Name: name, Ranks: b.lead.meta.ranks, Warnings: b.warnings()}
	if len(b.recordings) > 1 {
		w.Ranks = b.ranks
	}
	for _, g := range groups {
		w.Ranks = max(w.Ranks, slices.Max(g.ranks)+1)
	}
	steps := b.steps(groups)
	for _, g := range groups {
		w.Communicators = append(w.Communicators, workload.Communicator{
			Name: g.name, Size: len(g.ranks), Stride: lists.Stride(g.ranks), Groups: siblings(g.ranks, w.Ranks),
			Buffer:  workload.Buffer{Source: "HCCL_BUFFSIZE (the profile does not record it)", Settable: true},
			Traffic: b.traffic(g, steps),
		})
	}
	if len(b.recordings) == 1 {
		b.notef("Observed times are one rank's, and include its wait for late ranks.")
	} else {
		b.notef("The calls and observed times are rank %d's, and include its wait for late ranks. The shortest is that on any of the %d profiled ranks.", b.lead.rank, len(b.recordings))
	}
	b.notef("Which calls ran behind compute is not read from the profile, so none counts as hidden.")
	w.Notes = slices.Concat(b.unseen, b.notes)
	return w, nil
}

// warnings keep the calls that can be predicted from passing for the whole job.
func (b *builder) warnings() []string {
	const negligible = 0.05
	if b.inLeftOut <= negligible*b.inCalls {
		return nil
	}
	return []string{fmt.Sprintf("%s of rank %d's time in calls is in calls that are left out, so nothing here speaks for them. "+
		"The notes say why; `hcclsim diagnose` gives each communicator's whole time.", model.Percent(float64(b.inLeftOut/b.inCalls)), b.lead.rank)}
}

// groups lists the lead's communicators that have usable calls, in the order of their first calls.
func (b *builder) groups() ([]*group, error) {
	of := map[*stream]*communicator{}
	for _, c := range b.communicators {
		for _, s := range c.streams {
			of[s] = c
		}
	}
	var groups []*group
	names := uniqueNames{}
	for _, s := range b.lead.streams {
		c := of[s]
		if c.fault != nil {
			return nil, c.fault
		}
		all, err := b.series(c, slices.Index(c.streams, s))
		if err != nil {
			return nil, err
		}
		if len(all) == 0 {
			continue
		}
		g := &group{name: names.next(c.shortTitle()), ranks: slices.Sorted(slices.Values(c.members)), series: all}
		switch c.certainty {
		case partial:
			return nil, &input.Error{File: b.lead.path, Problem: fmt.Sprintf("the size of %s is unknown: %s", g.name, c.why), Fix: "give it with " + GroupSizeFlag}
		case assumed:
			for i, rank := range c.members {
				g.ranks[i] = rank - c.members[0]
			}
			b.notef("The members of %s are unknown (%s): it is taken as %d ranks, %d apart.", g.name, c.why, len(g.ranks), max(lists.Stride(g.ranks), 1))
		case certain:
		}
		groups = append(groups, g)
	}
	return groups, nil
}

// shortTitle leaves out a name that no metadata lists, which may be an address and a time.
func (c *communicator) shortTitle() string {
	if c.why != "" {
		return fmt.Sprintf("group-%03d", c.digits)
	}
	return cmp.Or(c.label, c.title())
}

// steps is what counts are divided by: the number of steps, if every call can recur in each of them.
func (b *builder) steps(groups []*group) int {
	steps := len(b.lead.steps)
	if steps < 2 {
		if steps == 0 {
			b.notef("The trace marks no steps, so all of it counts as one.")
		}
		return 1
	}
	for _, g := range groups {
		if slices.ContainsFunc(g.series, func(s *series) bool { return len(s.durations)%steps != 0 }) {
			b.notef("The trace's %d steps differ in their calls, so counts and totals are for all of them together.", steps)
			return 1
		}
	}
	b.notef("Counts and totals are for one step: the mean of the trace's %d.", steps)
	return steps
}

// siblings lists the groups that run at once with this one. A profile names only its own rank's, so the
// others are its shifted copies, if those fill the job exactly. Otherwise the group stands alone.
func siblings(ranks []int, jobRanks int) [][]int {
	alone := [][]int{ranks}
	var all [][]int
	used := make([]bool, jobRanks)
	for first := range jobRanks {
		if used[first] {
			continue
		}
		shifted := make([]int, len(ranks))
		for i, rank := range ranks {
			shifted[i] = rank - ranks[0] + first
			if shifted[i] >= jobRanks || used[shifted[i]] {
				return alone
			}
			used[shifted[i]] = true
		}
		all = append(all, shifted)
	}
	if !slices.ContainsFunc(all, func(g []int) bool { return g[0] == ranks[0] }) {
		return alone
	}
	return all
}
