package reports

import (
	"fmt"
	"slices"
	"strconv"

	"hcclsim/planner/predict"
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

func (t Topology) print(p *page) {
	p.prose("%s", under(Layout(t.Description)+": "+counted(t.Ranks, "rank")+" in all", t.CANN))
	var levels, links [][]string
	for _, level := range t.Levels {
		levels = append(levels, []string{level.Name, strconv.Itoa(level.Count), strconv.Itoa(level.Ranks), level.Link.String()})
	}
	for _, link := range t.Links {
		links = append(links, []string{
			link.Link.String(), link.Per, fmt.Sprintf("%v (%v)", link.Nominal, link.NominalOrigin),
			fmt.Sprintf("%v (%v)", link.Effective, link.EfficiencyOrigin), fmt.Sprintf("%v (%v)", link.Latency, link.LatencyOrigin),
		})
	}
	if len(levels) > 0 {
		p.blank()
		p.table("", []column{text("level"), number("count"), number("ranks"), text("joined by")}, levels)
	}
	p.blank()
	p.table("", []column{text("link"), text("per"), text("nominal, one way"), text("reached"), text("latency")}, links)
	p.blank()
	t.printFabric(p)
	if t.Sources {
		t.printSources(p)
	}
}

func (t Topology) printFabric(p *page) {
	if f := t.Fabric; f != nil {
		fabric := "non-blocking"
		if f.Leaves > 1 {
			fabric = fmt.Sprintf("%d leaves, %v, of %s each; %g:1, with an uplink of %v",
				f.Leaves, f.Wiring, counted(f.ServersPerLeaf, "server"), f.Oversubscription, f.Uplink)
		}
		p.item("Fabric: ", "%s a server; %s", counted(f.NICsPerServer, "NIC"), fabric)
	}
	for _, d := range t.Degraded {
		p.item("Degraded: ", "rank %d's %v, to %s of its bandwidth", d.Rank, d.Link, percent(d.Factor))
	}
	printNotes(p, t.Notes)
}

func (t Topology) printSources(p *page) {
	const label = "%-26s "
	p.blank()
	for _, link := range t.Links {
		p.item(fmt.Sprintf(label, link.Link.String()+" bandwidth"), "%v. %v: %s", link.Nominal, link.NominalOrigin, link.NominalSource)
	}
	for _, cost := range t.Costs {
		p.item(fmt.Sprintf(label, cost.Key), "%s, %s. %v: %s", cost.Value, cost.Mechanism, cost.Origin, cost.Source)
	}
}

func (t Topology) records() [][]string {
	records := [][]string{{"link", "per", "nominal_bytes_per_s", "efficiency", "latency_us"}}
	for _, link := range t.Links {
		records = append(records, []string{link.Link.String(), link.Per, exact(link.Nominal), exact(link.Efficiency), exact(link.Latency)})
	}
	return records
}

// ClusterInputs records a cluster, with the names of its topology and costs files.
func ClusterInputs(version, topo, costs string, cluster *topology.Cluster) predict.ClusterInputs {
	return predict.ClusterInputs{
		Version: version, Topology: topo, Costs: costs, Product: cluster.Product(), Layout: Layout(cluster.Describe()), CANN: cluster.CANN(),
	}
}
