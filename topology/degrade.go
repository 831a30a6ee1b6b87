package topology

import (
	"slices"

	"hcclsim/model"
)

// LinkKinds lists the kinds of link between ranks, from the best outwards. The last is that of the NICs.
func (c *Cluster) LinkKinds() []model.Link {
	var links []model.Link
	for _, t := range c.preset.tiers {
		if !slices.Contains(links, t.link) {
			links = append(links, t.link)
		}
	}
	return links
}

// SharePort reports whether two ranks attach to a kind of link through one port, so that neither can be slow alone.
func (c *Cluster) SharePort(a, b int, link model.Link) bool {
	return c.portOf(c.place(a), link) == c.portOf(c.place(b), link)
}

// WithDegraded is the cluster with more slow links. An item replaces the cluster's own for that rank and link.
func (c *Cluster) WithDegraded(more []Degradation) (*Cluster, error) {
	spec := c.spec
	spec.Degraded = append(slices.DeleteFunc(slices.Clone(c.degraded), func(own Degradation) bool {
		return slices.ContainsFunc(more, func(d Degradation) bool { return d.Rank == own.Rank && d.Link == own.Link })
	}), more...)
	derived := *c // far quicker than Build, which reads the preset
	derived.spec = spec
	if err := derived.applyDegraded(&spec); err != nil {
		return nil, err
	}
	derived.wireAllOnDemand()
	return &derived, nil
}

// Factor is the share of its bandwidth that the topology leaves to a rank's links of a kind.
func (c *Cluster) Factor(rank int, link model.Link) float64 {
	if factor, degraded := c.factors[c.portOf(c.place(rank), link)]; degraded {
		return factor
	}
	return 1
}
