package topology

import (
	"slices"

	"hcclsim/model"
)

// preset is all that this package knows of a product.
type preset struct {
	ranksPerServer    int
	maxRanksPerServer int
	ranksPerModule    int // HCCL uses NICs only in a group that spans modules; a whole server unless stated
	largestSuperpod   int // in servers, of those built; 0 if the product has no superpods
	tiers             []tier
	deviceMemory      model.Bytes // 0 if no size is the usual one
	chips             []Chip
	bandwidth         [model.LinkCount]figure // zero for a link that the product lacks
	costs             map[string]figure       // by the keys of model.CostTable
	public            *model.Calibration      // nil if no measurements are behind the costs
	twin              *model.Product          // the product whose fit holds for this one too, if any
}

// figure is a number and what stands behind it.
type figure struct {
	value  float64
	origin model.Origin
	source string

	fitError  float64 // of a fitted figure
	elsewhere bool    // it was fitted on another cluster
}

// maxTiers bounds a preset's tiers, so that a rank's attachments are a fixed array.
const maxTiers = 4

// tier is one layer of the link graph. It divides the ranks into domains, and joins the ranks within each.
// Tiers are listed from the best link outwards, and the last one joins all ranks.
type tier struct {
	link         model.Link
	scope        scope
	span         int  // the devices in a domain, for a package or a mesh
	perPair      bool // each pair has its own link; otherwise each rank has a port on a switch
	sharesInflow bool // its flows also pass the receiver's inflow. Not for the NICs, whose routes have no hop to spare
	ranksPerPort int
	ports        int // how many physical ports the preset's bandwidth counts, where boards differ in that
}

// scope is how far a tier's domain reaches.
type scope uint8

const (
	inPackage scope = iota
	inCard
	inMesh
	inServer
	inSuperpod
	inCluster // the NICs and the fabric behind them
)

func (scope) Choices() []string {
	return []string{"package", "card", "mesh", "server", "superpod", "cluster"}
}

func (s scope) String() string { return s.Choices()[s] }

// loadPreset is the preset with its fit to public measurements, if it has one.
func loadPreset(product model.Product) preset {
	p := loadQuoted(product)
	p.loadFit(product)
	return p
}

// borrowCosts starts from another product's costs. They count as guesses for this product.
func (p *preset) borrowCosts(lender model.Product) {
	lent := loadPreset(lender).costs
	for _, cost := range model.CostTable() {
		if f, ok := lent[cost.Key]; ok && (cost.Link == model.NoLink || p.has(cost.Link)) {
			p.costs[cost.Key] = figure{value: f.value, origin: model.Guessed, source: "as on " + lender.String()}
		}
	}
}

func (p *preset) has(link model.Link) bool {
	return link < model.LinkCount && p.bandwidth[link].value > 0
}

func (p *preset) hasNICs() bool {
	return slices.ContainsFunc(p.tiers, func(t tier) bool { return t.scope == inCluster })
}

// outermost is the tier that joins all ranks: that of the NICs, if there are any.
func (p *preset) outermost() tier { return p.tiers[len(p.tiers)-1] }
