package diagnose

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"hcclsim/calibrate"
)

// changesSince says what differs from an earlier survey: its verdicts, what all servers share, and single sites.
func (e *examination) changesSince(before *examination) []string {
	changes := e.changedVerdicts(before)
	least := max(leastEffect, math.Sqrt(e.leastGainOrNone()+before.leastGainOrNone()))
	shared, common := e.changedLevels(before)
	changes = slices.Concat(changes, shared, e.changedSites(before, least))
	switch {
	case !common:
		changes = append(changes, "The two have no call in common, so their times cannot be compared.")
	case len(changes) == 0:
		changes = append(changes, "Nothing has changed beyond the noise.")
	}
	return changes
}

func (e *examination) leastGainOrNone() float64 {
	if e.runs == 0 {
		return 0
	}
	return e.leastGain(e.result.Survey.Scatter)
}

func (e *examination) changedVerdicts(before *examination) (changes []string) {
	words := func(v Verdict) string {
		return strings.NewReplacer(string(Alike), "one of several suspects", "_", " ").Replace(string(v))
	}
	type change struct{ from, to Verdict }
	var order []change
	servers := map[change][]int{}
	for _, host := range e.result.Survey.Hosts {
		old := before.result.Survey.Hosts[host.Server]
		if at := slices.IndexFunc(before.result.Survey.Hosts, func(h Host) bool { return h.Name == host.Name }); host.Name != "" && at >= 0 {
			old = before.result.Survey.Hosts[at]
		} else if host.Name != "" && old.Name != "" {
			old.Verdict = NotMeasured // it has replaced another
		}
		if c := (change{old.Verdict, host.Verdict}); c.from != c.to || c.to == Suspected {
			if servers[c] == nil {
				order = append(order, c)
			}
			servers[c] = append(servers[c], host.Server)
		}
	}
	for _, c := range order {
		text := fmt.Sprintf("was %s, now %s", words(c.from), words(c.to))
		if c.from == c.to {
			text = "suspect in both"
		}
		changes = append(changes, fmt.Sprintf("%s: %s.", e.serverNames(servers[c], "and"), text))
	}
	return changes
}

// levels gives the excess of sound servers at each call.
func (e *examination) levels() map[string][]float64 {
	levels := map[string][]float64{}
	for i, p := range slices.Concat(e.probes, e.lonely) {
		if i < len(e.sound) {
			p.excess = e.sound[i]
		}
		key := fmt.Sprint(p.curve, p.Bytes)
		levels[key] = append(levels[key], p.excess)
	}
	return levels
}

// changedLevels finds what has changed on all servers alike, which no comparison between them can show.
func (e *examination) changedLevels(before *examination) (changes []string, common bool) {
	now, then := e.levels(), before.levels()
	var firsts []probe
	shifts := map[string][]float64{}
	for _, p := range slices.Concat(e.probes, e.lonely) {
		if key := fmt.Sprint(p.curve, p.Bytes); then[key] != nil {
			if shifts[p.curve] == nil {
				firsts = append(firsts, p)
			}
			shifts[p.curve] = append(shifts[p.curve], calibrate.Quantile(0.5, now[key])-calibrate.Quantile(0.5, then[key]))
			delete(then, key)
		}
	}
	for _, p := range firsts {
		if shift := calibrate.Quantile(0.5, shifts[p.curve]); math.Abs(shift) >= leastEffect {
			changes = append(changes, fmt.Sprintf("Wherever it was measured, suspects aside, %v on %d ranks takes %.2f times as long as before.",
				p.Op, p.Ranks, math.Exp(shift)))
		}
	}
	return changes, len(firsts) > 0
}

// changedSites lists the sets of servers that have moved furthest against the others.
func (e *examination) changedSites(before *examination, least float64) (changes []string) {
	const most = 5
	then := map[string]float64{}
	for _, site := range before.result.Survey.Sites {
		then[site.Name] = site.Ratio
	}
	moved := func(s Site) float64 { return math.Abs(math.Log(s.Ratio / cmp.Or(then[s.Name], s.Ratio))) }
	sites := slices.DeleteFunc(slices.Clone(e.result.Survey.Sites), func(s Site) bool { return moved(s) < least })
	slices.SortStableFunc(sites, func(a, b Site) int { return cmp.Compare(moved(b), moved(a)) })
	for _, site := range sites[:min(most, len(sites))] {
		changes = append(changes, fmt.Sprintf("On %s, calls take %.2f times as long as elsewhere; before, %.2f.", site.Name, site.Ratio, then[site.Name]))
	}
	if len(sites) > most {
		changes = append(changes, fmt.Sprintf("%d more sets of servers have changed.", len(sites)-most))
	}
	return changes
}
