package diagnose

import (
	"context"
	"fmt"
	"slices"

	"hcclsim/model"
	"hcclsim/scenarios/profile"
	"hcclsim/topology"
)

// seat says where a cause lies.
type seat uint8

// The seats, from the one that is preferred when several fit.
const (
	inServer  seat = iota
	inUplinks      // of every leaf: the fabric is not what the topology says
	inLeaf         // its uplink
	inSite         // one set of servers, or one log, and none of its servers with others
)

// cause is one thing that could be slow.
type cause struct {
	seat   seat
	index  int    // of the server or the leaf
	site   string // for inSite
	spread spread
	link   model.Link
	ranks  []int // for singlePort: it is one of these, which the probes cannot tell apart

	probes    []int // those that it can slow
	responses []response
	slowdown  float64
	gain      float64 // by which it lowers the sum of squares
	alike     []cause
}

// serverCauses lists what could be slow in a server, the likeliest first: a NIC has a cable and two optics.
func (s *surveyor) serverCauses(server int) (causes []cause) {
	links := slices.Clone(s.cluster.LinkKinds())
	slices.Reverse(links)
	for _, link := range links {
		for _, ranks := range s.alikeRanks(server, link) {
			causes = append(causes, cause{index: server, spread: singlePort, link: link, ranks: ranks})
		}
	}
	if link, has := s.nic(); has {
		causes = append(causes, cause{index: server, spread: allPorts, link: link})
	}
	causes = append(causes, cause{index: server, spread: allLinks})
	for _, link := range links {
		if nic, _ := s.nic(); link != nic {
			causes = append(causes, cause{index: server, spread: allPorts, link: link})
		}
	}
	return append(causes, cause{index: server, spread: everyCall})
}

// nic is the kind of link behind the NICs, if the product has any.
func (s *surveyor) nic() (model.Link, bool) {
	if s.perLeaf == 0 {
		return model.NoLink, false
	}
	links := s.cluster.LinkKinds()
	return links[len(links)-1], true
}

// alikeRanks sorts a server's ranks by the probes that use their port on a link.
func (s *surveyor) alikeRanks(server int, link model.Link) (groups [][]int) {
	index := numbering{}
	for _, at := range s.servers[server] {
		uses := make([]bool, len(s.onServer[server]))
		for k, i := range s.onServer[server] {
			uses[k] = s.usesPort(&s.probes[i], server, at.Rank, link)
		}
		group := index.of(uses)
		if group == len(groups) {
			groups = append(groups, nil)
		}
		groups[group] = append(groups[group], at.Rank)
	}
	return groups
}

func (s *surveyor) usesPort(p *probe, server, rank int, link model.Link) bool {
	return slices.ContainsFunc(p.layout[slices.Index(p.OnServers, server)], func(at topology.Place) bool {
		return s.cluster.SharePort(at.Rank, rank, link)
	})
}

// asks lists the probes that a cause can slow, and how the engine is to slow each.
// An uplink stands in for the NICs behind it, as the topology has no line for it.
func (s *surveyor) asks(c cause) (probes []int, asks []probeAsk) {
	add := func(i, position int) {
		if c.link != model.NoLink && !slices.Contains(s.links[s.probes[i].shape], c.link) {
			return
		}
		probes, asks = append(probes, i), append(asks, probeAsk{probe: &s.probes[i], position: position, spread: c.spread, link: c.link})
	}
	if c.seat == inServer {
		for _, i := range s.onServer[c.index] {
			if p := &s.probes[i]; c.spread != singlePort || s.usesPort(p, c.index, c.ranks[0], c.link) {
				add(i, slices.Index(p.OnServers, c.index))
			}
		}
		return probes, asks
	}
	for i := range s.probes {
		p := &s.probes[i]
		behind := slices.IndexFunc(p.OnServers, func(server int) bool { return c.seat == inUplinks || s.leafOf(server) == c.index })
		switch {
		case c.seat == inSite && p.site == c.site:
			add(i, 0)
		case c.seat != inSite && behind >= 0 && s.leafOf(p.OnServers[0]) != s.leafOf(slices.Max(p.OnServers)):
			add(i, behind)
		}
	}
	return probes, asks
}

// respond has the engine say what each cause would do to its probes.
func (s *surveyor) respond(ctx context.Context, causes []cause) error {
	var all []probeAsk
	each := make([][]probeAsk, len(causes))
	for k := range causes {
		causes[k].probes, each[k] = s.asks(causes[k])
		for _, a := range each[k] {
			for _, a.slowdown = range slowdowns {
				if a.spread != everyCall {
					all = append(all, a)
				}
			}
		}
	}
	if err := s.prepare(ctx, all); err != nil {
		return err
	}
	for k := range causes {
		for _, a := range each[k] {
			causes[k].responses = append(causes[k].responses, s.response(a))
		}
	}
	return nil
}

// serverName gives the host's name too, where that is known.
func (s *surveyor) serverName(server int) string {
	switch name := s.names[server]; {
	case name == "":
		return fmt.Sprint("server ", server)
	case s.unnumbered:
		return name
	default:
		return fmt.Sprintf("%s (server %d)", name, server)
	}
}

// name is a noun phrase for the cause.
func (s *surveyor) name(c cause) string {
	switch c.seat {
	case inUplinks:
		return "the uplinks of all leaves"
	case inLeaf:
		first := c.index * s.perLeaf
		return fmt.Sprintf("the uplink of leaf %d (servers %d to %d)", c.index, first, min(first+s.perLeaf, len(s.servers))-1)
	case inSite:
		return "something particular to " + c.site
	}
	part := c.link.String() + " link"
	if nic, _ := s.nic(); c.link == nic {
		part = "NIC"
	}
	server := s.serverName(c.index)
	rank, known := s.onlyRank(c)
	switch {
	case known:
		return fmt.Sprintf("the %s of device %d of %s", part, rank-s.servers[c.index][0].Rank, server)
	case c.spread == singlePort && len(c.ranks) < len(s.servers[c.index]):
		return fmt.Sprintf("one %s among %s of %s", part, profile.RankList(c.ranks), server)
	case c.spread == singlePort:
		return fmt.Sprintf("one %s of %s", part, server)
	case c.spread == allPorts:
		return fmt.Sprintf("every %s of %s", part, server)
	case c.spread == allLinks:
		return "every link of " + server
	}
	return server + " as a whole"
}

// onlyRank is the first rank on the slow port, if the probes single one port out.
func (s *surveyor) onlyRank(c cause) (rank int, known bool) {
	if c.seat != inServer || c.spread != singlePort {
		return 0, false
	}
	return c.ranks[0], s.cluster.SharePort(c.ranks[0], slices.Max(c.ranks), c.link)
}
