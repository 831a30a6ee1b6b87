package reports

import (
	"fmt"
	"slices"

	"hcclsim/model"
	"hcclsim/planner/predict"
	"hcclsim/reports/chart"
	"hcclsim/topology"
)

// Topology is the report of `topo show`.
type Topology struct {
	topology.Description
	// Sources adds the costs and their sources to the table. JSON always has them.
	Sources bool `json:"-"`
}

// Layout sums a cluster up, as in "a3, 2 superpods x 4 servers x 16 ranks".
func Layout(d topology.Description) string {
	servers := counted(d.Servers, "server")
	if d.Superpods > 1 {
		servers = counted(d.Superpods, "superpod") + " x " + countedRange(d.ServersPerSuperpod, "server")
	}
	return fmt.Sprintf("%v, %s x %s", d.Product, servers, countedRange(d.RanksPerServer, "rank"))
}

func countedRange(counts []int, noun string) string {
	least, most := slices.Min(counts), slices.Max(counts)
	if least == most {
		return counted(most, noun)
	}
	return fmt.Sprintf("%d..%d %ss", least, most, noun)
}

func (t Topology) build(b builder) {
	b.prose("%s", under(Layout(t.Description)+": "+counted(t.Ranks, "rank")+" in all", t.CANN))
	levels, links := newTable("level", "count", "ranks", "joined by"), newTable("link", "per", "nominal, one way", "reached", "latency")
	for _, level := range t.Levels {
		levels.add(textCell(level.Name), countCell(level.Count), countCell(level.Ranks), nameCell(level.Link))
	}
	for _, link := range t.Links {
		links.add(
			nameCell(link.Link), textCell(link.Per), textCell(fmt.Sprintf("%v (%v)", link.Nominal, link.NominalOrigin)),
			textCell(fmt.Sprintf("%v (%v)", link.Effective, link.EfficiencyOrigin)),
			textCell(fmt.Sprintf("%v (%v)", link.Latency, link.LatencyOrigin)),
		)
	}
	if !levels.empty() {
		b.gap()
		b.table(levels)
	}
	b.gap()
	b.table(links)
	b.gap()
	t.addFabric(b)
	if t.Sources {
		t.addSources(b)
	}
}

func (t Topology) addFabric(b builder) {
	if f := t.Fabric; f != nil {
		fabric := "non-blocking"
		if f.Leaves > 1 {
			fabric = fmt.Sprintf("%d leaves, %v, of %s each; %g:1, with an uplink of %v",
				f.Leaves, f.Wiring, counted(f.ServersPerLeaf, "server"), f.Oversubscription, f.Uplink)
			if f.Balancing == topology.ECMP {
				fabric += fmt.Sprintf(", as %s of %v under ecmp", counted(f.Uplinks, "link"), f.Uplink/model.Rate(f.Uplinks))
			} else {
				fabric += ", ideally balanced"
			}
		}
		b.item("Fabric: ", "%s a server; %s", counted(f.NICsPerServer, "NIC"), fabric)
	}
	for _, d := range t.Degraded {
		b.item("Degraded: ", "rank %d's %v, to %s of its bandwidth", d.Rank, d.Link, model.Percent(d.Factor))
	}
	b.notes(t.Notes)
}

func (t Topology) addSources(b builder) {
	const label = "%-26s "
	b.gap()
	for _, link := range t.Links {
		b.item(fmt.Sprintf(label, link.Link.String()+" bandwidth"), "%v. %v: %s", link.Nominal, link.NominalOrigin, link.NominalSource)
	}
	for _, cost := range t.Costs {
		b.item(fmt.Sprintf(label, cost.Key), "%s, %s. %v: %s", cost.Value, cost.Mechanism, cost.Origin, cost.Source)
	}
}

func (t Topology) data() *table {
	rows := newTable("link", "per", "nominal_bytes_per_s", "efficiency", "latency_us")
	for _, link := range t.Links {
		rows.add(nameCell(link.Link), textCell(link.Per), rateCell(link.Nominal), shareCell(link.Efficiency), timeCell(link.Latency))
	}
	return rows
}

// ClusterInputs records a cluster, with the names of its topology and costs files.
func ClusterInputs(version, topo, costs string, cluster *topology.Cluster) predict.ClusterInputs {
	return predict.ClusterInputs{
		Version: version, Topology: topo, Costs: costs, Product: cluster.Product(), Layout: Layout(cluster.Describe()), CANN: cluster.CANN(),
	}
}

// addCluster draws a cluster's levels, and lists its links.
func addCluster(b builder, cluster topology.Description) {
	b.section("The cluster")
	if len(cluster.Levels) > 0 {
		b.chart("cluster", chart.Cluster{Title: Layout(cluster), Tiers: tiers(cluster)})
	}
	rates := chart.Bars{Title: "Rate that the model gives each link, one way", Unit: chart.Rate}
	for _, link := range cluster.Links {
		rates.Rows = append(rates.Rows, chart.Bar{
			Label: fmt.Sprintf("%v, per %s", link.Link, link.Per), Value: float64(link.Effective), ColourAs: link.Link.String(),
		})
	}
	b.chart("link-rates", rates)
	Topology{Description: cluster}.build(b)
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
