package diagnose

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"hcclsim/internal/lists"
	"hcclsim/model"
	"hcclsim/topology"
)

// addSuspects words the causes. Those of one server are one suspect.
func (e *examination) addSuspects() {
	ofServer := map[int]int{}
	for _, c := range e.causes {
		evidence, cost := e.evidence(c)
		switch {
		case c.seat == inUplinks:
			e.result.Unseen = append(e.result.Unseen, "Calls between leaves are slow whichever leaves they join, so no one uplink stands out: "+
				"check the topology's fabric.oversubscription, and the spine. "+evidence)
			continue
		case c.seat == inSite && e.probes[c.probes[0]].OnServers != nil:
			e.result.Unseen = append(e.result.Unseen, evidence+" Its servers are sound in their other runs, so no one of them is blamed: "+
				"repeat it, and if it stays slow, look at the path between them.")
			continue
		}
		suspect := e.suspect(c)
		suspect.Evidence, suspect.Cost = suspect.Evidence+" "+evidence, cost
		if at, second := ofServer[c.index]; second && suspect.Server != nil {
			first := &e.result.Suspects[at]
			first.addCause(suspect)
			continue
		}
		if suspect.Server != nil {
			ofServer[c.index] = len(e.result.Suspects)
		}
		e.result.Suspects = append(e.result.Suspects, suspect)
	}
}

// addCause makes a slow server of two causes in it. The lower factor holds for a link that both have.
func (s *Suspect) addCause(other Suspect) {
	if s.Link == nil || other.Link == nil || *s.Link != *other.Link {
		s.Link = nil
	}
	s.Kind, s.Rank, s.Factor, s.Cost = SlowServer, nil, 0, s.Cost+other.Cost
	s.Evidence += " " + other.Evidence
	s.Alike = lists.AppendNew(s.Alike, other.Alike...)
	for _, line := range other.Degraded {
		if at := slices.IndexFunc(s.Degraded, func(d topology.Degradation) bool { return d.Rank == line.Rank && d.Link == line.Link }); at >= 0 {
			s.Degraded[at].Factor = min(s.Degraded[at].Factor, line.Factor)
		} else {
			s.Degraded = append(s.Degraded, line)
		}
	}
}

// rivals lists the servers in which a cause could lie as well, its own among them.
func (c cause) rivals() (servers []int) {
	for _, one := range append([]cause{c}, c.alike...) {
		if one.seat == inServer {
			servers = lists.AppendNew(servers, one.index)
		}
	}
	slices.Sort(servers)
	return servers
}

func (e *examination) serverNames(servers []int, conjunction string) string {
	const most = 4
	var names []string
	for _, server := range servers[:min(most, len(servers))] {
		names = append(names, e.serverName(server))
	}
	if len(servers) > most {
		names = append(names, fmt.Sprint(len(servers)-most, " more"))
	}
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " " + conjunction + " " + names[last]
	}
	return strings.Join(names, "")
}

func (e *examination) suspect(c cause) Suspect {
	s := Suspect{Kind: SlowLink}
	if c.link != model.NoLink {
		s.Link = &c.link
	}
	if c.seat == inServer && c.spread != singlePort || c.spread == everyCall {
		s.Kind = SlowServer
	}
	switch c.seat {
	case inSite:
		s.Evidence = fmt.Sprintf("The servers of %s, which does not name them, are slow.", c.site)
		s.Next = "Run each of its servers with another partner, and keep the launcher's command line in the log."
		return s
	case inLeaf:
		s.Evidence = capital(e.name(c)) + " is slow."
		s.Next = "Look at that leaf's uplink ports. The topology has no line for a slow uplink."
	default:
		e.describeServer(c, &s)
	}
	for _, other := range c.alike {
		if other.seat == inLeaf || other.seat == inUplinks || other.seat == inServer && (len(c.rivals()) == 1 || other.spread == c.spread && other.link == c.link) {
			s.Alike = lists.AppendNew(s.Alike, e.name(other))
		}
	}
	return s
}

func capital(text string) string { return strings.ToUpper(text[:1]) + text[1:] }

// describeServer fills in no more than the alike causes agree on.
func (e *examination) describeServer(c cause, s *Suspect) {
	const survey = "`hcclsim calibrate run --survey` makes such runs."
	rivals, share := c.rivals(), math.Max(0.01, math.Round(100/c.slowdown)/100)
	s.Evidence = fmt.Sprintf("%s runs at %s of its rate.", capital(e.name(c)), model.Percent(share))
	if s.Factor = share; c.spread == everyCall {
		s.Evidence = fmt.Sprintf("Every call on %s takes %.2f times as long, which no one link accounts for.", e.serverName(c.index), c.slowdown)
	}
	if len(rivals) > 1 {
		s.Evidence = fmt.Sprintf("%s is slow, and these runs cannot tell which. It would fit that %s runs at %s of its rate.",
			"One of "+e.serverNames(rivals, "and"), e.name(c), model.Percent(share))
		s.Next = "Run each of them with a sound server; " + survey
		return
	}
	rank, known := e.onlyRank(c)
	known = known && !slices.ContainsFunc(c.alike, func(other cause) bool { return other.spread == singlePort && other.ranks[0] != rank })
	switch {
	case len(c.alike) > 0 && slices.ContainsFunc(c.alike, func(other cause) bool { return other.seat != inSite && other.link != c.link }):
		s.Next = "Run it alone, and with a partner on half of its devices at a time; " + survey
	case c.spread == singlePort && !known:
		s.Next = "Repeat that run, and one on sound servers, on half of those devices at a time (in a CSV, the column first_device)."
	}
	if s.Host = e.names[c.index]; e.unnumbered {
		return
	}
	s.Server = &c.index
	ranks := topology.Layout{{e.servers[c.index]}}.Ranks()
	if c.spread == singlePort {
		if ranks = c.ranks[:1]; known {
			s.Rank = &rank
		} else {
			s.Next += fmt.Sprintf(" Until then, rank %d stands for the slow one in the topology's line.", ranks[0])
		}
	}
	if c.spread != everyCall {
		s.Degraded = e.degrade(ranks, c.spread, c.link, share)
	}
}

// evidence gives the call that a cause slows most, and what it adds to one of each of its calls.
func (e *examination) evidence(c cause) (text string, cost model.Time) {
	effects := e.effects(e.causes)
	worst, most := c.probes[0], model.Time(0)
	var sites []string
	for k, i := range c.probes {
		effect := c.responses[k].at(c.slowdown)
		if effect < effects[i] {
			continue // another cause slows it more
		}
		added := e.soundTime(i) * model.Time(math.Expm1(effect))
		if cost += added; added > most {
			worst, most = i, added
		}
		if effect >= leastEffect {
			sites = lists.AppendNew(sites, e.siteName(&e.probes[i]))
		}
	}
	p := &e.probes[worst]
	text = fmt.Sprintf("On %s, %s takes %v, against %v elsewhere (%.2f times)", e.siteName(p), callName(p), p.measured, e.soundTime(worst),
		float64(p.measured/e.soundTime(worst)))
	switch others := slices.DeleteFunc(sites, func(site string) bool { return site == e.siteName(p) }); {
	case len(others) > 3:
		text += fmt.Sprintf("; %d more sets of servers are slow with it", len(others))
	case len(others) > 0:
		text += "; also slow: " + strings.Join(others, ", ")
	}
	return text + ".", cost
}
