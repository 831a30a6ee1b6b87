package topology

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"hcclsim/model"
)

const (
	defaultHCCSPorts = 7
	fewestHCCSPorts  = 6 // on early A3 boards
)

// Build checks the spec and lays it over its product's preset. Later edits to the spec do not reach the cluster.
func Build(spec Spec) (*Cluster, error) {
	c := &Cluster{
		spec:    spec,
		product: spec.Product,
		release: spec.Release,
		preset:  loadQuoted(spec.Product),
		devices: Devices{
			InfNaN: spec.OverflowMode != "saturation", RDMALite: spec.RDMALite == nil || *spec.RDMALite,
			HCCSPorts: cmp.Or(spec.HCCSPorts, defaultHCCSPorts), UBoE: spec.UBoE,
		},
	}
	if quoted := spec.QuotedCosts || spec.Calibration != nil && spec.Calibration.QuotedPrior; !quoted {
		c.preset.loadFit(spec.Product)
	}
	var err error
	if c.servers, err = layOut(&spec, &c.preset); err != nil {
		return nil, err
	}
	for _, apply := range []func(*Spec) error{c.applyChip, c.applyPorts, c.applyLinks, c.applyNICs, c.applyFabric, c.applyDegraded, c.applyNCCL, c.applyCosts} {
		if err := apply(&spec); err != nil {
			return nil, err
		}
	}
	c.wireAllOnDemand()
	return c, nil
}

// applyPorts scales the preset's bandwidth on boards with fewer HCCS ports.
func (c *Cluster) applyPorts(spec *Spec) error {
	ports := c.devices.HCCSPorts
	if ports < fewestHCCSPorts || ports > defaultHCCSPorts {
		return spec.Source.Errorf("hccs_ports", "use 7, or 6 for early A3 boards", "no board has %d", ports)
	}
	for _, t := range c.preset.tiers {
		if t.ports != 0 && t.ports != ports {
			bandwidth := &c.preset.bandwidth[t.link]
			bandwidth.value = bandwidth.value * float64(ports) / float64(t.ports)
			bandwidth.source += fmt.Sprintf("; scaled to %d ports", ports)
		}
	}
	return nil
}

func (c *Cluster) applyLinks(spec *Spec) error {
	given := func(value float64) figure { return figure{value: value, origin: model.Given, source: "the topology"} }
	for _, link := range model.Links() {
		set, field := spec.Links[link], "links."+link.String()
		switch {
		case set == LinkSpec{}:
		case !c.preset.has(link):
			return c.lacksLink(spec, field, link)
		case !isAmount(float64(set.Bandwidth)):
			return spec.Source.Errorf(field+".bandwidth", "use a positive rate", "%v is not a bandwidth", set.Bandwidth)
		case set.Efficiency != 0 && !isShare(set.Efficiency):
			return spec.Source.Errorf(field+".efficiency", shareFix, "%v is not a share of the bandwidth", set.Efficiency)
		case set.Latency != nil && !isAmount(float64(*set.Latency)):
			return spec.Source.Errorf(field+".latency", "use zero or more", "%v is not a latency", *set.Latency)
		}
		if set.Bandwidth != 0 {
			c.preset.bandwidth[link] = given(float64(set.Bandwidth))
		}
		if set.Efficiency != 0 {
			c.preset.costs[link.EfficiencyKey()] = given(set.Efficiency)
		}
		if set.Latency != nil {
			c.preset.costs[link.LatencyKey()] = given(float64(*set.Latency))
		}
	}
	return nil
}

// smallestShare keeps every rate far enough from zero that times stay finite.
const smallestShare = 1e-9

const shareFix = "use a number above 0 and at most 1, such as 0.5"

func isShare(value float64) bool  { return value >= smallestShare && value <= 1 }
func isRatio(value float64) bool  { return value >= smallestShare && value <= 1/smallestShare }
func isAmount(value float64) bool { return value >= 0 && !math.IsInf(value, 0) }

func (c *Cluster) lacksLink(spec *Spec, field string, link model.Link) error {
	var names []string
	for _, t := range c.preset.tiers {
		names = append(names, t.link.String())
	}
	return spec.Source.Errorf(field, "use one of "+strings.Join(names, ", "), "%s has no %s link", c.product, link)
}

func (c *Cluster) applyNICs(spec *Spec) error {
	const field = "nics_per_server"
	switch most := c.preset.maxRanksPerServer; {
	case !c.preset.hasNICs() && spec.NICsPerServer != 0:
		return spec.Source.Errorf(field, "remove it", "%s has no NICs", c.product)
	case spec.NICsPerServer < 0 || spec.NICsPerServer > most:
		return spec.Source.Errorf(field, fmt.Sprintf("use 1 to %d: a rank uses one NIC", most),
			"a server of %s cannot use %d NICs", c.product, spec.NICsPerServer)
	case c.preset.hasNICs():
		c.nicsPerServer = cmp.Or(spec.NICsPerServer, c.FullServer())
	}
	return nil
}

func (c *Cluster) applyDegraded(spec *Spec) error {
	c.degraded = slices.Clone(spec.Degraded)
	c.factors = map[port]float64{}
	seen := map[Degradation]bool{}
	for i, d := range c.degraded {
		field, which := fmt.Sprintf("degraded[%d]", i), Degradation{Rank: d.Rank, Link: d.Link}
		switch {
		case d.Rank < 0 || d.Rank >= c.Ranks():
			return spec.Source.Errorf(field+".rank", fmt.Sprintf("use 0 to %d", c.Ranks()-1), "there is no rank %d", d.Rank)
		case !c.preset.has(d.Link):
			return c.lacksLink(spec, field+".link", d.Link)
		case !isShare(d.Factor):
			return spec.Source.Errorf(field+".factor", shareFix, "%v is not a share of the bandwidth", d.Factor)
		case seen[which]:
			return spec.Source.Errorf(field, "keep one of the two", "the %s link of rank %d is listed twice", d.Link, d.Rank)
		}
		seen[which] = true
		// Ranks may share a port, which is then as slow as the worst that is said of it.
		at := c.portOf(c.place(d.Rank), d.Link)
		c.factors[at] = min(d.Factor, cmp.Or(c.factors[at], 1))
	}
	return nil
}
