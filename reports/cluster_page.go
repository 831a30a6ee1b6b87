package reports

import (
	"fmt"
	"slices"

	"hcclsim/reports/chart"
	"hcclsim/topology"
)

// composeCluster draws a cluster's levels, and lists its links.
func composeCluster(d *document, cluster topology.Description) {
	d.heading("The cluster")
	if len(cluster.Levels) > 0 {
		d.chart("cluster", chart.Cluster{Title: Layout(cluster), Tiers: tiers(cluster)})
	}
	rates := chart.Bars{Title: "Rate that the model gives each link, one way", Unit: chart.Rate}
	for _, link := range cluster.Links {
		rates.Rows = append(rates.Rows, chart.Bar{
			Label: fmt.Sprintf("%v, per %s", link.Link, link.Per), Value: float64(link.Effective), ColourAs: link.Link.String(),
		})
	}
	d.chart("link-rates", rates)
	Topology{Description: cluster}.print(d.page())
}

// tiers lists the levels from the outermost in, each by its largest member.
func tiers(cluster topology.Description) []chart.Tier {
	var all []chart.Tier
	inner := topology.Level{Name: "rank", Count: cluster.Ranks, Ranks: 1}
	for _, level := range cluster.Levels {
		tier := chart.Tier{Part: inner.Name, Parts: (level.Ranks + inner.Ranks - 1) / inner.Ranks, Link: level.Link.String()}
		name := level.Name
		if level.Count == 1 {
			tier.Parts = inner.Count
		} else if level.Count*level.Ranks != cluster.Ranks {
			name = "largest " + name
		}
		tier.Label = name + ": " + counted(tier.Parts, inner.Name)
		if inner.Ranks > 1 {
			tier.Label += ", " + counted(level.Ranks, "rank")
		}
		for _, link := range cluster.Links {
			if link.Link == level.Link {
				tier.Rate = fmt.Sprintf("%v: %v per %s, one way; %v reached", link.Link, link.Nominal, link.Per, link.Effective)
			}
		}
		all, inner = append(all, tier), level
	}
	slices.Reverse(all)
	return all
}
