package diagnose

import (
	"cmp"
	"fmt"
	"slices"

	"hcclsim/model"
	"hcclsim/scenarios/profile"
	"hcclsim/topology"
)

// server is the ranks of a job that share a machine.
type server struct {
	number *int // nil without a topology
	host   string
	ranks  []int
}

// serversOf divides the ranks by the topology, or else by their hosts' names. A rank whose machine is unknown stands alone.
func serversOf(run profile.Run, cluster *topology.Cluster) (servers []server) {
	byHost := map[string]int{}
	for rank, r := range run.Ranks {
		at, known := byHost[r.Host]
		var number *int
		if cluster != nil {
			number = new(cluster.All().Place(rank).Server)
			at, known = *number, *number < len(servers)
		}
		if !known {
			at, servers = len(servers), append(servers, server{number: number})
		}
		if r.Host != "" {
			byHost[r.Host] = at
		}
		servers[at].host, servers[at].ranks = cmp.Or(servers[at].host, r.Host), append(servers[at].ranks, rank)
	}
	return servers
}

// lateRanks is the outcome of the search for late ranks.
type lateRanks struct {
	*ledger
	verdicts  []verdict
	followers map[int][]int
	recorded  [][]lateness // with the stalls
}

func findLate(l *ledger) lateRanks {
	byRank, recorded := l.latenesses(steady), l.latenesses(whole)
	confirm(byRank, recorded)
	verdicts := judge(byRank)
	l.clearPipelines(verdicts)
	return lateRanks{l, verdicts, clearFollowers(verdicts, byRank), recorded}
}

func (f lateRanks) suspects(servers []server) (suspects []Suspect) {
	for _, s := range servers {
		usual, isSlow := f.serverLateness(s)
		if isSlow {
			suspects = append(suspects, f.serverSuspect(s, usual))
		}
		for _, rank := range s.ranks {
			if v := f.verdicts[rank]; v.isLate() && (!isSlow || v.share()-usual.share() >= max(v.threshold, usual.share()/2)) {
				suspects = append(suspects, f.rankSuspect(s, rank))
			}
		}
	}
	return suspects
}

// serverLateness gives the verdict on a server's median rank, and whether the server is late as a whole.
func (f lateRanks) serverLateness(s server) (usual verdict, isSlow bool) {
	var compared []verdict
	for _, rank := range s.ranks {
		if f.verdicts[rank].compared {
			compared = append(compared, f.verdicts[rank])
		}
	}
	if len(compared) < 2 || len(compared) == 2 && len(s.ranks) > 2 {
		return usual, false
	}
	slices.SortFunc(compared, func(a, b verdict) int { return cmp.Compare(a.share(), b.share()) })
	late := slices.DeleteFunc(slices.Clone(compared), func(v verdict) bool { return !v.isLate() })
	if len(late) > 2 && 2*len(late) > len(compared) {
		return late[(len(late)-1)/2], true
	}
	usual = compared[(len(compared)-1)/2]
	// Several ranks together are stronger evidence than one, so each need not reach the threshold.
	return usual, compared[len(compared)/8].share() >= max(usual.threshold/2, usual.share()/3) &&
		usual.share() >= 0.75*usual.threshold && len(late) > 0
}

func (f lateRanks) rankSuspect(s server, rank int) Suspect {
	v := f.verdicts[rank]
	calls := "the calls"
	if m := v.group.members[v.place]; 2*m.last >= m.shared {
		calls = fmt.Sprintf("%d of %d calls", m.last, m.shared)
	}
	evidence := fmt.Sprintf("Rank %d comes late to %s of %s, %s.", rank, calls, v.group.title(), f.effect(v))
	if followers := f.followers[rank]; len(followers) > 0 {
		evidence += fmt.Sprintf(" The delay is passed on by %s, and not caused there.", profile.RankList(followers))
	}
	return Suspect{
		Kind: LateRank, Rank: &rank, Server: s.number, Host: s.host, Cost: f.perStep(v.cost()), Evidence: evidence,
		Next: f.next(v, "Compare its kernels and host time with another rank's. If it stays late on another device, its work is the cause."),
	}
}

func (f lateRanks) serverSuspect(s server, usual verdict) Suspect {
	return Suspect{
		Kind: SlowServer, Server: s.number, Host: s.host, Cost: f.perStep(usual.cost()),
		Evidence: fmt.Sprintf("The server's %s come late together to groups such as %s, %s.",
			profile.RankList(s.ranks), usual.group.title(), f.effect(usual)),
		Next: f.next(usual, "Check that server's CPU load, data loading, and its devices' clocks and temperatures."),
	}
}

func (f lateRanks) effect(v verdict) string {
	text := fmt.Sprintf("where the others wait %v %s", f.perStep(v.cost()), f.per())
	if r := f.ranks[v.group.Members[v.place]]; r.typicalWork > 0 && r.elapsed > 0 {
		text += fmt.Sprintf(" (%s of the job's time). That is %s more work between calls than on the others",
			model.Percent(float64(v.cost()/r.elapsed)), model.Percent(v.share()))
	}
	if v.own > 2*v.cost() {
		text += ", but the pipeline's bubble hides most of the delay"
	}
	return text
}

func (f lateRanks) next(v verdict, advice string) string {
	if v.group.windows == 1 {
		return "Profile three steps or more, since so few calls cannot tell a one-off stall from a steady fault."
	}
	return advice
}

// stalls names the ranks that kept others waiting, but not in most steps.
func (f lateRanks) stalls() []string {
	verdicts := judge(f.recorded)
	clearFollowers(verdicts, f.recorded)
	var ranks []int
	var longest model.Time
	for rank, v := range verdicts {
		if usual := f.verdicts[rank]; v.isLate() && (!usual.compared || v.share() > 2*max(usual.share(), usual.threshold/2)) {
			ranks, longest = append(ranks, rank), max(longest, v.cost()-usual.cost())
		}
	}
	if len(ranks) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("Others waited up to %v in all for %s, but not in most of the profile, as at start-up or a checkpoint. "+
		"That makes no suspect; profile more steps if it recurs.", longest, profile.RankList(ranks))}
}

// unseen says where a late rank would not have been found.
func (f lateRanks) unseen() (texts []string) {
	var alone []int
	var thresholds []float64
	for rank, v := range f.verdicts {
		if v.compared {
			thresholds = append(thresholds, v.threshold)
		} else if f.run.Ranks[rank].Profiled {
			alone = append(alone, rank)
		}
	}
	if len(alone) > 0 {
		texts = append(texts, fmt.Sprintf("Lateness is not checked for %s. That takes a recurring collective that another rank "+
			"of the same pipeline stage recorded too.", profile.RankList(alone)))
	}
	if usual := typical(thresholds); usual > 5*leastLateness {
		texts = append(texts, fmt.Sprintf("The calls are so few or so uneven that only a rank %s late would stand out.", model.Percent(usual)))
	}
	if slices.ContainsFunc(f.ranks, func(r rankSums) bool { return r.stage > 0 }) {
		texts = append(texts, "Pipeline stages are not held against each other, since their work differs. "+
			"A stage whose ranks are all slow would not be found.")
	}
	return texts
}
