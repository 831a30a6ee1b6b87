package topology

import (
	"fmt"
	"slices"

	"hcclsim/model"
)

// Description is what a cluster is made of, and what stands behind each figure.
type Description struct {
	Product model.Product `json:"product"`
	model.CANN
	Ranks              int                `json:"ranks"`
	Servers            int                `json:"servers"`
	Superpods          int                `json:"superpods"`
	ServersPerSuperpod []int              `json:"servers_per_superpod"` // one number where all are equal
	RanksPerServer     []int              `json:"ranks_per_server"`     // likewise
	Levels             []Level            `json:"levels"`
	Links              []LinkDescription  `json:"links"`
	Fabric             *FabricDescription `json:"fabric"` // nil for a product without NICs
	Degraded           []Degradation      `json:"degraded"`
	Devices            Devices            `json:"devices"`
	Costs              []CostDescription  `json:"costs"`
	Notes              []string           `json:"notes"`
}

// Level is one tier of the link graph.
type Level struct {
	Name  string     `json:"name"`  // package, card, mesh, server, superpod or cluster
	Count int        `json:"count"` // how many the cluster has
	Ranks int        `json:"ranks"` // in the largest
	Link  model.Link `json:"link"`
}

// LinkDescription is one kind of link. Rates are in one direction.
type LinkDescription struct {
	Link             model.Link   `json:"link"`
	Per              string       `json:"per"` // what has this rate to itself: a pair, a rank, a NIC or some ranks
	Nominal          model.Rate   `json:"nominal_bytes_per_s"`
	Effective        model.Rate   `json:"effective_bytes_per_s"`
	Efficiency       float64      `json:"efficiency"`
	Latency          model.Time   `json:"latency_us"`
	NominalOrigin    model.Origin `json:"nominal_origin"`
	NominalSource    string       `json:"nominal_source"`
	EfficiencyOrigin model.Origin `json:"efficiency_origin"`
	LatencyOrigin    model.Origin `json:"latency_origin"`
}

// FabricDescription is the fabric, with what follows from it.
type FabricDescription struct {
	Fabric
	NICsPerServer int        `json:"nics_per_server"`
	Leaves        int        `json:"leaves"`
	Uplink        model.Rate `json:"uplink_bytes_per_s"` // of each leaf, nominal
}

// CostDescription is one cost that the product has.
type CostDescription struct {
	Key       string       `json:"key"`
	Value     string       `json:"value"` // with its unit
	Mechanism string       `json:"mechanism"`
	Origin    model.Origin `json:"origin"`
	Source    string       `json:"source"`
}

// Describe says what the cluster is made of.
func (c *Cluster) Describe() Description {
	superpods := make([]int, c.servers[len(c.servers)-1].superpod+1)
	ranks := make([]int, len(c.servers))
	for i, s := range c.servers {
		superpods[s.superpod]++
		ranks[i] = s.ranks
	}
	d := Description{
		Product: c.product, CANN: c.CANN(), Ranks: c.Ranks(), Servers: len(c.servers), Superpods: len(superpods),
		ServersPerSuperpod: oneIfEqual(superpods), RanksPerServer: oneIfEqual(ranks),
		Fabric: c.describeFabric(), Degraded: append([]Degradation{}, c.degraded...),
		Devices: c.devices, Costs: c.describeCosts(), Notes: []string{},
	}
	for _, t := range c.preset.tiers {
		d.Levels = append(d.Levels, c.describeLevel(t))
		d.Links = append(d.Links, c.describeLink(t.link, t.sharing()))
	}
	d.Links = append(d.Links, c.describeLink(model.Memory, "rank"))
	if built, largest := c.preset.largestSuperpod, slices.Max(superpods); built > 0 && largest > built {
		d.Notes = append(d.Notes, fmt.Sprintf("a superpod of %d servers is hypothetical: the largest known has %d", largest, built))
	}
	return d
}

func oneIfEqual(sizes []int) []int {
	if slices.Min(sizes) == slices.Max(sizes) {
		return sizes[:1]
	}
	return sizes
}

func (t tier) sharing() string {
	switch {
	case t.perPair:
		return "pair"
	case t.scope == inCluster:
		return "NIC"
	case t.ranksPerPort > 1:
		return fmt.Sprintf("%d ranks", t.ranksPerPort)
	default:
		return "rank"
	}
}

func (c *Cluster) describeLevel(t tier) Level {
	level := Level{Name: t.scope.String(), Link: t.link}
	for first, end := range runs(c.All().places, func(at Place) int { return c.domain(at, t) }) {
		level.Count++
		level.Ranks = max(level.Ranks, end-first)
	}
	return level
}

func (c *Cluster) describeLink(link model.Link, per string) LinkDescription {
	bandwidth, costs := c.preset.bandwidth[link], c.basis.Costs.Links[link]
	return LinkDescription{
		Link: link, Per: per,
		Nominal: model.Rate(bandwidth.value), Effective: model.Rate(bandwidth.value * costs.Efficiency),
		Efficiency: costs.Efficiency, Latency: costs.Latency,
		NominalOrigin: bandwidth.origin, NominalSource: bandwidth.source,
		EfficiencyOrigin: c.preset.costs[link.EfficiencyKey()].origin,
		LatencyOrigin:    c.preset.costs[link.LatencyKey()].origin,
	}
}

func (c *Cluster) describeFabric() *FabricDescription {
	if !c.preset.hasNICs() {
		return nil
	}
	return &FabricDescription{
		Fabric: c.fabric, NICsPerServer: c.nicsPerServer,
		Leaves: (c.block(len(c.servers)-1) + 1) * c.leavesPerBlock(), Uplink: c.uplinkRate(),
	}
}

func (c *Cluster) describeCosts() []CostDescription {
	var costs []CostDescription
	for _, cost := range model.CostTable() {
		if f, ok := c.preset.costs[cost.Key]; ok {
			costs = append(costs, CostDescription{
				Key: cost.Key, Value: cost.Unit.Format(f.value), Mechanism: cost.Mechanism, Origin: f.origin, Source: f.source,
			})
		}
	}
	return costs
}
