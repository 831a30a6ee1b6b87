package topology

import (
	"cmp"
	"embed"
	"slices"

	"hcclsim/internal/input"
	"hcclsim/model"
)

//go:embed presets
var presetFiles embed.FS

// preset is all that this package knows of a product.
type preset struct {
	ranksPerServer    int
	maxRanksPerServer int
	ranksPerModule    int // HCCL uses NICs only in a group that spans modules; a whole server unless stated
	largestSuperpod   int // in servers, of those built; 0 if the product has no superpods
	tiers             []tier
	chips             []Chip
	bandwidth         [model.LinkCount]figure // zero for a link that the product lacks
	costs             map[string]figure       // by the keys of model.CostTable
	public            *model.Calibration      // nil if no measurements are behind the costs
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

// tier is one layer of the link graph. It parts the ranks into domains, and joins the ranks within each.
// Tiers are listed from the best link outwards, and the last one joins all ranks.
type tier struct {
	link         model.Link
	scope        scope
	span         int  // the devices in a domain, for a package or a mesh
	perPair      bool // each pair has its own link; otherwise each rank has a port on a switch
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

var scopeNames = []string{"package", "card", "mesh", "server", "superpod", "cluster"}

func (s scope) String() string { return scopeNames[s] }

// loadPreset panics on a faulty preset: they are part of the program, and a test reads them all.
func loadPreset(product model.Product) preset {
	p := loadQuoted(product)
	p.loadFit(product)
	return p
}

// loadQuoted is the preset without its own fit to measurements.
func loadQuoted(product model.Product) preset {
	name := "presets/" + product.String() + ".yaml"
	data, err := presetFiles.ReadFile(name)
	if err != nil {
		panic(err)
	}
	root, err := input.ParseYAML(name, data)
	if err != nil {
		panic(err)
	}
	p := readPreset(root)
	if err := root.Err(); err != nil {
		panic(err)
	}
	return p
}

func readPreset(root input.Node) preset {
	fields := root.Fields("ranks_per_server", "max_ranks_per_server", "ranks_per_module", "largest_superpod",
		"tiers", "chips", "bandwidth", "borrow_costs_from", "costs")
	p := preset{
		ranksPerServer:  fields.Get("ranks_per_server").Int(1),
		largestSuperpod: fields.Get("largest_superpod").Int(1),
		costs:           map[string]figure{},
	}
	p.maxRanksPerServer = cmp.Or(fields.Get("max_ranks_per_server").Int(1), p.ranksPerServer)
	p.ranksPerModule = cmp.Or(fields.Get("ranks_per_module").Int(1), p.maxRanksPerServer)
	for _, item := range fields.Get("tiers").Items() {
		p.tiers = append(p.tiers, readTier(item))
	}
	for _, item := range fields.Get("chips").Items() {
		p.chips = append(p.chips, readChip(item))
	}
	for _, entry := range fields.Get("bandwidth").Entries() {
		link, err := model.ParseLink(entry.Key)
		entry.Value.Fail(err)
		p.bandwidth[link] = readFigure(entry.Value, model.RateUnit)
	}
	if lender := fields.Get("borrow_costs_from"); lender.Present() {
		p.borrowCosts(input.Value(lender, model.ParseProduct))
	}
	p.readCosts(fields.Get("costs"))
	return p
}

func readTier(node input.Node) tier {
	fields := node.Fields("link", "within", "span", "per", "ranks_per_port", "ports")
	return tier{
		link:         input.Value(fields.Get("link"), model.ParseLink),
		scope:        scope(fields.Get("within").Choice("scope", scopeNames...)),
		span:         fields.Get("span").Int(1),
		perPair:      fields.Get("per").Choice("sharing", "port", "pair") == 1,
		ranksPerPort: max(1, fields.Get("ranks_per_port").Int(1)),
		ports:        fields.Get("ports").Int(1),
	}
}

func readFigure(node input.Node, unit model.Unit) figure {
	const fix = "every figure needs a value, an origin and a source"
	fields := node.Fields("value", "origin", "source")
	return figure{
		value:  input.Value(fields.Get("value").Require(fix), unit.Parse),
		origin: input.Value(fields.Get("origin").Require(fix), model.ParseOrigin),
		source: fields.Get("source").Require(fix).Text(),
	}
}

// borrowCosts starts from another product's costs. Whatever they were there, here they are guesses.
func (p *preset) borrowCosts(lender model.Product) {
	lent := loadPreset(lender).costs
	for _, cost := range model.CostTable() {
		if f, ok := lent[cost.Key]; ok && (cost.Link == model.NoLink || p.has(cost.Link)) {
			p.costs[cost.Key] = figure{value: f.value, origin: model.Guessed, source: "as on " + lender.String()}
		}
	}
}

func (p *preset) readCosts(node input.Node) {
	fields := node.Fields(model.CostKeys()...)
	for _, cost := range model.CostTable() {
		if value := fields.Get(cost.Key); value.Present() {
			p.costs[cost.Key] = readFigure(value, cost.Unit)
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
