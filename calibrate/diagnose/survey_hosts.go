package diagnose

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"hcclsim/calibrate"
	"hcclsim/model"
)

// Verdict is what a survey says of a host.
type Verdict string

// The verdicts.
const (
	Sound       Verdict = "sound"
	Suspected   Verdict = "suspect"
	Alike       Verdict = "cannot_be_told" // from other hosts, one of which is slow
	Unclear     Verdict = "unclear"        // a run on it failed, or none clears it
	NotMeasured Verdict = "not_measured"
)

// Host is the verdict on one server.
type Host struct {
	Server  int     `json:"server"` // its number in the topology
	Name    string  `json:"host,omitempty"`
	Verdict Verdict `json:"verdict"` // sound, suspect, cannot_be_told, unclear or not_measured
	Reason  string  `json:"reason,omitempty"`
	// Unchecked lists the kinds of link of which one could run at half its rate, and not show in these runs.
	Unchecked []model.Link `json:"unchecked,omitempty"`
	Failed    int          `json:"failed,omitempty"` // how many logs of runs on it tell of a failure
}

func (e *examination) addHosts(ctx context.Context, failures []calibrate.Failure) error {
	hosts := make([]Host, len(e.servers))
	var effects []float64
	if len(e.probes) > 0 {
		effects = e.effects(e.causes)
	}
	for server := range hosts {
		hosts[server] = Host{Server: server, Name: e.names[server], Verdict: NotMeasured}
		if len(e.onServer[server]) > 0 {
			if err := e.checkLinks(ctx, &hosts[server], effects); err != nil {
				return err
			}
		}
	}
	e.markFailures(hosts, failures)
	e.markCauses(hosts)
	e.result.Survey.Hosts = hosts
	e.addGaps(hosts)
	return nil
}

// checkLinks clears a host only of the faults that would have been found: it halves each port's rate on the engine.
func (e *examination) checkLinks(ctx context.Context, host *Host, effects []float64) error {
	host.Verdict, host.Reason = Unclear, "a link at half its rate would not show in its runs"
	for _, link := range e.cluster.LinkKinds() {
		if nic, _ := e.nic(); link == nic && len(e.servers) == 1 {
			continue
		}
		checked := true
		for _, ranks := range e.alikeRanks(host.Server, link) {
			shows, err := e.wouldShow(ctx, cause{index: host.Server, spread: singlePort, link: link, ranks: ranks}, effects)
			if err != nil {
				return err
			}
			if checked = checked && shows; shows {
				host.Verdict, host.Reason = Sound, ""
			}
		}
		if !checked {
			host.Unchecked = append(host.Unchecked, link)
		}
	}
	return nil
}

func (e *examination) wouldShow(ctx context.Context, c cause, effects []float64) (bool, error) {
	probes, asks := e.asks(c)
	for k := range asks {
		asks[k].slowdown = 2
	}
	if err := e.prepare(ctx, asks); err != nil {
		return false, err
	}
	var gain, most float64
	for k, i := range probes {
		added := max(0, math.Log(float64(e.times[asks[k].key()]/e.probes[i].predicted))-effects[i])
		if added > effects[i] {
			gain, most = gain+e.probes[i].weight*added*added, max(most, added)
		}
	}
	return most >= leastEffect && gain >= e.leastGain(e.result.Survey.Scatter), nil
}

func (e *examination) markFailures(hosts []Host, failures []calibrate.Failure) {
	files, counted := map[string]bool{}, numbering{}
	for _, failure := range failures {
		files[failure.File] = true
		for _, server := range failure.OnServers {
			if before := len(counted); server >= len(hosts) || counted.of(failure.File, server) < before {
				continue
			}
			host := &hosts[server]
			host.Failed++
			if host.Reason = fmt.Sprintf("%d of its runs failed", host.Failed); host.Verdict == Sound {
				host.Verdict = Unclear
			}
		}
	}
	if len(failures) == 0 {
		return
	}
	text := fmt.Sprintf("Runs failed in %d of the logs, such as %v.", len(files), failures[0])
	var inAll []int
	for _, host := range hosts {
		if host.Failed == len(files) {
			inAll = append(inAll, host.Server)
		}
	}
	if len(inAll) > 0 {
		text += " All of them were on " + e.serverNames(inAll, "and") + "."
	}
	e.result.Unseen = append(e.result.Unseen, text)
}

func (e *examination) markCauses(hosts []Host) {
	for _, c := range e.causes {
		switch rivals := c.rivals(); {
		case c.seat == inSite:
			for _, server := range e.probes[c.probes[0]].OnServers {
				if host := &hosts[server]; host.Verdict == Sound {
					host.Verdict, host.Reason = Unclear, "slow only as "+e.siteName(&e.probes[c.probes[0]])
				}
			}
		case c.seat != inServer:
		case len(rivals) == 1:
			hosts[c.index].Verdict, hosts[c.index].Reason = Suspected, e.name(c)
		default:
			for i, server := range rivals {
				if host := &hosts[server]; host.Verdict != Suspected {
					host.Verdict, host.Reason = Alike, "from "+e.serverNames(slices.Delete(slices.Clone(rivals), i, i+1), "or")
				}
			}
		}
	}
}

// addGaps says which hosts and links the runs do not clear.
func (e *examination) addGaps(hosts []Host) {
	byVerdict, byLink := map[Verdict][]int{}, map[model.Link][]int{}
	for _, host := range hosts {
		byVerdict[host.Verdict] = append(byVerdict[host.Verdict], host.Server)
		for _, link := range host.Unchecked {
			if host.Verdict == Sound {
				byLink[link] = append(byLink[link], host.Server)
			}
		}
	}
	say := func(format string, servers []int) {
		if len(servers) == len(hosts) {
			e.result.Unseen = append(e.result.Unseen, fmt.Sprintf(format, "any server"))
		} else if len(servers) > 0 {
			e.result.Unseen = append(e.result.Unseen, fmt.Sprintf(format, e.serverNames(servers, "or")))
		}
	}
	if len(e.probes) > 0 {
		say("No run that could be compared is known to have been on %s.", byVerdict[NotMeasured])
	}
	say("The runs do not clear %s.", byVerdict[Unclear])
	for _, link := range slices.Sorted(maps.Keys(byLink)) {
		say("One "+link.String()+" link at half its rate might not show in these runs, on %s.", byLink[link])
	}
}
